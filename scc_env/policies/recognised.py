"""What recognising an agent gives: all that the later steps need to know about it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Literal, NamedTuple

from scc_env.arrays import Bools, Floats
from scc_env.observations.layout import Row

Output = Literal["actions", "probs", "logits", "values"]


class Form(Enum):
    """A form in which an agent can be handed observations."""

    NAMED = auto()  # one named observation
    ONE = auto()  # one observation, as the env gives it
    BATCH_OF_ONE = auto()  # the same, with an axis in front
    BATCH = auto()  # many observations at once


class Transcript(NamedTuple):
    """What a language model was asked at one table, and what it replied."""

    rules: str
    exchanges: dict[Row, tuple[str, list[str]]]  # each choice's position, and the replies to it
    unreadable: float  # the share of all the replies


@dataclass(frozen=True)
class Recognised:
    """How to call one agent, and what its answers mean."""

    kind: str  # in words, such as "a torch module, greedy"
    answer: Callable[..., Any]
    forms: tuple[Form, ...]  # that `answer` may take. The first one that works defines the agent.
    # "keep" is what a plain function gives. None is actions or values, as the shape shows.
    output: Output | Literal["keep"] | None = None
    greedy: bool = True
    masked: bool | None = None  # whether it passes over illegal moves, if that is known
    takes_masks: bool = False  # `answer` is passed `action_masks`
    remembers: bool = False  # `answer` may return a state beside its actions, and takes it back
    pure: bool = False  # `answer` is our own code, and depends on the observation alone
    space: Any = None  # of the observations that it was made for, if it says
    action_space: Any = None
    normalised: bool | None = False  # its observations, by VecNormalize. None if they may be.
    # Raises if the agent has two readings, given the batch of a table's choices.
    check: Callable[[Any], None] | None = None
    transcript: Callable[[], Transcript] | None = None  # of a language model


class BatchPolicy(ABC):
    """A model of our own, which answers about a batch of observations as an env gives them.

    It may have `observation_space`, `action_space`, `masked` and `normalised`, as in `Recognised`.
    """

    @abstractmethod
    def answer(self, observations: Any, action_masks: Bools) -> Floats:
        """The probability of each move at each observation."""

    @property
    def kind(self) -> str:
        """What it is, such as "a saved network, greedy"."""
        return f"a {type(self).__name__}"
