"""Diagnosing a policy from its regret."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scc_agents.checking.bellman import SparseMDP
from scc_env.arrays import Floats

# The first three are shares of random play's regret.
LEARNED = 0.5  # A policy with no more regret than this is sound.
UNIMPROVED = 0.9  # One with more is stuck, unless it is heading the right way.
UNMOVED = 0.9995  # One with more is stuck, whichever way it is heading.
ALIGNED = 0.65  # A policy is heading the right way from this `_alignment`. A right one's is 0.9.
REVERSED = 0.5  # A policy is reversed from this share of the way from random play to the worst.


@dataclass(frozen=True, eq=False)
class Actor:
    """A policy, and the discount of the objective that it is judged by."""

    mdp: SparseMDP
    gamma: float
    probs: Floats  # (S, A)

    @cached_property
    def regret(self) -> float:
        """What it loses in an episode against the best policy."""
        return max(self._best - self._value(self.probs), 0.0)

    @cached_property
    def random_regret(self) -> float:
        return self._best - self._value(self.mdp.uniform)

    @property
    def has_learned(self) -> bool:
        return self.regret <= LEARNED * self.random_regret

    @property
    def is_stuck(self) -> bool:
        """Whether it is hardly better than random play, and is not heading the right way."""
        lost = self.regret / self.random_regret
        return lost >= UNMOVED or (lost >= UNIMPROVED and self._alignment() < ALIGNED)

    @property
    def is_reversed(self) -> bool:
        """Whether it is nearer to the worst policy than to random play."""
        worst_regret = self._best + self._optimum(-self.mdp.rewards)
        return self.regret - self.random_regret > REVERSED * (worst_regret - self.random_regret)

    @cached_property
    def _best(self) -> float:
        return self._optimum(self.mdp.rewards)

    def _optimum(self, rewards: Floats) -> float:
        q = self.mdp.solve(rewards, self.gamma, lambda q: q.max(axis=1))
        return float(self.mdp.start @ q.max(axis=1))

    def _q(self, probs: Floats) -> Floats:
        return self.mdp.solve(self.mdp.rewards, self.gamma, lambda q: (probs * q).sum(axis=1))

    def _value(self, probs: Floats) -> float:
        return float(self.mdp.start @ (probs * self._q(probs)).sum(axis=1))

    def _alignment(self) -> float:
        """The cosine between how the policy differs from random play, and the advantages.

        It is high as soon as a right policy has moved at all, long before its regret shows it.
        """
        mdp, q = self.mdp, self._q(self.probs)
        roots = np.sqrt(mdp.visits(self.probs))[:, None]
        moved = roots * (self.probs - mdp.uniform)
        advantages = roots * mdp.legal * (q - (mdp.uniform * q).sum(axis=1, keepdims=True))
        norms = np.linalg.norm(moved) * np.linalg.norm(advantages)
        return float((moved * advantages).sum() / norms)
