"""Asking a policy what it would do, and checking its answers.

Whatever its kind, a policy's answers about N rows become *chances*: an array (N, moves) whose rows
add up to 1. A policy of ours has a method `chances(rows)` that gives them in one batch.
"""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn, Protocol, runtime_checkable

import numpy as np

from scc_env.arrays import Floats, Ints
from scc_env.checks import InputError
from scc_env.game.rules import Move
from scc_env.observation import AnyObservation, Layout, spell_moves


class PolicyError(InputError):
    """A policy raised, gave something that is not a chance, or cannot be graded exactly."""


class ImpurePolicy(PolicyError):
    """A policy is random or has memory, so that no table of answers describes it."""


class RelayedError(PolicyError):
    """A policy in another process failed. The message says how, and on which observation."""


@runtime_checkable
class Predictor(Protocol):
    """A model in the manner of Stable-Baselines3."""

    def predict(self, observation: Any, *, deterministic: bool) -> Any: ...


Answer = float | Sequence[float]
Policy = Callable[[AnyObservation], Answer] | Predictor
"""A function from a named observation to the chance of KEEP, or an object with `predict`.

Where a table has more than two moves, the function may also return a `Move`, or a chance for each.
"""


def name_of(policy: object) -> str:
    return str(getattr(policy, "name", None) or getattr(policy, "__name__", type(policy).__name__))


def is_function(policy: object) -> bool:
    """Whether it is asked about one named observation at a time, and not about a batch."""
    return not hasattr(policy, "chances") and not hasattr(policy, "predict")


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


def blame(policy: object, error: BaseException, seen: AnyObservation = None) -> NoReturn:
    """Raise what a policy raised as a `PolicyError`."""
    if isinstance(error, RelayedError):
        raise error
    where = "" if seen is None else f" on {seen}"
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
    seen = memory = None
    try:
        if hasattr(policy, "chances"):
            return np.asarray(policy.chances(rows))
        if hasattr(policy, "predict"):
            answers, *rest = policy.predict(layout.encode(rows), deterministic=True)
            memory = rest[0] if rest else None
        elif hasattr(policy, "relay"):  # a function in another process
            answers = policy.relay(rows, layout)
        else:
            for seen in map(layout.named, rows.tolist()):
                answers.append(policy(seen))
    except PolicyError as error:
        if not is_function(policy):
            raise
        blame(policy, error, seen)
    except (Exception, SystemExit) as error:
        blame(policy, error, seen)
    if memory is not None:
        raise impure(policy, "its predict() returns a state")
    return as_chances(policy, answers, rows, layout)


def as_chances(policy: object, answers: Any, rows: Ints, layout: Layout) -> Floats:
    """Check a policy's answers, one for each row."""
    answers = without_gradient(answers)
    if not hasattr(answers, "__len__") or getattr(answers, "ndim", 1) == 0:
        answers = [answers]
    if len(answers) != len(rows):
        raise PolicyError(
            f"policy {name_of(policy)!r} gave {len(answers)} answers to {len(rows)} observations"
        )
    if (chances := _read(answers, layout.moves)) is not None:
        return chances
    each = []  # they are of mixed forms, or one is wrong
    for answer, row in zip(answers, rows, strict=True):
        if hasattr(answer, "detach"):  # a network's one output is a tensor of one number
            answer = without_gradient(answer).squeeze()
        if (chances := _read([answer], layout.moves)) is None:
            more = f"; a move, {spell_moves(layout.moves)}; or a chance for each that add up to 1"
            raise PolicyError(
                f"policy {name_of(policy)!r} returned {answer!r} for {layout.named(row.tolist())}: "
                "it must return the chance of KEEP, a number from 0 to 1 or a bool"
                + more
                * (layout.moves > 2)
            )
        each.append(chances)
    return np.vstack(each)


def without_gradient(answer: Any) -> Any:
    """A torch tensor as an array, wherever it lives and whatever it is attached to."""
    if not hasattr(answer, "detach"):
        return answer
    answer = answer.detach().cpu()
    return (answer.double() if answer.is_floating_point() else answer).numpy()


def _read(answers: Any, moves: int) -> Floats | None:
    """Answers that are all numbers, or all lists of chances. None if any is not valid."""
    try:
        array = np.asarray(answers)
    except (ValueError, TypeError, RuntimeError):
        return None
    if array.dtype.kind not in "biuf":
        return None
    array = array.astype(np.float64)
    if array.ndim == 1:
        chances = (array[:, None] == np.arange(moves)).astype(np.float64)
        mixed = (array > 0) & (array < 1)
        chances[mixed, Move.ROLL], chances[mixed, Move.KEEP] = 1 - array[mixed], array[mixed]
        return chances if chances.any(axis=1).all() else None
    if moves > 2 and array.shape[1:] == (moves,) and (array >= 0).all():
        sums = array.sum(axis=1, keepdims=True)
        return np.asarray(array / sums) if (abs(sums - 1) < 1e-5).all() else None
    return None


def as_answer(chances: Sequence[float]) -> Answer:
    """One row of chances as a function would return it."""
    if not any(chances[Move.KEEP + 1 :]):
        return chances[Move.KEEP]
    return Move(chances.index(1)) if 1 in chances else tuple(chances)
