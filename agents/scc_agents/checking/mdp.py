"""A table as a Markov decision process, and the values that an update rule settles at."""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_array

from scc_env.arrays import Bools, Floats
from scc_env.checks import InputError
from scc_env.exact.model import ExactModel
from scc_env.exact.toy_text import Dynamics
from scc_env.exact.transitions import Transitions
from scc_env.table import Table

MAX_TRANSITIONS = 3_000_000
BLOCK = 1000  # states whose steps are listed at once
SETTLED = 1e-10


@dataclass(frozen=True, eq=False)
class Process:
    """S live states, F final ones and A moves. A sparse matrix's row is `state * A + move`."""

    start: Floats  # (S,)
    legal: Bools  # (S, A). Any other move is played as ROLL.
    onward: csr_array  # (S * A, S): where a step that does not end the episode leads
    finals: csr_array  # (S * A, F): where one that ends it does
    rewards: Floats  # (S, A), expected
    final_rewards: Floats  # (S, A): the part of `rewards` that is paid as the episode ends
    truncation: float  # the chance that a step which does not end the episode cuts it short

    @cached_property
    def ends(self) -> Floats:
        """(S, A): the chance that the step ends the episode."""
        return self.ending(np.ones(self.finals.shape[1]))

    def ahead(self, v: Floats) -> Floats:
        """(S, A): the mean of `v` (S,) after a step, with 0 for an ending."""
        return np.reshape(self.onward @ v, self.rewards.shape)

    def ending(self, v: Floats) -> Floats:
        """(S, A): the mean of `v` (F,) after a step, with 0 for anything but an ending."""
        return np.reshape(self.finals @ v, self.rewards.shape)

    def worth(self, q: Floats, probs: Floats | None) -> Floats:
        """(S,): each state's value under these chances of each move, or under its best move."""
        if probs is None:
            return np.asarray(np.where(self.legal, q, -np.inf).max(axis=1))
        return np.asarray((q * probs).sum(axis=1))

    def greedy(self, q: Floats) -> Floats:
        """(S, A): chances that always take the best move on offer."""
        best = np.where(self.legal, q, -np.inf).argmax(axis=1)
        return np.asarray(np.eye(q.shape[1])[best])

    @cached_property
    def uniform(self) -> Floats:
        """(S, A): chances that pick at random among the moves on offer."""
        return np.asarray(self.legal / self.legal.sum(axis=1, keepdims=True))

    def settle(
        self,
        rewards: Floats,
        discount: Floats | float,
        probs: Floats | None,
        gate: Floats | float = 1.0,
    ) -> Floats:
        """(S, A): the solution of `q = rewards + discount * ahead(gate * worth(q))`."""
        q = rewards
        while True:  # every episode ends, so this does too
            q, last = rewards + discount * self.ahead(gate * self.worth(q, probs)), q
            if np.abs(q - last).max() <= SETTLED * np.abs(q).max():
                return q

    def visits(self, probs: Floats) -> Floats:
        """(S,): how often each state is met in an episode, which may be cut short."""
        total = here = self.start
        while here.sum() > SETTLED:
            here = (1 - self.truncation) * ((here[:, None] * probs).ravel() @ self.onward)
            total = total + here
        return total


_PROCESSES: WeakKeyDictionary[ExactModel, Process] = WeakKeyDictionary()


def process_of(table: Table) -> Process:
    """Its states are the index's observations: the live ones in order, and the final ones."""
    if (model := table.exact_model) not in _PROCESSES:
        _PROCESSES[model] = _written_out(table)
    return _PROCESSES[model]


def _written_out(table: Table) -> Process:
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
    return Process(
        start=dynamics.start()[live],
        legal=states.legal()[states.numbers(dynamics.index.rows[live])],
        onward=leading(~steps.terminated, live),
        finals=leading(steps.terminated, ~live),
        rewards=expected(steps.reward),
        final_rewards=expected(steps.reward * steps.terminated),
        truncation=table.variant.truncation,
    )
