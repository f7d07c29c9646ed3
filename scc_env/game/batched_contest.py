"""The base of a contest's batched form. A variant may offer one, beside its `Contest`.

Every array has the games on its last axis, and any other axis is by player. A method changes, in
place, the games that a mask picks. Arithmetic over all games is faster than picking some out.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from scc_env.arrays import Bools, Floats, Ints
from scc_env.game.rules import Contest, Players


def blend(array: NDArray[Any], games: Bools, new: Any) -> None:
    """`array[..., games] = new[..., games]` for whole numbers, without a branch for each game."""
    changes = array ^ new
    changes &= games if array.dtype == bool else -games.astype(array.dtype)
    array ^= changes


def anyone(players: Bools) -> Bools:
    """(games,): whether a (players, games) mask holds any player."""
    return np.asarray(np.logical_or.reduce(players, axis=0))


def head_count(players: Bools) -> Ints:
    """(games,): how many players a (players, games) mask holds."""
    return np.asarray(np.add.reduce(players.view(np.int8), axis=0, dtype=np.int8))


def highest(players: Bools | bool, scores: Ints) -> Bools:
    """A mask of the given players who have the best score. No other player's may be higher."""
    return np.asarray(players & (scores == scores.max(axis=0)))


class Contests(ABC):
    """Many copies of a new contest. Setting `starter` must be enough to change the seats."""

    rules: ClassVar[type[Contest]]  # the class that this one must play exactly like

    def __init__(self, first: Any, players: int, count: int) -> None:
        self.first, self.players, self.count = first, players, count
        self.starter = self.each(first.order[0], np.uint8)  # the order goes round from here
        self.seated = self.each(self.mask(first.order), bool)  # who throws in the round at hand
        self.winners = self.each(self.mask(()), bool)
        self.asked = self.each(self.mask(()), bool)  # who must yet say whether they stay in

    @property
    def shrinks(self) -> bool:
        """Whether a round can be played by fewer than all."""
        return False

    def each(self, value: Any, dtype: type) -> NDArray[Any]:
        """A number, or one for each player, repeated for every game."""
        return np.array(value, dtype)[..., None].repeat(self.count, axis=-1)

    def mask(self, some: Players) -> Bools:
        return np.array([player in some for player in range(self.players)])

    def places(self) -> Ints:
        """(players, games): numbers that rise in throwing order, since they wrap round at 256."""
        return np.asarray(np.arange(self.players, dtype=np.uint8)[:, None] - self.starter)

    def ahead_of(self, player: int, players: Bools) -> Ints:
        """(games,): how many of these players throw before this one."""
        places = self.places()
        return head_count(players & (places < places[player]))

    def earliest(self, players: Bools) -> Ints:
        """(games,): the first of these players to throw."""
        return np.asarray((self.places() | ~players * np.uint8(255)).min(axis=0) + self.starter)

    @abstractmethod
    def after_round(self, games: Bools, scores: Ints) -> None:
        """Settle a round. `scores` is (players, games), with 0 for players who did not throw."""

    def after_answers(self, games: Bools, out: Bools) -> None:
        """Go on once every player has answered. The players in `out`, (players, games), sit out."""
        raise NotImplementedError

    def shown(self, player: int, scores: Ints) -> list[Ints]:
        """The fields that this player sees beyond the round, given the round's scores so far."""
        return []

    def payoff(self, player: int) -> Floats:
        return np.asarray(self.winners[player] / np.maximum(head_count(self.winners), 1))

    def done_for(self, player: int) -> Bools:
        """A mask of the games in which this player has nothing more to do, win or lose."""
        return anyone(self.winners)
