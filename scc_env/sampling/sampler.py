"""The interface through which the native vector env plays its games."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from numpy.random import Generator

from scc_env.arrays import Bools, Floats, Ints

S = TypeVar("S")


class Sampler(ABC, Generic[S]):
    """Plays many games. Their states are held outside it, so that opponents can be changed."""

    @abstractmethod
    def blank(self, count: int) -> S:
        """Allocate the states of `count` games that have not started."""

    @abstractmethod
    def restart(self, states: S, games: Bools, generator: Generator) -> None:
        """Start these games anew."""

    def put(self, states: S, games: Bools, numbers: Ints) -> None:
        """Set these games to the exact model's states of these numbers, if it draws from one."""
        raise NotImplementedError

    @abstractmethod
    def step(self, states: S, actions: Ints, generator: Generator) -> tuple[S, Floats]:
        """The next states and the rewards. A game that was over starts again."""

    @abstractmethod
    def over(self, states: S) -> Bools: ...

    @abstractmethod
    def observe(self, states: S) -> Ints:
        """(games, fields): the observations, as `Layout.encode` gives them."""

    @abstractmethod
    def masks(self, states: S) -> Ints:
        """(games, moves): the action masks."""
