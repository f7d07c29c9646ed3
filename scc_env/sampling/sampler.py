"""What the native vector env asks of whatever plays its games."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from numpy.random import Generator

from scc_env.arrays import Bools, Floats, Ints

S = TypeVar("S")


class Sampler(ABC, Generic[S]):
    """The games' states are apart from it, so that they can go on against other opponents."""

    @abstractmethod
    def blank(self, count: int) -> S:
        """Room for so many games, which have yet to start."""

    @abstractmethod
    def restart(self, states: S, games: Bools, generator: Generator) -> None:
        """Start these games anew."""

    @abstractmethod
    def step(self, states: S, actions: Ints, generator: Generator) -> tuple[S, Floats]:
        """The next states and the rewards. A game that was over starts again."""

    @abstractmethod
    def over(self, states: S) -> Bools: ...

    @abstractmethod
    def observe(self, states: S) -> Ints:
        """(games, fields), as `Layout.encode` gives them."""

    @abstractmethod
    def masks(self, states: S) -> Ints:
        """(games, moves)."""
