"""The dealer's game told as a stream of moments. A screen shows each, and sends back answers."""

from scc_env.engine.computer import Computer
from scc_env.engine.dealer import Dealer, Seated
from scc_env.engine.dice import Dice
from scc_env.engine.transition_cache import stage_of
from scc_env.game.rules import Move, Turn
from scc_env.game.state import new_game
from scc_env.render.scene import describe_turn
from scc_env.words import count
from scc_play.terminal import moments as keys
from scc_play.terminal.coach import Coach, Decision
from scc_play.terminal.modes import Setup
from scc_play.terminal.moments import Key, Kind, Moment, Moments, news, pause
from scc_play.terminal.players import joined
from scc_play.terminal.scoreboard import ChipsScoreboard, RecordedNight


class Narrator:
    """Its attributes describe the table as it stands at the latest moment.

    A script cannot see the screen, and counts on each prompt. So a `scripted` game asks before
    every throw, waits after every result, and makes no offer to buy in.
    """

    def __init__(self, setup: Setup, dice: Dice, scripted: bool = False) -> None:
        self.setup, self.players, self.scripted = setup, setup.players, scripted
        self.scoreboard, self.layout = setup.new_scoreboard(), setup.layout
        self.coach = Coach(setup)
        seats = [
            Seated(None if p.policy is None else Computer(p.policy, self.layout), p.luck)
            for p in self.players
        ]
        game = new_game(setup.house, self.scoreboard.contest)
        self.dealer = Dealer(stage_of(game), seats, dice)
        self.round, self.turn = game.round, game.turn
        self.active: int | None = None  # whose dice or question it is
        self.held = 0  # how many dice stayed on the table during the latest throw
        self.decision: Decision | None = None  # that a person faces
        self.finished = False

    @property
    def tallies(self) -> tuple[int, ...]:
        """Each player's chips or points."""
        return self.scoreboard.tallies(self.round)

    @property
    def people_play_on(self) -> bool:
        """Whether any person is still in the game, if they buy no more chips."""
        return any(
            p.is_person and not self.scoreboard.is_broke(i) for i, p in enumerate(self.players)
        )

    def standing(self) -> str:
        if not self.round.leaders:
            return "No point yet"
        return f"Point {self.round.standing[0]}, held by {joined(self.players, self.round.leaders)}"

    def advice(self) -> str:
        said = self.coach.on(self.decision) if self.decision else "There is no choice to make."
        return f"Coach: {said}"

    def play(self) -> Moments:
        """Have the dealer take one step at a time, and tell of each."""
        dealer = self.dealer
        while (player := (game := dealer.game).player) is not None:
            if game.contest.asking is not None:
                yield from self._ask_to_stay(player)
                continue
            fresh = game.turn == Turn(game.house.throws)
            if fresh and not game.round.scores:
                self.round, self.active, self.turn = game.round, None, game.turn
                yield news(self.scoreboard.open_round(game.contest))
            if fresh:
                self.active, self.turn = player, game.turn
            if self.players[player].is_person and (fresh or game.moves):
                yield from self._ask_for_move(player)
            before = dealer.game.turn
            dealer.play_on(once=True)
            if before.dice_in_hand:
                yield self._tell_throw(player, before)
            elif not before.rolls_left:
                yield from self._tell_score(player, before)
        self.finished = True

    def _ask_for_move(self, player: int) -> Moments:
        name, game = self.players[player].name, self.dealer.game
        moves, move = game.moves, Move.ROLL
        if Move.KEEP in moves:
            self.decision = Decision(player, self.scoreboard.stage, game.contest, game)
            move = yield self._choosing(name, moves)
            self._chose(move)
        elif self.scripted or not moves:
            yield Moment(Kind.ROLL, f"{name} to roll.", (keys.ROLL,), keys.ROLL)
        if moves:  # the first throw is the dice's own doing
            self.dealer.act(move)

    def _choosing(self, name: str, moves: tuple[Move, ...]) -> Moment:
        cargo, legal = self.turn.cargo, {Move.ROLL: keys.ROLL, Move.KEEP: keys.KEEP}
        text = f"{name}: keep {cargo}, or roll again?"
        obvious: dict[Move | None, Key] = {} if self.scripted else dict(legal.items())
        if Move.ROLL_LOW in moves:
            low = keys.ROLL_LOW._replace(label=f"roll the {min(self.turn.loose)}")
            legal |= {Move.ROLL: keys.ROLL._replace(label="roll both"), Move.ROLL_LOW: low}
            text = f"{name}: keep {cargo}, roll both, or {low.label}?"
            obvious.pop(Move.ROLL, None)  # which dice to throw is still a choice
        move = self.scoreboard.obvious_move(self.round, cargo)
        return Moment(Kind.CHOOSE, text, tuple(legal.values()), obvious.get(move))

    def _chose(self, move: Move) -> None:
        assert self.decision
        self.coach.note(self.decision, move)
        self.decision = None

    def _tell_throw(self, player: int, before: Turn) -> Moment:
        self.held, self.turn = len(before.faces), self.dealer.game.turn
        thrown = " ".join(map(str, self.turn.faces[self.held :]))
        holds = f"holds the {before.loose[0]}, " if before.loose else ""
        state = f" and {describe_turn(self.turn)}" if self.turn.rolls_left else ""
        return Moment(Kind.THROWN, f"{self.players[player].name} {holds}throws {thrown}{state}.")

    def _tell_score(self, player: int, turn: Turn) -> Moments:
        self.turn, self.round = turn, self.round.after_turn(turn.cargo)
        waits = self.scripted and self.players[player].is_person and not self.round.over
        yield (pause if waits else news)(f"{self.players[player].name} {describe_turn(turn)}.")
        if self.round.over:
            for moment in self.scoreboard.close_round(self.round, self.dealer.game.contest):
                yield self._unless_asking(moment)
            yield from self._offer_chips()

    def _ask_to_stay(self, player: int) -> Moments:
        scoreboard, name = self.scoreboard, self.players[player].name
        assert isinstance(scoreboard, ChipsScoreboard)  # no other game asks
        self.active, self.turn = player, self.dealer.game.turn
        self.decision = Decision(
            player, scoreboard.stage, scoreboard.staying(), chips=scoreboard.night.chips
        )
        text = f"{name}: pay {count(scoreboard.night.stakes.ante, 'chip')} to stay in?"
        move = yield Moment(Kind.STAY, text, (keys.STAY_IN, keys.SIT_OUT), keys.STAY_IN)
        self._chose(move)
        self.dealer.act(move)
        if move == Move.SIT_OUT:
            yield news(f"{name} sits out.")
        following = self.dealer.game.contest
        assert isinstance(following, RecordedNight)
        for moment in scoreboard.note_answer(following):
            yield self._unless_asking(moment)
        yield from self._offer_chips()

    def _unless_asking(self, moment: Moment) -> Moment:
        """A result needs no pause of its own if a question is about to wait."""
        asks = self.dealer.stage.is_question or self.scoreboard.may_buy_in()
        return news(moment.text) if asks and not self.scripted else moment

    def _offer_chips(self) -> Moments:
        scoreboard = self.scoreboard
        for player in () if self.scripted else scoreboard.may_buy_in():
            assert isinstance(scoreboard, ChipsScoreboard)
            self.active, self.turn = player, Turn(self.layout.house.throws)
            name, chips = self.players[player].name, count(scoreboard.bankroll, "chip")
            offer = f"{name}: buy {chips} more, and play on?"
            move = yield Moment(Kind.BUY, offer, (keys.BUY_IN, keys.SIT_OUT), keys.BUY_IN)
            if move != Move.SIT_OUT:
                scoreboard.buy_in(player)
                self.dealer.stage = stage_of(new_game(self.layout.house, scoreboard.contest))
                yield news(f"{name} buys {chips}.")
