"""Step 4, reading an agent's answers as the probability of each move."""

import reprlib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from scc_env.arrays import Bools, Floats, Ints
from scc_env.checks import PolicyError
from scc_env.game.rules import Move
from scc_env.observations.actions import read_answers, spell_moves
from scc_env.observations.layout import Layout
from scc_env.observations.states import legal_at
from scc_env.policies.recognised import Form, Recognised

ROUGHLY = 0.011  # How far from 1 probabilities may add up, in half precision or to two decimals.
MOVE_LABELS: dict[str, int] = {
    label.lower(): move for move in Move for label in (move.name, f"Move.{move.name}", f"{move:d}")
}


def read(agent: Recognised, form: Form, answers: Any, rows: Ints, layout: Layout) -> Floats:
    """Probabilities, (rows, moves), from an answer to a batch or a list of one for each row."""
    output = "keep" if form is Form.NAMED else agent.output
    is_one, may_act = form in (Form.NAMED, Form.ONE), output in (None, "actions")
    # `single` takes the probabilities of a plain function, in any form that those may have.
    if output == "keep" or (output == "probs" and is_one and not _are_vectors(answers)):
        given = _like_a_functions(answers, form, rows, layout)
        if output == "keep":
            return given
    elif form is Form.BATCH:
        given = numbers_in(answers, actions=may_act)
    else:
        vectors = is_one and not may_act
        given = numbers_in([numbers_in(each, vectors, may_act).squeeze() for each in answers])
    legal = legal_at(rows, layout)
    output = output or ("actions" if given.size == len(rows) else "values")
    if output == "actions":
        return _actions(given, legal.shape)
    scores = _scores(given, output, legal)
    played = _mix(scores, output, agent.greedy)
    if agent.masked is False or not played[~legal].any():
        return played
    lowest = 0 if output == "probs" else -np.inf
    allowed = np.where(legal, scores, lowest)
    allowed[(allowed == lowest).all(axis=1), Move.ROLL] = 1
    masked = _mix(allowed, output, agent.greedy)
    # Probabilities say outright what is played. Other outputs may be masked by the user's loop.
    if agent.masked is None and (agent.greedy or output == "logits"):
        differs = (abs(masked - played) * legal)[:, Move.KEEP :].max(axis=1) > 1e-9
        if differs.any():
            wrap = "single" if is_one else "batched"
            greedy = ", greedy=True" if agent.greedy and output != "values" else ""
            line = f"{wrap}(agent, {output!r}{greedy}, masked="
            raise PolicyError(
                f"favours an illegal move at {layout.named(rows[differs.argmax()].tolist())}",
                advice=f"if it obeys the action mask, write {line}True). "
                f"If it plays that move, which counts as ROLL, write {line}False)",
            )
    return masked if agent.masked else played


def _are_vectors(answers: Sequence[Any]) -> bool:
    return all(numbers_in(each, vectors=True).size > 1 for each in answers)


def _like_a_functions(answers: Any, form: Form, rows: Ints, layout: Layout) -> Floats:
    """Read answers that are each the probability of KEEP, a move, or a probability for each."""
    answers = without_gradient(answers)
    if not hasattr(answers, "__len__") or getattr(answers, "ndim", 1) == 0:
        answers = [answers]
    if len(answers) != len(rows):
        raise PolicyError(f"gave {len(answers)} answers to {len(rows)} observations")
    if (probs := read_answers(answers, layout.moves)) is not None:
        return probs
    each = []  # They are of mixed kinds, or one of them is wrong.
    for answer, row in zip(answers, rows, strict=True):
        probs = None
        with suppress(PolicyError):
            probs = read_answers([numbers_in(answer, vectors=True).squeeze()], layout.moves)
        if probs is None:
            wanted = "the probability of KEEP, a number from 0 to 1 or a bool"
            if layout.moves > 2:
                wanted += f"; a move, {spell_moves(layout.moves)}; or a probability for each"
            if form is Form.ONE and np.shape(without_gradient(answer))[-1:] == (layout.moves,):
                wanted += ". Say what these are, as in single(agent, 'values') or 'probs'"
            raise PolicyError(
                f"returned {answer!r:.200} for {layout.named(row.tolist())}",
                advice=f"it must return {wanted}",
            )
        each.append(probs)
    return np.vstack(each)


def _actions(given: NDArray[Any], shape: tuple[int, ...]) -> Floats:
    count, moves = shape
    if given.shape not in ((count,), (count, 1)) and (count, given.ndim) != (1, 0):
        raise _wrong_shape(given, "actions", (count,), moves)
    chosen = given.reshape(count, 1) == np.arange(moves)
    wanted = f"{spell_moves(moves)}. For the probability of KEEP, write single(agent, 'probs')"
    _require(chosen.any(axis=1), given.reshape(count), "actions", wanted)
    return np.asarray(chosen, dtype=np.float64)


def _scores(given: NDArray[Any], output: str, legal: Bools) -> Floats:
    """Check values, logits or probabilities, and give them the shape (rows, moves)."""
    (count, moves), scores = legal.shape, given.astype(np.float64)
    if moves == 2 and output != "values" and given.shape in ((count,), (count, 1)):
        keep = scores.reshape(count)
        scores = np.column_stack([1 - keep if output == "probs" else np.zeros(count), keep])
    if scores.shape != legal.shape:
        raise _wrong_shape(given, output, legal.shape, moves)
    if output == "probs":
        _require(are_probs(scores), given, output, "from 0 to 1, and add up to 1")
        return scores
    scores[np.isnan(scores) & ~legal] = -np.inf  # Either may stand for a move that is masked.
    _require(np.isfinite(scores.max(axis=1)), given, output, "finite")
    return scores


def are_probs(scores: Floats) -> Bools:
    """Whether each row could be a probability for each move."""
    return np.asarray((scores >= 0).all(axis=1) & (abs(scores.sum(axis=1) - 1) < ROUGHLY))


def _mix(scores: Floats, output: str, greedy: bool) -> Floats:
    """The probabilities that scores describe. If greedy, the first of equal scores wins."""
    if greedy:
        return np.asarray(np.eye(scores.shape[1])[scores.argmax(axis=1)])
    probs = softmax(scores, axis=1) if output == "logits" else scores
    return np.asarray(probs / probs.sum(axis=1, keepdims=True))


def _require(valid: Any, given: NDArray[Any], output: str, wanted: str) -> None:
    if not valid.all():
        cause = f"gave the {output} {given[valid.argmin()].tolist()}"
        raise PolicyError(cause, advice=f"they must be {wanted}")


def _wrong_shape(given: Any, output: str, wanted: tuple[int, ...], moves: int) -> PolicyError:
    return PolicyError(
        f"gave {output} of shape {given.shape} for {wanted[0]} observations, "
        f"and this table, with {moves} actions, needs {wanted}"
    )


def numbers_in(answer: Any, vectors: bool = False, actions: bool = False) -> NDArray[Any]:
    """An answer as an array of numbers, with the label of a move as its number.

    A tuple is refused, unless all but its first part is None. With `vectors` it may be a number
    for each move, and with `actions` it may start with an array of actions.
    """
    given = answer
    if isinstance(answer, tuple) and len(answer) > 1:
        first = without_gradient(answer[0])
        are_actions = actions and hasattr(first, "dtype") and first.dtype.kind in "iu"
        if are_actions or all(part is None for part in answer[1:]):
            given = first
        elif not vectors:
            raise PolicyError(
                f"gave a tuple, {reprlib.repr(answer)}",
                advice="if it has no memory, pick out the part that chooses, as in "
                "single(lambda obs: agent(torch.as_tensor(obs).float()[None])[0], 'values')",
            )
    with suppress(ValueError, RuntimeError, TypeError, KeyError):
        given = without_gradient(given)
        array = np.ma.filled(given.astype(float), -np.inf) if np.ma.isMA(given) else given
        if (array := np.asarray(array)).dtype.kind in "UO":
            labels = [MOVE_LABELS[str(label).strip().lower()] for label in array.flat]
            array = np.reshape(labels, array.shape)
        if array.dtype.kind in "biuf":
            return array
    raise PolicyError(
        f"gave a {type(answer).__name__} that is not one array of numbers: {reprlib.repr(answer)}"
    )


def without_gradient(answer: Any) -> Any:
    """A torch tensor as an array, wherever it lives. Anything else stays as it is."""
    if not hasattr(answer, "detach"):
        return answer
    answer = answer.detach().cpu()
    return (answer.double() if answer.is_floating_point() else answer).numpy()
