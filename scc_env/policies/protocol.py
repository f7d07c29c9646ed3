"""Asking a policy what it would do, and checking its answers.

A policy is a plain function, a `Predictor`, a `PurePolicy` or a `RemoteFunction`: `adapt` makes one
of those of any agent. Its answers about N rows become `probs`, (N, moves), whose rows add up to 1.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NoReturn, Protocol, runtime_checkable

import numpy as np

from scc_env import bots
from scc_env.arrays import Floats, Ints
from scc_env.checks import PolicyError
from scc_env.observations.actions import Answer, read_answers, spell_moves
from scc_env.observations.layout import AnyObservation, Layout
from scc_env.words import name_of


class ImpurePolicy(PolicyError):
    """A policy is random or has memory, so that no table of answers describes it."""


class RelayedError(PolicyError):
    """A policy in another process failed. The message says how, and on which observation."""


@runtime_checkable
class Predictor(Protocol):
    """A model in the manner of Stable-Baselines3."""

    def predict(self, observation: Any, *, deterministic: bool) -> Any: ...


class PurePolicy(ABC):
    """One of ours, whose answers are known to depend on the observation alone."""

    @abstractmethod
    def probs(self, rows: Ints) -> Floats: ...


class Adapted(ABC):
    """Stands for an agent that is not asked as it is."""

    @property
    @abstractmethod
    def read_as(self) -> str:
        """What the agent was taken for, and what it is shown."""

    def require_fit(self, choices: Ints) -> None:  # noqa: B027
        """Raise or warn if it seems to be made for a table with other choices than these rows."""


class RemoteFunction(Adapted):
    """A plain function in another process, which is asked about many rows in one message."""

    @property
    def read_as(self) -> str:
        return "a function, on the named observation"

    @abstractmethod
    def relay(self, rows: Ints, layout: Layout) -> Any:
        """What it returns for each."""

    @abstractmethod
    def global_generators(self) -> object:
        """A value that changes when it draws from `random` or `numpy.random`."""


Policy = Callable[[AnyObservation], Answer] | Predictor
"""A function from a named observation to the probability of KEEP, or a `Predictor`.

With more than two moves, the function may also return a `Move`, or a probability for each.
"""


def is_function(policy: object) -> bool:
    """Whether it is asked about one named observation at a time, and not about a batch."""
    return not isinstance(policy, PurePolicy) and not hasattr(policy, "predict")


def is_known_pure(policy: object) -> bool:
    """Whether its answers may be remembered, and need no second asking."""
    return isinstance(policy, PurePolicy) or bots.is_built_in(policy)


def require_fit(policy: object, layout: Layout) -> None:
    """Refuse what is no policy, and a model that was trained on other observations."""
    if not callable(policy) and not isinstance(policy, Predictor):
        raise PolicyError(
            "a policy is a function of one observation or an object with predict(), "
            f"not {policy!r:.80} (scc_agents.load turns a name or a path into one)"
        )
    own = getattr(policy, "observation_space", None)
    if own is not None and own != layout.space():
        raise PolicyError(
            f"policy {name_of(policy)!r} was trained on another env: it takes "
            f"{own}, and this one gives {layout.space()}"
        )


def blame(policy: object, error: BaseException, obs: AnyObservation = None) -> NoReturn:
    """Raise what a policy raised as a `PolicyError`."""
    if isinstance(error, RelayedError):
        raise error
    where = "" if obs is None else f" on {obs}"
    raise PolicyError(
        f"policy {name_of(policy)!r} raised {type(error).__name__}: {error}{where}"
    ) from error


def impure(policy: object, sign: str) -> ImpurePolicy:
    return ImpurePolicy(
        f"policy {name_of(policy)!r} is random or has memory ({sign}), so it has no exact value: "
        "have it return its probability of KEEP from the observation alone, or use simulate()"
    )


def predict(model: Any, observations: Any, **options: Any) -> tuple[Any, Any]:
    """A `Predictor`'s actions and its state. One that has no state may return just the actions."""
    result = model.predict(observations, deterministic=True, **options)
    is_pair = isinstance(result, tuple) or (isinstance(result, list) and result[-1] is None)
    actions, state, *_ = (*result, None) if is_pair else (result, None)
    return actions, state


def ask(policy: Any, rows: Ints, layout: Layout) -> Floats:
    """The probabilities that a policy gives for these rows."""
    answers: Any = []
    obs = memory = None
    try:
        if isinstance(policy, PurePolicy):
            return policy.probs(rows)
        if hasattr(policy, "predict"):
            answers, memory = predict(policy, layout.encode(rows))
        elif isinstance(policy, RemoteFunction):
            answers = policy.relay(rows, layout)
        else:
            for obs in map(layout.named, rows.tolist()):
                answers.append(policy(obs))
    except PolicyError as error:
        if not is_function(policy):
            raise
        blame(policy, error, obs)
    except (Exception, SystemExit) as error:
        blame(policy, error, obs)
    if memory is not None:
        raise impure(policy, "its predict() returns a state")
    return as_probs(policy, answers, rows, layout)


def as_probs(policy: object, answers: Any, rows: Ints, layout: Layout) -> Floats:
    """Check a policy's answers, one for each row."""
    answers = without_gradient(answers)
    if not hasattr(answers, "__len__") or getattr(answers, "ndim", 1) == 0:
        answers = [answers]
    if len(answers) != len(rows):
        raise PolicyError(
            f"policy {name_of(policy)!r} gave {len(answers)} answers to {len(rows)} observations"
        )
    if (probs := read_answers(answers, layout.moves)) is not None:
        return probs
    each = []  # they are of mixed kinds, or one is wrong
    for answer, row in zip(answers, rows, strict=True):
        if hasattr(answer, "detach"):  # a network's one output is a tensor of one number
            answer = without_gradient(answer).squeeze()
        if (probs := read_answers([answer], layout.moves)) is None:
            wanted = "the probability of KEEP, a number from 0 to 1 or a bool"
            if layout.moves > 2:
                wanted += f"; a move, {spell_moves(layout.moves)}; or a probability for each"
            raise PolicyError(
                f"policy {name_of(policy)!r} returned {answer!r} for {layout.named(row.tolist())}: "
                f"it must return {wanted}"
            )
        each.append(probs)
    return np.vstack(each)


def without_gradient(answer: Any) -> Any:
    """A torch tensor as an array, wherever it lives and whatever it is attached to."""
    if not hasattr(answer, "detach"):
        return answer
    answer = answer.detach().cpu()
    return (answer.double() if answer.is_floating_point() else answer).numpy()
