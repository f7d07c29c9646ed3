"""The rules of Ship, Captain, and Crew: pure functions over immutable state.

Nothing here draws a die. Callers hand in the faces, so the same code plays a real game and, run
over every possible throw, yields the exact model. Players are integers, any number of them.
"""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import ClassVar, Literal, NamedTuple, Self

DICE = 5
FACES = (1, 2, 3, 4, 5, 6)
CREW = (6, 5, 4)  # ship, captain, crew: the order in which they come aboard
FULL_CREW = len(CREW)
CARGOES = tuple(range(2, 13))
SCORES = (0, *CARGOES)
BEST_SCORE = max(SCORES)

Faces = tuple[int, ...]
Players = tuple[int, ...]
Scores = tuple[int, ...]
Ties = Literal["ride", "playoff", "split"]


class Move(IntEnum):
    """What a player can do. A move that is not legal is played as ROLL."""

    ROLL = 0  # throw every die that is not set aside, or ante again in a pot that rides
    KEEP = 1  # end the turn on the cargo
    ROLL_LOW = 2  # hold the higher cargo die, and throw the lower
    SIT_OUT = 3  # leave a pot that rides to the others


class House(NamedTuple):
    """The rules that differ from bar to bar."""

    throws: int = 3
    reroll: Literal["both", "either"] = "both"


def face_probs(luck: float) -> tuple[float, ...]:
    """The probability of each face. Luck runs from -1 to 1, and 0 is a fair die."""
    return tuple((1 + luck * (face - 3.5) / 5) / 6 for face in FACES)


class Turn(NamedTuple):
    """One player's go. It is over when no rolls are left, and then its cargo is its score."""

    rolls_left: int
    captured: int = 0  # how many of ship, captain and crew are set aside
    loose: Faces = ()  # the other dice on the table

    @property
    def dice_in_hand(self) -> int:
        """The number of dice that have been picked up, and are about to be thrown."""
        return DICE - self.captured - len(self.loose)

    @property
    def faces(self) -> Faces:
        return CREW[: self.captured] + self.loose

    @property
    def cargo(self) -> int:
        return sum(self.loose) if self.captured == FULL_CREW and not self.dice_in_hand else 0

    def moves(self, house: House) -> tuple[Move, ...]:
        """The legal moves. Without a full crew there is nothing to keep, so only ROLL is legal."""
        if self.dice_in_hand or not self.rolls_left:
            return ()
        if not self.cargo:
            return (Move.ROLL,)
        if house.reroll == "either":
            return Move.ROLL, Move.KEEP, Move.ROLL_LOW
        return Move.ROLL, Move.KEEP

    def after_move(self, move: Move, house: House) -> "Turn":
        """End the turn, or pick dice up. The new cargo will replace the old."""
        if move not in self.moves(house):
            raise ValueError(f"{move!r} is not legal in {self}")
        if move == Move.KEEP:
            return self._replace(rolls_left=0)
        return self._replace(loose=(max(self.loose),) if move == Move.ROLL_LOW else ())

    def after_throw(self, faces: Faces) -> "Turn":
        """Set ship, captain and crew aside, in that order, as far as the dice allow."""
        if not self.rolls_left or not 0 < len(faces) == self.dice_in_hand or {*faces} - {*FACES}:
            raise ValueError(f"{faces} cannot be thrown in {self}")
        captured, loose = self.captured, [*self.loose, *faces]
        while captured < FULL_CREW and CREW[captured] in loose:
            loose.remove(CREW[captured])
            captured += 1
        return Turn(self.rolls_left - 1, captured, tuple(loose))


def highest(players: Players, scores: Scores) -> Players:
    """The players with the best score, in their order. If all bust, they are all returned."""
    best = max(scores)
    return tuple(player for player, score in zip(players, scores, strict=False) if score == best)


def ring(players: int, starter: int) -> Players:
    """Everyone at the table, going round from the starter."""
    return tuple((starter + step) % players for step in range(players))


class Round(NamedTuple):
    """One turn each. `scores` holds the finished turns, in throwing order."""

    order: Players
    scores: Scores = ()

    @property
    def over(self) -> bool:
        return len(self.scores) == len(self.order)

    @property
    def standing(self) -> tuple[int, int]:
        """The point, and how many leaders hold it. Busts hold nothing."""
        point = max(self.scores, default=0)
        return point, self.scores.count(point) if point else 0

    @property
    def leaders(self) -> Players:
        return highest(self.order, self.scores) if any(self.scores) else ()

    def after_turn(self, score: int) -> "Round":
        return Round(self.order, (*self.scores, score))


@dataclass(frozen=True)
class Contest:
    """What rounds are played for: a pot, a match, a night. It is over once it has winners."""

    order: Players  # who throws in the round at hand
    winners: Players = field(default=(), kw_only=True)
    counts_scores: ClassVar[bool] = True  # or else only who had a round's best score matters to it

    def after_round(self, scores: Scores) -> Self:
        raise NotImplementedError

    @property
    def asking(self) -> int | None:
        """Who must say whether they stay in, before the next round can start."""
        return None

    def after_answer(self, stays: bool) -> Self:
        raise NotImplementedError

    def shown(self, round_: Round) -> tuple[int, ...]:
        """The fields of the contest that the next player sees, beyond the current round."""
        return ()

    def payoff(self, player: int) -> float:
        """All that the contest has paid this player so far. Winners share equally."""
        return 1 / len(self.winners) if player in self.winners else 0.0


@dataclass(frozen=True)
class Pot(Contest):
    """Rounds until one player is best, or the best may share."""

    ties: Ties = "ride"
    counts_scores = False

    def after_round(self, scores: Scores) -> Self:
        best = highest(self.order, scores)
        if len(best) == 1 or self.ties == "split":
            return replace(self, winners=best)
        return replace(self, order=best) if self.ties == "playoff" else self


@dataclass(frozen=True)
class Tally(Contest):
    """Rounds whose scores add up. The highest total wins."""

    totals: Scores = ()  # in throwing order, as the round at hand began

    def after_round(self, scores: Scores) -> Self:
        return self.with_totals(self.running_totals(scores))

    def with_totals(self, totals: Scores) -> Self:
        """The contest after a round that leaves these totals."""
        raise NotImplementedError

    def running_totals(self, scores: Scores) -> Scores:
        """The totals with the finished turns of the round at hand."""
        added = (total + score for total, score in zip(self.totals, scores, strict=False))
        return (*added, *self.totals[len(scores) :])

    def totals_from_thrower(self, round_: Round) -> Scores:
        """The running totals, going round the table from whoever throws next."""
        totals, before = self.running_totals(round_.scores), len(round_.scores)
        return totals[before:] + totals[:before]
