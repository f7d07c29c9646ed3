"""What a player sees and does, as named fields and as Gymnasium arrays.

An observation is a turn followed by a *situation*: everything that stays fixed during the turn.
"""

from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from gymnasium.spaces import MultiDiscrete

from scc_env.arrays import Ints
from scc_env.game.rules import BEST_SCORE, FULL_CREW, THROWS, Contest, Match, Round

MAX_PLAYERS = 20


class Action(IntEnum):
    ROLL = 0
    KEEP = 1


class Observation(NamedTuple):
    captured: int  # 0 none, 1 ship, 2 ship and captain, 3 full crew
    rolls_left: int
    cargo: int  # 0 without a full crew
    point: int  # the score to beat in this round
    leaders: int  # how many hold the point
    before: int  # players who throw earlier in this round
    after: int  # players still to throw


class MatchObservation(NamedTuple):
    captured: int
    rolls_left: int
    cargo: int
    point: int
    leaders: int
    before: int
    after: int
    rounds_left: int  # after this one
    leads: tuple[int, ...]  # over each opponent, going round the table; negative when behind


AnyObservation = Observation | MatchObservation
Situation = tuple[int, ...]

FIELDS = len(Observation._fields)
TURN_FIELDS = 3
FIRST_LEAD = FIELDS + 1
SIZES = (
    *(FULL_CREW + 1, THROWS, BEST_SCORE + 1),
    *(BEST_SCORE + 1, MAX_PLAYERS + 1, MAX_PLAYERS, MAX_PLAYERS),
)


@lru_cache(maxsize=2**14)
def situation_of(contest: Contest, round_: Round) -> Situation:
    """What the next player to throw faces."""
    order, scores = round_
    before = len(scores)
    point, leaders = round_.standing
    situation = (point, leaders, before, len(order) - before - 1)
    if not isinstance(contest, Match):
        return situation
    totals = contest.running_totals(scores)
    others = totals[before + 1 :] + totals[:before]
    return (*situation, contest.rounds_left, *(totals[before] - total for total in others))


def named(fields: Sequence[int]) -> AnyObservation:
    """Name the fields of a turn and its situation."""
    if len(fields) == FIELDS:
        return tuple.__new__(Observation, fields)
    return tuple.__new__(MatchObservation, (*fields[:FIRST_LEAD], tuple(fields[FIRST_LEAD:])))


def flat(observation: AnyObservation | Sequence[int]) -> tuple[int, ...]:
    """The reverse of `named`."""
    if isinstance(observation, Observation):
        return observation
    if isinstance(observation, MatchObservation):
        return (*observation[:8], *observation.leads)
    return tuple(int(field) for field in observation)


def this_round(observation: AnyObservation) -> Observation:
    """An observation without what a match adds to it."""
    return Observation._make(observation[:FIELDS])


def observation_space(players: int = 0, rounds: int | None = None) -> MultiDiscrete:
    """One space serves every pot. A match adds fields that depend on its size."""
    if rounds is None:
        return MultiDiscrete(list(SIZES))
    return MultiDiscrete([*SIZES, rounds, *[2 * BEST_SCORE * rounds + 1] * (players - 1)])


def encode(rows: Ints, sizes: Ints) -> Ints:
    """Shift leads up to start at 0: Stable-Baselines3 cannot take a space that starts lower."""
    shifted = np.array(rows, dtype=np.int64)
    shifted[..., FIRST_LEAD:] += sizes[FIRST_LEAD:] // 2
    return shifted


def decode(array: Sequence[int] | Ints, space: MultiDiscrete) -> AnyObservation:
    """Turn an environment's array into what a policy takes."""
    row = np.array(array, dtype=np.int64)
    if row.shape != space.shape:
        raise ValueError(f"an observation of this space has shape {space.shape}, not {row.shape}")
    row[FIRST_LEAD:] -= space.nvec[FIRST_LEAD:] // 2
    return named(row.tolist())


_ARRAYS = (np.ndarray, np.bool_)
_INTEGERS = (int, np.integer)


def is_keep(action: object) -> bool:
    """Read an action: 0 or 1 as an integer, a bool or a 0-d array of either."""
    if isinstance(action, _ARRAYS):
        action = action.item() if action.ndim == 0 else action.tolist()
    if isinstance(action, _INTEGERS) and action in (0, 1):
        return bool(action)
    raise ValueError(f"the action must be 0 (ROLL) or 1 (KEEP), not {action!r}")


_MASKS = (np.array([1, 0], dtype=np.int8), np.array([1, 1], dtype=np.int8))


def action_mask(has_choice: bool) -> Ints:
    return _MASKS[has_choice].copy()
