"""The rules of Ship, Captain, and Crew: pure functions over immutable state.

Nothing here draws a die. Callers hand in the faces, so the same code plays a real game and, run
over every possible throw, yields the exact model. Players are integers, any number of them.
"""

from functools import cache
from typing import Literal, NamedTuple, get_args

DICE = 5
THROWS = 3
FACES = (1, 2, 3, 4, 5, 6)
CREW = (6, 5, 4)  # ship, captain, crew: the order in which they come aboard
FULL_CREW = len(CREW)
CARGOES = tuple(range(2, 13))
SCORES = (0, *CARGOES)
BEST_SCORE = max(SCORES)

Ties = Literal["ride", "playoff", "split"]
TIE_RULES: tuple[Ties, ...] = get_args(Ties)

Faces = tuple[int, ...]
Players = tuple[int, ...]


def face_chances(luck: float) -> tuple[float, ...]:
    """The chance of each face. Luck runs from -1 to 1, and 0 is a fair die."""
    return tuple((1 + luck * (face - 3.5) / 5) / 6 for face in FACES)


class Turn(NamedTuple):
    """One player's go. It is over when no rolls are left, and then its cargo is its score."""

    captured: int = 0
    rolls_left: int = THROWS
    cargo: int = 0

    @property
    def dice_in_hand(self) -> int:
        return DICE - self.captured

    @property
    def has_choice(self) -> bool:
        """Without a full crew there is nothing to keep, and the player must throw."""
        return self.captured == FULL_CREW and self.rolls_left > 0


_shared_turn = cache(Turn)  # equal turns are then one object, which the caches match at once


@cache
def set_aside(captured: int, faces: Faces) -> tuple[int, Faces]:
    """Take ship, captain and crew from a throw, in that order. Give the count and the rest."""
    loose = list(faces)
    while captured < FULL_CREW and CREW[captured] in loose:
        loose.remove(CREW[captured])
        captured += 1
    return captured, tuple(loose)


@cache
def throw(turn: Turn, faces: Faces) -> Turn:
    """The turn after every die in hand is thrown. A new cargo replaces the old."""
    if not turn.rolls_left:
        raise ValueError("the turn is over: no throws are left")
    if len(faces) != turn.dice_in_hand or not set(faces) <= set(FACES):
        raise ValueError(f"this throw takes {turn.dice_in_hand} faces from 1 to 6, not {faces}")
    captured, loose = set_aside(turn.captured, faces)
    return _shared_turn(captured, turn.rolls_left - 1, sum(loose) if captured == FULL_CREW else 0)


@cache
def keep(turn: Turn) -> Turn:
    """End the turn on the cargo that it holds."""
    if not turn.has_choice:
        raise ValueError("keeping takes a full crew and a throw to spare")
    return turn._replace(rolls_left=0)


@cache
def showing(captured: int, faces: Faces) -> Faces:
    """All five dice after a throw: those set aside, then the rest."""
    captured, loose = set_aside(captured, faces)
    return CREW[:captured] + loose


def highest(players: Players, scores: tuple[int, ...]) -> Players:
    """Those with the best score, in their order. If all bust, that is all of them."""
    best = max(scores)
    if scores.count(best) == 1:
        return (players[scores.index(best)],)
    return tuple(player for player, score in zip(players, scores, strict=False) if score == best)


class Round(NamedTuple):
    """One turn each. `scores` holds the finished turns, in throwing order."""

    order: Players
    scores: tuple[int, ...] = ()

    @property
    def over(self) -> bool:
        return len(self.scores) == len(self.order)

    @property
    def thrower(self) -> int:
        return self.order[len(self.scores)]

    @property
    def standing(self) -> tuple[int, int]:
        """The point, and how many leaders hold it. Busts hold nothing."""
        point = max(self.scores) if self.scores else 0
        return point, self.scores.count(point) if point else 0

    @property
    def leaders(self) -> Players:
        return highest(self.order, self.scores) if any(self.scores) else ()

    def after_turn(self, score: int) -> "Round":
        # As Round(...), without the Python call that a NamedTuple would add to every turn.
        return tuple.__new__(Round, (self.order, (*self.scores, score)))


class Pot(NamedTuple):
    """Rounds until there are `winners`. `order` is who throws in the round at hand."""

    order: Players
    ties: Ties = "ride"
    winners: Players = ()

    def after_round(self, scores: tuple[int, ...]) -> "Pot":
        best = highest(self.order, scores)
        if len(best) == 1 or self.ties == "split":
            return Pot(self.order, self.ties, best)
        if self.ties == "playoff":
            return Pot(best, self.ties)
        return self


class Match(NamedTuple):
    """A fixed number of rounds whose scores add up. `totals` is in throwing order."""

    order: Players
    rounds_left: int  # after the one at hand
    totals: tuple[int, ...]
    winners: Players = ()

    def running_totals(self, scores: tuple[int, ...]) -> tuple[int, ...]:
        """The totals with the finished turns of the round at hand."""
        added = (total + score for total, score in zip(self.totals, scores, strict=False))
        return (*added, *self.totals[len(scores) :])

    def after_round(self, scores: tuple[int, ...]) -> "Match":
        totals = self.running_totals(scores)
        if self.rounds_left:
            return Match(self.order, self.rounds_left - 1, totals)
        return Match(self.order, 0, totals, highest(self.order, totals))


Contest = Pot | Match


def new_match(order: Players, rounds: int) -> Match:
    return Match(order, rounds - 1, (0,) * len(order))


def share(winners: Players, player: int) -> float:
    """Winners share equally."""
    return 1 / len(winners) if player in winners else 0.0


@cache
def ring(players: int, starter: int) -> Players:
    """Everyone at the table, going round from the starter."""
    return tuple((starter + step) % players for step in range(players))
