"""Asking a policy what it would do, and checking its answers.

Whatever its kind, a policy's answers about N rows become *chances*: an array (N, moves) whose rows
add up to 1. A policy of ours has a method `probs(rows)` that gives them in one batch.
"""

from collections.abc import Callable
from typing import Any, NoReturn, Protocol, runtime_checkable

import numpy as np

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


Policy = Callable[[AnyObservation], Answer] | Predictor
"""A function from a named observation to the chance of KEEP, or an object with `predict`.

Where a table has more than two moves, the function may also return a `Move`, or a chance for each.
"""


def is_function(policy: object) -> bool:
    """Whether it is asked about one named observation at a time, and not about a batch."""
    return not hasattr(policy, "probs") and not hasattr(policy, "predict")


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
        f"policy {name_of(policy)!r} is random or has memory ({sign}), so it has no exact grade: "
        "have it return its chance of KEEP from the observation alone, or use simulate()"
    )


def ask(policy: Any, rows: Ints, layout: Layout) -> Floats:
    """The chances that a policy gives for these rows."""
    answers: Any = []
    obs = memory = None
    try:
        if hasattr(policy, "probs"):
            return np.asarray(policy.probs(rows))
        if hasattr(policy, "predict"):
            answers, *rest = policy.predict(layout.encode(rows), deterministic=True)
            memory = rest[0] if rest else None
        elif hasattr(policy, "relay"):  # a function in another process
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
    each = []  # they are of mixed forms, or one is wrong
    for answer, row in zip(answers, rows, strict=True):
        if hasattr(answer, "detach"):  # a network's one output is a tensor of one number
            answer = without_gradient(answer).squeeze()
        if (probs := read_answers([answer], layout.moves)) is None:
            more = f"; a move, {spell_moves(layout.moves)}; or a chance for each that add up to 1"
            raise PolicyError(
                f"policy {name_of(policy)!r} returned {answer!r} for {layout.named(row.tolist())}: "
                "it must return the chance of KEEP, a number from 0 to 1 or a bool"
                + more
                * (layout.moves > 2)
            )
        each.append(probs)
    return np.vstack(each)


def without_gradient(answer: Any) -> Any:
    """A torch tensor as an array, wherever it lives and whatever it is attached to."""
    if not hasattr(answer, "detach"):
        return answer
    answer = answer.detach().cpu()
    return (answer.double() if answer.is_floating_point() else answer).numpy()
