"""The dealer's game told as a stream of moments. A screen shows each, and sends back answers."""

from collections.abc import Generator
from enum import Enum, auto
from typing import NamedTuple

from scc_agents.play import coach
from scc_agents.play.setup import Player, Setup
from scc_env.dealer import Dealer, Seated
from scc_env.dice import Dice
from scc_env.game.money import Night
from scc_env.game.rules import Move, Players, Turn, highest, ring
from scc_env.game.state import Game, new_game
from scc_env.players import Computer
from scc_env.render.scene import describe_turn
from scc_env.shortcuts import stage_of
from scc_env.variants.match import Match, new_match
from scc_env.words import count


class Kind(Enum):
    NEWS = auto()  # something happened, and the game goes on by itself
    THROWN = auto()  # the same, but dice have just fallen
    ROLL = auto()  # a person must throw
    CHOOSE = auto()  # a person may throw: answer True to keep
    STAY = auto()  # the pot rides: answer True to stay in
    PAUSE = auto()  # a result, to be read before the game goes on


class Moment(NamedTuple):
    kind: Kind
    text: str


Moments = Generator[Moment, bool, None]


def _joined(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


class Narrator:
    """Its attributes describe the table as it stands at the latest moment."""

    def __init__(self, setup: Setup, dice: Dice) -> None:
        self.setup, self.players = setup, setup.players
        everyone, layout = ring(len(self.players), 0), setup.layout
        people = tuple(index for index in everyone if not self.players[index].policy)
        bankrolls = (setup.bankroll,) * len(everyone)
        self.night = Night(
            (), stakes=setup.stakes, bankrolls=bankrolls, pots_left=setup.pots, choosers=people
        )
        self.match = new_match(everyone, setup.rounds) if setup.rounds else None
        game = new_game(layout.house, self.match or self.night.resumed())
        seats = [
            Seated(Computer(p.policy, layout) if p.policy else None, p.luck) for p in self.players
        ]
        self.dealer = Dealer(stage_of(game), seats, dice)
        self.round, self.turn = game.round, game.turn
        self.stage = ""  # such as "Pot 2 of 5"
        self.active: int | None = None  # whose dice or question it is
        self.held = 0  # how many dice stayed on the table during the latest throw
        self.decisions: list[coach.Decision] = []
        self.has_people, self.finished = bool(people), False

    @property
    def tallies(self) -> tuple[int, ...]:
        """Each player's chips, or total in a match."""
        return self.match.running_totals(self.round.scores) if self.match else self.night.bankrolls

    def names(self, players: Players) -> str:
        return _joined([self.players[player].name for player in players])

    def standing(self) -> str:
        if not self.round.leaders:
            return "No point yet"
        return f"Point {self.round.standing[0]}, held by {self.names(self.round.leaders)}"

    def advice(self) -> str:
        if self.active is None or not (self.turn.cargo and self.turn.rolls_left):
            return "Coach: there is no choice to make now."
        seen = self.setup.layout.named(self.dealer.view(self.active)[0])
        return str(coach.advise(self.setup, self.round.order, seen) or coach.TOO_MANY)

    def play(self) -> Moments:
        """Have the dealer take one step at a time, and tell of each."""
        dealer = self.dealer
        while (player := (game := dealer.game).player) is not None:
            if game.contest.asking is not None:
                yield from self._ask_to_stay(player)
                continue
            fresh = game.turn == Turn(game.house.throws)
            if fresh and not game.round.scores:
                yield self._new_round(game)
            if fresh:
                self.active, self.turn = player, game.turn
            if not self.players[player].policy and (fresh or game.moves):
                yield from self._ask_for_move(player)
            before = dealer.game.turn
            dealer.play_on(once=True)
            if before.dice_in_hand:
                self.held, self.turn = len(before.faces), dealer.game.turn
                thrown = " ".join(map(str, self.turn.faces[self.held :]))
                state = f" and {describe_turn(self.turn)}" if self.turn.rolls_left else ""
                yield Moment(Kind.THROWN, f"{self.players[player].name} throws {thrown}{state}.")
            elif not before.rolls_left:
                yield from self._tell_score(player, before)
        self.finished = True

    def ending(self) -> list[str]:
        """Close the game wherever it stands, and give the result, the standings and the review."""
        lines = []
        if self.night.chips:
            self.night = self.night.closed()
            lines.append(f"The night ends with a pot on the table. {self._payout()}")
        tallies, unit = self.tallies, "point" if self.match else "chip"
        best = highest(ring(len(tallies), 0), tallies)
        verbs = ("wins", "share the win") if self.finished else ("leads", "share the lead")
        verb = "scores" if len(tallies) == 1 else f"{verbs[len(best) > 1]} with"
        lines.append(f"{self.names(best)} {verb} {count(max(tallies), unit)}.")
        ranked = sorted(zip(self.players, tallies, strict=True), key=lambda pair: -pair[1])
        lines += ["", *(f"{introduce(player)}: {count(n, unit)}" for player, n in ranked)]
        review = coach.review(self.setup, self.decisions)
        return [*lines, "", "The coach's review", *review] if review else lines

    def _new_round(self, game: Game) -> Moment:
        self.round, self.active, self.turn = game.round, None, game.turn
        contest, rounds, pots = game.contest, self.setup.rounds or 0, self.setup.pots
        if isinstance(contest, Match):
            self.match, self.stage = contest, f"Round {rounds - contest.rounds_left} of {rounds}"
            return Moment(Kind.NEWS, f"{self.stage}.")
        assert isinstance(contest, Night)
        if not self.night.order:
            self._solvent = contest.order
        self.night, self.stage = contest, f"Pot {pots - contest.pots_left} of {pots}"
        pot, starter = count(contest.chips, "chip"), self.names(contest.order[:1])
        return Moment(Kind.NEWS, f"{self.stage} holds {pot}. {starter} starts.")

    def _ask_for_move(self, player: int) -> Moments:
        name, (row, moves, _) = self.players[player].name, self.dealer.view(player)
        if Move.KEEP in moves:
            kept = yield Moment(Kind.CHOOSE, f"{name}: keep {self.turn.cargo}, or roll again?")
            seen = self.setup.layout.named(row)
            self.decisions.append(coach.Decision(player, self.stage, self.round.order, seen, kept))
        else:
            kept = yield Moment(Kind.ROLL, f"{name} to roll.")
        if moves:  # the first throw is the dice's own doing
            self.dealer.act(Move.KEEP if kept else Move.ROLL)

    def _tell_score(self, player: int, turn: Turn) -> Moments:
        self.turn, self.round = turn, self.round.after_turn(turn.cargo)
        waits = not self.players[player].policy and not self.round.over
        yield Moment(
            Kind.PAUSE if waits else Kind.NEWS, f"{self.names((player,))} {describe_turn(turn)}."
        )
        if self.round.over and self.match:
            totals = zip(self.players, self.tallies, strict=True)
            yield Moment(Kind.PAUSE, f"Totals: {', '.join(f'{p.name} {n}' for p, n in totals)}.")
        elif self.round.over:
            self.night = self.night.settled(self.round.scores)
            if self.night.order:
                yield from self._tell_tie()
            yield from self._tell_if_paid()

    def _tell_tie(self) -> Moments:
        point, tied = self.round.standing[0], self.round.leaders
        news = f"{self.names(tied)} tie on {point}." if point else "Everyone busts."
        yield Moment(
            Kind.PAUSE, f"{news} {'The pot rides.' if self.night.tied else 'They go to a playoff.'}"
        )
        for player in self.night.order if self.night.tied else ():
            if not self.night.can_pay(player):
                yield Moment(Kind.NEWS, f"{self.names((player,))} cannot pay, and sits out.")

    def _ask_to_stay(self, player: int) -> Moments:
        self.active, self.turn, name = player, self.dealer.game.turn, self.players[player].name
        stays = yield Moment(
            Kind.STAY, f"{name}: pay {count(self.setup.stakes.ante, 'chip')} to stay in?"
        )
        self.dealer.act(Move.ROLL if stays else Move.SIT_OUT)
        if not stays:
            yield Moment(Kind.NEWS, f"{name} sits out.")
        self.night = self.night.answered(stays)
        yield from self._tell_if_paid()

    def _tell_if_paid(self) -> Moments:
        if not (night := self.night.ridden()).order:
            self.night = night
            broke = tuple(player for player in self._solvent if not night.can_pay(player))
            news = f" {self.names(broke)} {'are' if broke[1:] else 'is'} broke." if broke else ""
            yield Moment(Kind.PAUSE, self._payout() + news)

    def _payout(self) -> str:
        assert self.night.payout
        winners, chips = self.night.payout
        verb = "share" if len(winners) > 1 else "wins"
        return f"{self.names(winners)} {verb} the pot of {count(sum(chips), 'chip')}."


def introduce(player: Player) -> str:
    style = f"{player.style}, " if player.policy else ""
    return f"{player.name} ({style}luck {player.luck:g})"


def advance(moments: Moments, answer: bool | None) -> Moment | None:
    """The next moment, or None at the end. A moment that asks nothing takes None."""
    try:
        return next(moments) if answer is None else moments.send(answer)
    except StopIteration:
        return None
