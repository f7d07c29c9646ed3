"""Actions, their masks, and a policy's answers as probabilities over them."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from typing import Any

import numpy as np

from scc_env.arrays import Floats, Ints
from scc_env.checks import InputError
from scc_env.game.rules import Move
from scc_env.words import listed


class Action(IntEnum):
    """The two moves of the plain game. `Move` has them all."""

    ROLL = 0
    KEEP = 1


_MOVES = tuple(Move)
_ARRAYS = (np.ndarray, np.bool_)
_INTEGERS = (int, np.integer)
Answer = float | Sequence[float]


def spell_moves(count: int) -> str:
    return listed([f"{move:d} ({move.name})" for move in _MOVES[:count]], "or")


def read_move(action: object, count: int) -> Move:
    """An action, as an integer, a bool or a 0-d array of either."""
    if isinstance(action, _ARRAYS):
        action = action.item() if action.ndim == 0 else action.tolist()
    if isinstance(action, _INTEGERS) and 0 <= action < count:
        return _MOVES[action]
    raise InputError(f"the action must be {spell_moves(count)}, not {action!r}")


@cache
def action_mask(moves: tuple[Move, ...], count: int) -> Ints:
    """1 for each legal move, and always for ROLL. The array is shared, so callers copy it."""
    return np.array([move in (Move.ROLL, *moves) for move in range(count)], dtype=np.int8)


def read_answers(answers: Any, moves: int) -> Floats | None:
    """Turn a policy's answers into probabilities by move. Return None if any is not valid."""
    try:
        array = np.asarray(answers)
    except (ValueError, TypeError, RuntimeError):
        return None
    if array.dtype.kind not in "biuf":
        return None
    array = array.astype(np.float64)
    if array.ndim == 1:
        probs = (array[:, None] == np.arange(moves)).astype(np.float64)
        mixed = (array > 0) & (array < 1)
        probs[mixed, Move.ROLL], probs[mixed, Move.KEEP] = 1 - array[mixed], array[mixed]
        return probs if probs.any(axis=1).all() else None
    if moves > 2 and array.shape[1:] == (moves,) and (array >= 0).all():
        sums = array.sum(axis=1, keepdims=True)
        return np.asarray(array / sums) if (abs(sums - 1) < 1e-5).all() else None
    return None


def as_answer(probs: Sequence[float]) -> Answer:
    """One row of probabilities as a function would return it."""
    if not any(probs[Move.KEEP + 1 :]):
        return probs[Move.KEEP]
    return Move(probs.index(1)) if 1 in probs else tuple(probs)
