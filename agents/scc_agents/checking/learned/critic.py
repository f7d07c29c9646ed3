"""A learner's values beside the exact ones, and how far apart two sets of values are."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
from scipy.special import entr

from scc_agents.checking.bellman import SparseMDP
from scc_agents.solving.ordering import first_best
from scc_env.arrays import Floats, Ints
from scc_env.game.rules import Move

EPSILON = 0.1  # A Q's errors are weighted by the visits of play that explores this often.
MOST_OPTIMISTIC = 100.0  # A larger value in a table has diverged, and was not its first value.


@dataclass(frozen=True, eq=False)
class Critic:
    """Learned values, and what they are meant to be. K is A for a Q, and 1 for a V.

    The methods take any number of leading axes, and so compare many candidates at once.
    """

    mdp: SparseMDP
    gamma: float
    live: Floats  # (S, K)
    final: Floats  # (F,): what a learner that bootstrapped from a final observation would find
    probs: Floats | None  # (S, A): the policy that is evaluated, or None for the best
    temperature: float = 0.0  # the weight of the entropy in soft values
    masks: bool = False  # whether that entropy is over the legal actions alone
    bootstraps: bool = True  # if not, its returns stop at a truncation
    choices_only: bool = False  # whether forced throws are left out of all comparisons
    reward_scale: float = 1.0  # what the learner's own values have been divided by

    def unscaled(self, scale: float) -> "Critic":
        """In the env's units, if the learner multiplied its rewards by `scale`."""
        live, final, temperature = self.live / scale, self.final / scale, self.temperature / scale
        return replace(self, live=live, final=final, temperature=temperature, reward_scale=scale)

    @property
    def is_q(self) -> bool:
        return bool(self.live.shape[1] > 1)

    def v_of(self, q: Floats) -> Floats:
        """(S,): Σ π Q, or with no policy max Q, and the entropy bonus if the values are soft."""
        if self.probs is not None:
            return np.asarray(np.einsum("...sa,sa->...s", q, self.probs) + self._entropy_bonus)
        # An illegal action has the value of ROLL, so it matters only to a soft maximum.
        if not self.temperature:
            return np.asarray(reduce(np.maximum, np.moveaxis(q, -1, 0)))
        logits = np.where(self.mdp.legal | (not self.masks), q / self.temperature, -np.inf)
        return np.asarray(self.temperature * np.logaddexp.reduce(logits, axis=-1))

    @cached_property
    def _entropy_bonus(self) -> Floats:
        assert self.probs is not None
        # An actor with no mask shares the probability of ROLL with the illegal actions.
        rolls = 1 + (not self.masks) * (~self.mdp.legal).sum(axis=1)
        entropy = entr(self.probs).sum(axis=1) + self.probs[:, Move.ROLL] * np.log(rolls)
        return np.asarray(self.temperature * entropy)

    @cached_property
    def v(self) -> Floats:
        """(S,): the learned value of each state."""
        return self.v_of(self.live) if self.is_q else self.live[:, 0]

    @cached_property
    def twins(self) -> Ints | None:
        """(F,): the live state that each final one shares its value with, if all of them do.

        As features, a final observation looks like a last throw.
        """
        if not self.mdp.truncation:  # which spares the large tables
            return None
        gaps = np.abs(self.final[:, None] - self.live.max(axis=1))
        return first_best(-gaps) if gaps.min(axis=1).max() < 1e-5 * np.ptp(self.final) else None

    @cached_property
    def first_values(self) -> tuple[float, ...]:
        """What the learner may have begun with. A network begins near 0.

        A table's final observations still hold its first values, which are all alike or random.
        If they were set to 0, its least visited entries are the best sign.
        """
        final = self.final - self.final.mean()
        is_smooth = final[1:] @ final[:-1] > final @ final / 2 + 1e-12
        if is_smooth or self.twins is not None:  # as only a network's are
            return (0.0,)
        extremes = () if self.final.any() else (self.live.min(), self.live.max())
        most = MOST_OPTIMISTIC / self.reward_scale
        return (0.0, self.final.mean(), *np.clip(extremes, -most, most))

    @property
    def discount(self) -> float:
        return self.mdp.discount(self.gamma, self.bootstraps)

    @cached_property
    def exact_q(self) -> Floats:
        return self.mdp.solve(self.mdp.rewards, self.discount, self.v_of)

    @cached_property
    def exact(self) -> Floats:
        return self.as_learned(self.exact_q)

    @cached_property
    def span(self) -> float:
        """About how large the exact values get: the unit in which errors are judged."""
        return float(abs(self.mean(self.exact)) + 2 * self.std(self.exact))

    @cached_property
    def policy(self) -> Floats | None:
        """(S, A): the learner's policy, if it has one."""
        return self.mdp.greedy(self.live) if self.probs is None and self.is_q else self.probs

    @cached_property
    def behaviour(self) -> Floats:
        """(S, A): the policy that the learner is taken to have trained on."""
        epsilon = EPSILON * self.is_q
        probs = self.mdp.greedy(self.exact_q) if self.policy is None else self.policy
        return (1 - epsilon) * probs + epsilon * self.mdp.uniform

    @cached_property
    def weights(self) -> Floats:
        """(S, K), adding up to 1: nobody learns the value of what they seldom meet."""
        visits = self.mdp.visits(self.behaviour)[:, None]
        if self.choices_only:
            visits = visits * (self.mdp.legal.sum(axis=1, keepdims=True) > 1)
        return np.asarray(visits / visits.sum() * (self.behaviour if self.is_q else 1))

    def as_learned(self, q: Floats) -> Floats:
        """(S, K): action values in the form that the learner holds."""
        return q if self.is_q else self.v_of(q)[..., None]

    def as_sampled(self, term: Floats) -> Floats:
        """(S, K): any figure by state and action, for a V averaged over the actions taken."""
        return term if self.is_q else (term * self.behaviour).sum(axis=-1, keepdims=True)

    def backup(self, values: Floats) -> Floats:
        """(S, K): a right learner's expected targets, if it bootstraps from these values."""
        v = self.v_of(values) if self.is_q else values[..., 0]
        return self.as_learned(self.mdp.rewards + self.discount * self.mdp.expected_next(v))

    def fixed_point(self, rewards: Floats, gamma: float) -> Floats:
        """(S, K): where this learner would converge with these rewards and this discount."""
        return self.as_learned(self.mdp.solve(rewards, gamma, self.v_of))

    def mean(self, values: Floats) -> Any:
        return np.einsum("...sk,sk->...", values, self.weights)

    def rms(self, values: Floats) -> Any:
        return np.sqrt(self.mean(values**2))

    def std(self, values: Floats) -> Any:
        return self.rms(values - self.mean(values)[..., None, None])

    def distance(self, values: Floats) -> Any:
        return self.rms(self.live - values)

    def misfit(self, values: Floats) -> Any:
        """As `distance`, but a common offset counts half: a network's level wanders the most."""
        return np.hypot(self.std(self.live - values), self.mean(self.live - values) / 2)

    @cached_property
    def error(self) -> float:
        return float(self.distance(self.exact))

    @cached_property
    def slope(self) -> float:
        """Of the learned values against the exact ones."""
        centred = self.exact - self.mean(self.exact)
        return float(self.mean(self.live * centred) / self.mean(centred**2))
