"""Bellman backups on a table's sparse MDP, with states in the order of `env.P`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_array

from scc_agents.solving.ordering import first_best
from scc_env.arrays import Bools, Floats
from scc_env.exact.model import ExactModel, scattered
from scc_env.exact.reachable import closes
from scc_env.exact.single_steps import Stepper
from scc_env.observations.index import Index
from scc_env.table import Table

MAX_TRANSITIONS = 3_000_000
TOLERANCE = 1e-10


@dataclass(frozen=True, eq=False)
class SparseMDP:
    """An MDP of S live states, F final states and A actions. A row is `state * A + action`."""

    start: Floats  # (S,)
    legal: Bools  # (S, A). Any other action is played as ROLL.
    to_live: csr_array  # (S * A, S): the steps that do not terminate
    to_final: csr_array  # (S * A, F): the steps that terminate
    rewards: Floats  # (S, A), expected
    final_rewards: Floats  # (S, A): the part of `rewards` that terminating steps pay
    truncation: float  # the probability that a step which does not terminate is truncated

    @cached_property
    def terminates(self) -> Floats:
        """(S, A): the probability that the step terminates."""
        return self.expected_final(np.ones(self.to_final.shape[1]))

    @cached_property
    def uniform(self) -> Floats:
        """(S, A): the policy that picks a legal action at random."""
        return np.asarray(self.legal / self.legal.sum(axis=1, keepdims=True))

    def discount(self, gamma: float, bootstraps: bool) -> float:
        """The effective discount: truncation lowers it for a learner that does not bootstrap."""
        return gamma if bootstraps else gamma * (1 - self.truncation)

    def expected_next(self, v: Floats) -> Floats:
        """(..., S, A): E[(1 - terminated) v(s')], for any number of `v`, (..., S)."""
        return np.reshape((self.to_live @ v.T).T, (*v.shape, -1))

    def expected_final(self, v: Floats) -> Floats:
        """(S, A): E[terminated v(s')], for `v` of the final states."""
        return np.reshape(self.to_final @ v, self.rewards.shape)

    def greedy(self, q: Floats) -> Floats:
        """(S, A): the policy that takes the best legal action."""
        best = first_best(np.where(self.legal, q, -np.inf))
        return np.asarray(np.eye(q.shape[1])[best])

    def solve(self, rewards: Floats, gamma: float, v_of: Callable[[Floats], Floats]) -> Floats:
        """(S, A): the Q for which Q = rewards + gamma E[(1 - terminated) v_of(Q)(s')]."""
        q = rewards
        while True:  # every episode terminates, so this converges
            q, last = rewards + gamma * self.expected_next(v_of(q)), q
            if not np.abs(q - last).max() > TOLERANCE * np.abs(q).max():
                return q

    def visits(self, probs: Floats) -> Floats:
        """(S,): how often a policy acts in each state in an episode, which may be truncated."""
        total = here = self.start
        while here.sum() > TOLERANCE:
            here = (1 - self.truncation) * (self._arrivals @ (here[:, None] * probs).ravel())
            total = total + here
        return total

    @cached_property
    def _arrivals(self) -> csr_array:
        return self.to_live.T.tocsr()


_MDPS: WeakKeyDictionary[ExactModel, SparseMDP] = WeakKeyDictionary()


def mdp_of(table: Table) -> SparseMDP:
    """The table's MDP, with its live states and its final states each in the index's order."""
    if (model := table.exact_model) not in _MDPS:
        _MDPS[model] = _in_index_order(table)
    return _MDPS[model]


def _in_index_order(table: Table) -> SparseMDP:
    model, index = table.exact_model, table.index
    stepper, states = Stepper(model), model.states.numbers(index.rows[index.live])
    steps = stepper.matrices(
        states,
        MAX_TRANSITIONS,
        f"checkup solves tables of up to {MAX_TRANSITIONS:,} transitions, and this has "
        "more: use ShipCaptainCrewCheckup-v0, or compare your critic with values()",
    )
    # Two closes can be one final observation, since sitting out can look just like a bust.
    finals = Index(index.layout, index.rows[~index.live])
    final = finals.find(closes(model.states))[:, None]
    return SparseMDP(
        start=(model.start @ stepper.first_states)[states],
        legal=model.states.legal()[states],
        to_live=steps.to_live[:, states],
        to_final=steps.to_final @ scattered(1.0 * (final >= 0), final, len(finals)),
        rewards=steps.rewards.reshape(len(states), -1),
        final_rewards=steps.final_rewards.reshape(len(states), -1),
        truncation=table.variant.truncation,
    )
