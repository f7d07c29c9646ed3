"""The game as a stream of moments. A screen shows each one, and sends back the answers."""

from collections.abc import Generator
from enum import Enum, auto
from typing import NamedTuple

from scc_agents.play import coach
from scc_agents.play.setup import Player, Setup
from scc_env.dice import Dice
from scc_env.episode import keeps
from scc_env.game import money, rules
from scc_env.game.rules import Contest, Faces, Pot, Round, Turn
from scc_env.observation import AnyObservation, named, situation_of
from scc_env.render.scene import count, describe_turn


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


class Game:
    """Its attributes describe the table as it stands at the latest moment."""

    def __init__(self, setup: Setup, dice: Dice) -> None:
        self.setup = setup
        self.players = setup.players
        self.dice = dice
        everyone = tuple(range(len(self.players)))
        self.night = money.Night(setup.house, (setup.bankroll,) * len(everyone))
        self.match = rules.new_match(everyone, setup.rounds) if setup.rounds else None
        self.round = Round(everyone)
        self.stage = ""  # such as "Pot 2 of 5"
        self.active: int | None = None  # whose dice or question it is
        self.turn = Turn()
        self.faces: Faces = ()
        self.held = 0  # how many of the faces were set aside before the latest throw
        self.decisions: list[coach.Decision] = []
        self.finished = False

    @property
    def has_people(self) -> bool:
        return any(player.policy is None for player in self.players)

    @property
    def tallies(self) -> tuple[int, ...]:
        """Each player's chips, or total in a match."""
        if self.match is None:
            return self.night.bankrolls
        return (
            self.match.totals if self.round.over else self.match.running_totals(self.round.scores)
        )

    def names(self, players: rules.Players) -> str:
        return _joined([self.players[player].name for player in players])

    def standing(self) -> str:
        if not self.round.leaders:
            return "No point yet"
        return f"Point {self.round.standing[0]}, held by {self.names(self.round.leaders)}"

    def advice(self) -> str:
        if not self.turn.has_choice:
            return "Coach: there is no choice to make now."
        return str(coach.advise(self.setup, self.round.order, self._seen()) or coach.TOO_MANY)

    def play(self) -> Moments:
        yield from (self._play_match() if self.match else self._play_night())
        self.finished = True

    def ending(self) -> list[str]:
        """Close the game wherever it stands, and give the result, the standings and the review."""
        lines = []
        if self.night.pot:
            self.night = money.close(self.night)
            lines.append(f"The night ends with a pot on the table. {self._payout()}")
        tallies, unit = self.tallies, "point" if self.match else "chip"
        best = rules.highest(tuple(range(len(tallies))), tallies)
        verbs = ("wins", "share the win") if self.finished else ("leads", "share the lead")
        verb = "scores" if len(tallies) == 1 else f"{verbs[len(best) > 1]} with"
        lines.append(f"{self.names(best)} {verb} {count(max(tallies), unit)}.")
        ranked = sorted(zip(self.players, tallies, strict=True), key=lambda pair: -pair[1])
        lines += ["", *(f"{introduce(player)}: {count(n, unit)}" for player, n in ranked)]
        review = coach.review(self.setup, self.decisions)
        return [*lines, "", "The coach's review", *review] if review else lines

    def _play_match(self) -> Moments:
        for number in range(1, (self.setup.rounds or 0) + 1):
            assert self.match
            self.stage = f"Round {number} of {self.setup.rounds}"
            self._new_round(self.match.order)
            yield Moment(Kind.NEWS, f"{self.stage}.")
            yield from self._play_round()
            totals = zip(self.players, self.tallies, strict=True)
            yield Moment(Kind.PAUSE, f"Totals: {', '.join(f'{p.name} {n}' for p, n in totals)}.")

    def _play_night(self) -> Moments:
        for number in range(1, self.setup.pots + 1):
            if self.night.over:
                return
            self.stage = f"Pot {number} of {self.setup.pots}"
            self.night = money.open_pot(self.night)
            solvent = self.night.order
            while self.night.order:
                self._new_round(self.night.order)
                pot, starter = count(self.night.pot, "chip"), self.names(self.night.order[:1])
                yield Moment(Kind.NEWS, f"{self.stage} holds {pot}. {starter} starts.")
                yield from self._play_round()
                self.night = money.after_round(self.night, self.round.scores)
                if self.night.order:
                    yield from self._settle_tie()
            broke = tuple(player for player in solvent if not self.night.can_pay(player))
            news = f" {self.names(broke)} {'are' if broke[1:] else 'is'} broke." if broke else ""
            yield Moment(Kind.PAUSE, self._payout() + news)

    def _settle_tie(self) -> Moments:
        point, tied = self.round.standing[0], self.round.leaders
        news = f"{self.names(tied)} tie on {point}." if point else "Everyone busts."
        if not self.night.tied:
            yield Moment(Kind.PAUSE, f"{news} They go to a playoff.")
            return
        yield Moment(Kind.PAUSE, f"{news} The pot rides.")
        staying, self.turn, self.faces = set(), Turn(), ()
        for index in self.night.order:
            player, self.active = self.players[index], index
            ante = count(self.setup.house.ante, "chip")
            if not self.night.can_pay(index):
                yield Moment(Kind.NEWS, f"{player.name} cannot pay, and sits out.")
            elif player.policy or (
                yield Moment(Kind.STAY, f"{player.name}: pay {ante} to stay in?")
            ):
                staying.add(index)
            else:
                yield Moment(Kind.NEWS, f"{player.name} sits out.")
        self.active = None
        self.night = money.ride(self.night, staying)

    def _payout(self) -> str:
        assert self.night.payout
        winners, chips = self.night.payout
        verb = "share" if len(winners) > 1 else "wins"
        return f"{self.names(winners)} {verb} the pot of {count(sum(chips), 'chip')}."

    def _new_round(self, order: rules.Players) -> None:
        self.round, self.active, self.turn, self.faces = Round(order), None, Turn(), ()

    def _play_round(self) -> Moments:
        for index in self.round.order:
            player = self.players[index]
            self.active, self.turn, self.faces = index, Turn(), ()
            while self.turn.rolls_left:
                if (yield from self._decide(index)):
                    self.turn = rules.keep(self.turn)
                    continue
                faces = self.dice.throw(self.turn.dice_in_hand, player.luck)
                self.held, self.faces = self.turn.captured, rules.showing(self.turn.captured, faces)
                self.turn = rules.throw(self.turn, faces)
                thrown = f"{player.name} throws {' '.join(map(str, faces))}"
                state = f" and {describe_turn(self.turn)}" if self.turn.rolls_left else ""
                yield Moment(Kind.THROWN, f"{thrown}{state}.")
            self.round = self.round.after_turn(self.turn.cargo)
            if self.match and self.round.over:
                self.match = self.match.after_round(self.round.scores)
            waits = player.policy is None and not self.round.over
            text = f"{player.name} {describe_turn(self.turn)}."
            yield Moment(Kind.PAUSE if waits else Kind.NEWS, text)

    def _seen(self) -> AnyObservation:
        contest: Contest = self.match or Pot(self.round.order)
        return named(self.turn + situation_of(contest, self.round))

    def _decide(self, index: int) -> Generator[Moment, bool, bool]:
        """Whether the player keeps."""
        player, turn = self.players[index], self.turn
        if player.policy:
            return turn.has_choice and keeps(player.policy(self._seen()), self.dice)
        if not turn.has_choice:
            yield Moment(Kind.ROLL, f"{player.name} to roll.")
            return False
        kept = yield Moment(Kind.CHOOSE, f"{player.name}: keep {turn.cargo}, or roll again?")
        self.decisions.append(
            coach.Decision(index, self.stage, self.round.order, self._seen(), kept)
        )
        return kept


def introduce(player: Player) -> str:
    style = f"{player.style}, " if player.policy else ""
    return f"{player.name} ({style}luck {player.luck:g})"


def advance(moments: Moments, answer: bool | None) -> Moment | None:
    """The next moment, or None at the end. A moment that asks nothing takes None."""
    try:
        return next(moments) if answer is None else moments.send(answer)
    except StopIteration:
        return None
