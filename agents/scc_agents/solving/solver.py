"""The best policy at a table, by policy iteration on its exact model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from scc_agents.io.display import html_table
from scc_agents.solving.chain import Chain, action_values
from scc_agents.solving.ordering import exceeds, sorted_best_first
from scc_env.arrays import Floats
from scc_env.checks import real_number
from scc_env.exact.model import ExactModel
from scc_env.game.rules import Move
from scc_env.policies.tabulated import Tabulated
from scc_env.policies.unwrapping import AnyEnv, table_of


@dataclass(frozen=True, eq=False)
class Solution:
    """The best response to a table's opponents."""

    value: float  # of an episode, played as well as it can be
    policy: Tabulated  # among moves of equal value it KEEPs, or else ROLLs
    seat_values: dict[int, float]
    action_values: Floats = field(repr=False)  # (states, moves)

    def _repr_html_(self) -> str:
        rows = [{"seat": seat, "value": value} for seat, value in self.seat_values.items()]
        return html_table(rows, f"The optimal value is {self.value:.6f}")

    def q(self, observation: Any) -> Any:
        """The value of each move, with best play after. One that is not legal is a ROLL.

        Give one observation, named or as the env's array, for a tuple. Give a batch for an array.
        """
        rows = self.policy.states.layout.rows(observation)
        values = self.action_values[self.policy.numbers(rows.reshape(-1, rows.shape[-1]))]
        return tuple(values[0].tolist()) if rows.ndim == 1 else values.reshape(*rows.shape[:-1], -1)

    @cached_property
    def losses(self) -> Floats:
        """(states, moves): what each move gives up against the best."""
        return _losses(self.action_values)


def _losses(values: Floats) -> Floats:
    """Return how far each move's value is below the best in its row, or 0 if they are tied."""
    best = reduce(np.maximum, values.T)[:, None]
    return np.asarray((best - values) * exceeds(best, values))


def ranked_moves(values: Mapping[Move, float]) -> list[Move]:
    """Return the moves, best first. A tie goes to KEEP and then to ROLL, as in `solve`."""
    preferred = sorted(values, key=lambda move: (move != Move.KEEP, move))
    return sorted_best_first(preferred, values.__getitem__)


_SOLUTIONS: WeakKeyDictionary[ExactModel, dict[float, Solution]] = WeakKeyDictionary()


def solve(env: AnyEnv, gamma: float = 1.0) -> Solution:
    """The best that can be done in this environment. Raises `NoExactModel` if there is none.

    `gamma` discounts every step, forced throws included.
    """
    gamma, model = real_number("gamma", gamma, 0, 1), table_of(env).exact_model
    known = _SOLUTIONS.setdefault(model, {})
    if gamma not in known:
        known[gamma] = _policy_iteration(model, gamma)
    return known[gamma]


def _policy_iteration(model: ExactModel, gamma: float) -> Solution:
    values: Floats = np.zeros(model.nodes)
    legal, tried = model.states.legal(), set()
    while True:
        by_move = action_values(model, values, gamma)
        best = (_losses(by_move) == 0) & legal
        moves = np.where(best[:, Move.KEEP], Move.KEEP, best.argmax(axis=1)).astype(np.int8)
        probs = np.eye(legal.shape[1])[moves]
        # Each policy is at least as good as the last, so one that comes back is the best.
        if moves.tobytes() in tried:
            break
        tried.add(moves.tobytes())
        values = Chain(model, probs, gamma).values
    return Solution(
        value=float(model.start @ values),
        policy=Tabulated("optimal", model.states, probs),
        seat_values={seat: float(values[opening]) for seat, opening in model.starts.items()},
        action_values=by_move,
    )
