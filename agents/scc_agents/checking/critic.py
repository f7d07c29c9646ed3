"""A learner's values beside the model, and how far apart two sets of values are."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scc_agents.checking.mdp import Process
from scc_env.arrays import Floats

EXPLORING = 0.1  # the share of random moves in the play that weighs Q values


@dataclass(frozen=True, eq=False)
class Critic:
    """Learned values. K is the number of moves for a Q, and 1 for a V."""

    process: Process
    gamma: float
    live: Floats  # (S, K)
    final: Floats  # (F,): what a learner that bootstrapped from a final observation would find
    probs: Floats | None  # (S, A) of the policy that is valued, or None for the best

    @property
    def is_q(self) -> bool:
        return bool(self.live.shape[1] > 1)

    @cached_property
    def v(self) -> Floats:
        """(S,): the learned value of each state."""
        return self.process.worth(self.live, self.probs) if self.is_q else self.live[:, 0]

    @cached_property
    def exact_q(self) -> Floats:
        return self.process.settle(self.process.rewards, self.gamma, self.probs)

    @cached_property
    def exact(self) -> Floats:
        return self.like(self.exact_q)

    @cached_property
    def span(self) -> float:
        """About how large the exact values get: the unit in which errors are judged."""
        return abs(self.mean(self.exact)) + 2 * self.spread(self.exact)

    @cached_property
    def choices(self) -> Floats | None:
        """(S, A): the learner's policy, if it has one."""
        return self.process.greedy(self.live) if self.probs is None and self.is_q else self.probs

    @cached_property
    def play(self) -> Floats:
        """(S, A): the moves that the learner is taken to have trained on."""
        process, exploring = self.process, EXPLORING * self.is_q
        probs = process.greedy(self.exact_q) if self.choices is None else self.choices
        return (1 - exploring) * probs + exploring * process.uniform

    @cached_property
    def weights(self) -> Floats:
        """(S, K), adding up to 1: nobody learns the value of what they seldom meet."""
        visits = self.process.visits(self.play)[:, None]
        return np.asarray(visits / visits.sum() * (self.play if self.is_q else 1))

    def like(self, q: Floats) -> Floats:
        """(S, K): action values in the form that the learner holds."""
        return q if self.is_q else self.process.worth(q, self.probs)[:, None]

    def like_play(self, term: Floats) -> Floats:
        """(S, K): any figure by state and move, for a V averaged over the moves that are played."""
        return term if self.is_q else self.process.worth(term, self.play)[:, None]

    def solution(
        self, rewards: Floats, discount: Floats | float, gate: Floats | float = 1.0
    ) -> Floats:
        """(S, K): where this learner would settle under another update rule."""
        return self.like(self.process.settle(rewards, discount, self.probs, gate))

    def mean(self, values: Floats) -> float:
        return float((self.weights * values).sum())

    def size(self, values: Floats) -> float:
        """The root mean square."""
        return float(np.sqrt(self.mean(values**2)))

    def spread(self, values: Floats) -> float:
        return self.size(values - self.mean(values))

    def distance(self, values: Floats) -> float:
        return self.size(self.live - values)

    @cached_property
    def slope(self) -> float:
        """Of the learned values against the exact ones."""
        centred = self.exact - self.mean(self.exact)
        return self.mean(self.live * centred) / self.mean(centred**2)
