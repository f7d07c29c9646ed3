"""The transitions of `env.P` as sparse matrices, for the many Bellman backups of a check-up."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_array

from scc_env.arrays import Bools, Floats
from scc_env.checks import InputError
from scc_env.exact.model import ExactModel
from scc_env.exact.single_steps import Transitions
from scc_env.exact.toy_text import Dynamics
from scc_env.table import Table

MAX_TRANSITIONS = 3_000_000
BLOCK = 1000  # states whose transitions are listed at once
TOLERANCE = 1e-10


@dataclass(frozen=True, eq=False)
class SparseMDP:
    """S live states, F final ones and A actions. A sparse matrix's row is `state * A + action`."""

    start: Floats  # (S,)
    legal: Bools  # (S, A). Any other action is played as ROLL.
    to_live: csr_array  # (S * A, S): the steps that do not terminate
    to_final: csr_array  # (S * A, F): those that do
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
        """To a learner whose returns stop at a truncation, that is one more discount."""
        return gamma if bootstraps else gamma * (1 - self.truncation)

    def expected_next(self, v: Floats) -> Floats:
        """(..., S, A): E[(1 - terminated) v(s')], for any number of `v`, (..., S)."""
        return np.reshape((self.to_live @ v.T).T, (*v.shape, -1))

    def expected_final(self, v: Floats) -> Floats:
        """(S, A): E[terminated v(s')], for `v` of the final states."""
        return np.reshape(self.to_final @ v, self.rewards.shape)

    def greedy(self, q: Floats) -> Floats:
        """(S, A): the policy that takes the best legal action."""
        best = np.where(self.legal, q, -np.inf).argmax(axis=1)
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
    """Its live states, and its final ones, are each in the order of the table's index."""
    if (model := table.exact_model) not in _MDPS:
        _MDPS[model] = _gathered(table)
    return _MDPS[model]


def _gathered(table: Table) -> SparseMDP:
    dynamics, moves = Dynamics(table.exact_model, table.index), table.layout.moves
    live = dynamics.index.live
    blocks: list[Transitions] = []
    for block in np.array_split(np.flatnonzero(live), 1 + len(live) // BLOCK):
        blocks.append(dynamics.steps(block))
        if sum(len(each.state) for each in blocks) > MAX_TRANSITIONS:
            raise InputError(
                f"checkup solves tables of up to {MAX_TRANSITIONS:,} transitions, and this has "
                "more: use ShipCaptainCrewCheckup-v0, or compare your critic with values()"
            )
    steps = Transitions(*map(np.concatenate, zip(*blocks, strict=True)))
    place = np.where(live, live.cumsum(), (~live).cumsum()) - 1  # among its own kind
    pair, pairs = place[steps.state] * moves + steps.move, np.count_nonzero(live) * moves

    def leading(which: Bools, to: Bools) -> csr_array:
        where = pair[which], place[steps.next[which]]
        return csr_array((steps.prob[which], where), shape=(pairs, np.count_nonzero(to)))

    def expected(rewards: Floats) -> Floats:
        return np.bincount(pair, steps.prob * rewards, pairs).reshape(-1, moves).astype(float)

    states = table.exact_model.states
    return SparseMDP(
        start=dynamics.start()[live],
        legal=states.legal()[states.numbers(dynamics.index.rows[live])],
        to_live=leading(~steps.terminated, live),
        to_final=leading(steps.terminated, ~live),
        rewards=expected(steps.reward),
        final_rewards=expected(steps.reward * steps.terminated),
        truncation=table.variant.truncation,
    )
