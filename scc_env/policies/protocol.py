"""The types of policy that the rest of the code plays.

A policy's answers about N rows are its `probs`: an array (N, moves) whose rows add up to 1.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from scc_env import bots
from scc_env.arrays import Floats, Ints
from scc_env.observations.actions import Answer, as_answer
from scc_env.observations.layout import AnyObservation, Layout, Row
from scc_env.policies.recognised import Transcript

Policy = Callable[[AnyObservation], Answer]
"""A function from a named observation to the probability of KEEP.

With more than two moves, it may also return a `Move`, or a probability for each move.
"""


class PurePolicy(ABC):
    """A policy of our own, whose answers are known to depend on the observation alone."""

    @abstractmethod
    def probs(self, rows: Ints) -> Floats:
        """The probability of each move at each row."""


class Adapted(ABC):
    """A user's agent, made ready to answer about the rows of one layout."""

    name: str
    layout: Layout
    pure = False  # Its answers are known to depend on the observation alone.
    remembers = False  # It may return a state, so in play it is shown its forced throws too.

    @property
    @abstractmethod
    def read_as(self) -> str:
        """How the agent is read, such as "a torch module, greedy, on features"."""

    @property
    @abstractmethod
    def is_function(self) -> bool:
        """Whether it is a function of one observation, which may keep a memory of its own."""

    @property
    def transcript(self) -> Transcript | None:
        """Its prompts and replies, if it is a language model."""
        return None

    @abstractmethod
    def probs(self, rows: Ints) -> Floats:
        """The probability of each move at each row, from asking once."""

    @abstractmethod
    def checked_probs(self, rows: Ints) -> Floats:
        """`probs` for all of a table's choices. Raises `ImpurePolicy` if they do not repeat."""

    @abstractmethod
    def play(self, row: Row, state: Any = None) -> tuple[Sequence[float], Any]:
        """The probability of each move at one row of a game, and the agent's next state."""

    def __call__(self, observation: AnyObservation) -> Answer:
        return as_answer(self.play(tuple(self.layout.rows(observation).tolist()))[0])


def is_known_pure(policy: object) -> bool:
    """Whether a policy's answers may be remembered, and need no second asking."""
    if isinstance(policy, Adapted):
        return policy.pure
    return isinstance(policy, PurePolicy) or bots.is_built_in(policy)
