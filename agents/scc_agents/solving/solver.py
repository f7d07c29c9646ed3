"""The best policy at a table, by policy iteration on its exact model."""

from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from scc_env.arrays import Floats
from scc_env.exact import Model, model_of
from scc_env.exact.turn import CREWED, HAND_SCORE, HANDS, turn_odds
from scc_env.game.rules import SCORES
from scc_env.observation import TURN_FIELDS, AnyObservation, flat
from scc_env.policy import ROLLS_LEFT, Tabulated
from scc_env.unwrap import table_of

EQUAL = 1e-13  # values that differ by less are the same but for rounding


class Chain:
    """The Markov chain from opening to opening that a keep array makes of a model."""

    def __init__(self, model: Model, keep: Floats) -> None:
        self.model = model
        self.odds = turn_odds(model.roll, keep)
        size, openings = self.odds.scores.size, model.openings.shape[0]
        turns = sparse.csr_array(
            (self.odds.scores.ravel(), np.arange(size), np.arange(0, size + 1, len(SCORES)))
        )
        rounds = model.openings @ turns @ model.endings
        self.payouts = rounds[:, openings:]  # the chance of each, in the round that opens here
        self._replays = splu(sparse.csc_array(sparse.eye_array(openings) - rounds[:, :openings]))
        self.values: Floats = self._replays.solve(self.payouts @ model.payouts)

    @property
    def value(self) -> float:
        return float(self.model.start @ self.values)

    def visits(self, start: Floats) -> Floats:
        """How often each opening is reached in an episode, replays included."""
        visits: Floats = self._replays.solve(start, trans="T")
        return visits


class ActionValues(NamedTuple):
    roll: Floats  # by situation, rolls left and hand
    stop: Floats  # of ending the turn, by situation and hand

    @property
    def keep_gain(self) -> Floats:
        """What KEEP is worth over ROLL, shaped like a keep array."""
        gain = self.stop[:, None, CREWED] - self.roll[:, :, CREWED]
        return np.where(np.abs(gain) < EQUAL, 0.0, gain)


def _action_values(model: Model, opening_values: Floats) -> ActionValues:
    """Work backwards through one turn, given the value of whatever round may follow it."""
    by_score = model.endings @ np.concatenate([opening_values, model.payouts])
    stop = by_score.reshape(-1, len(SCORES))[:, HAND_SCORE]
    roll = np.empty((len(stop), len(ROLLS_LEFT), len(HANDS)))
    best = stop
    for throw in reversed(range(len(ROLLS_LEFT))):
        best = roll[:, throw] = best @ model.roll.T
        best[:, CREWED] = np.maximum(best[:, CREWED], stop[:, CREWED])
    return ActionValues(roll, stop)


@dataclass(frozen=True, eq=False)
class Solution:
    value: float  # of an episode, played as well as it can be
    policy: Tabulated  # KEEPs where both moves are worth the same
    seat_values: dict[int, float]
    action_values: ActionValues = field(repr=False)

    def q(self, observation: AnyObservation) -> tuple[float, float]:
        """The values of (ROLL, KEEP), with best play after. Without a crew they are the same."""
        self.policy(observation)  # raises outside this table
        fields = flat(observation)
        captured, rolls_left, cargo = fields[:TURN_FIELDS]
        row, hand = self.policy.row(fields[TURN_FIELDS:]), HANDS.index((captured, cargo))
        roll = float(self.action_values.roll[row, ROLLS_LEFT.index(rolls_left), hand])
        return roll, float(self.action_values.stop[row, hand]) if cargo else roll


_SOLUTIONS: WeakKeyDictionary[Model, Solution] = WeakKeyDictionary()


def solve(env: object) -> Solution:
    """The best that can be done in this environment. Raises `NoExactModel` if there is none."""
    model = model_of(table_of(env))
    if model not in _SOLUTIONS:
        _SOLUTIONS[model] = _policy_iteration(model)
    return _SOLUTIONS[model]


def _policy_iteration(model: Model) -> Solution:
    values: Floats = np.zeros(model.openings.shape[0])
    tried: set[bytes] = set()
    while True:
        action_values = _action_values(model, values)
        keeps = action_values.keep_gain >= 0
        keep = keeps.astype(np.float64)
        # Each policy is at least as good as the last, so one that comes back is the best.
        if (key := np.packbits(keeps).tobytes()) in tried:
            break
        tried.add(key)
        values = Chain(model, keep).values
    return Solution(
        value=float(model.start @ values),
        policy=Tabulated("optimal", model.situations, keep),
        seat_values={seat: float(values[opening]) for seat, opening in model.starts.items()},
        action_values=action_values,
    )
