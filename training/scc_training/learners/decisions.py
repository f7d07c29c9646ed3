"""The envs as a learner meets them: one decision after another, with forced throws played for it.

About three steps in four have one legal action, and nothing to teach a policy. Every env still
takes every step, but the learner is asked only where the action mask allows more. The steps from
one decision to the next make one transition, as in a semi-Markov decision process:

    decision --r0--> forced --r1--> forced --r2--> next decision
    reward = r0 + gamma * r1 + gamma**2 * r2        discount = gamma**3, or 0 if the episode ended

So the values that are learnt are those of the env, whatever gamma is.
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from scc_env.arrays import Bools, Floats, Ints
from scc_training.learners.env_group import EnvGroup


class Decisions(NamedTuple):
    """The envs that wait for an action."""

    env_ids: Ints
    observations: Ints  # (decisions, fields)
    masks: Ints  # (decisions, actions)


class TransitionBatch(NamedTuple):
    """Decisions whose outcome is known. The TD target is `reward + discount * V(next)`."""

    env_ids: Ints
    observations: Ints  # (transitions, fields)
    actions: Ints
    rewards: Floats
    discounts: Floats
    next_observations: Ints  # (transitions, fields); meaningless where the discount is 0


def concatenate(batches: Sequence[TransitionBatch]) -> TransitionBatch:
    return TransitionBatch(*map(np.concatenate, zip(*batches, strict=True)))


class DecisionEnv:
    """Read `pending`, and `step` with an action for each of its rows."""

    def __init__(self, envs: EnvGroup, gamma: float, seed: int) -> None:
        self._envs = envs
        self._gamma = gamma
        observations, masks = envs.reset(seed)
        self._ask(observations, masks, _has_choice(masks))
        # By env: its last decision, and what has come of that so far.
        self._open = np.zeros(envs.num_envs, dtype=bool)
        self._observations = np.zeros_like(observations)
        self._actions = np.zeros(envs.num_envs, dtype=np.int64)
        self._rewards = np.zeros(envs.num_envs)
        self._discounts = np.zeros(envs.num_envs)

    def step(self, actions: Ints) -> TransitionBatch:
        """Step every env once, and return the transitions that this completes."""
        env_ids = self.pending.env_ids
        self._open[env_ids] = True
        self._observations[env_ids] = self.pending.observations
        self._actions[env_ids] = actions
        self._rewards[env_ids] = 0
        self._discounts[env_ids] = 1

        all_actions = np.zeros(self._envs.num_envs, dtype=np.int64)  # ROLL is always legal
        all_actions[env_ids] = actions
        observations, masks, rewards, dones = self._envs.step(all_actions)
        self._rewards += self._discounts * rewards
        self._discounts *= self._gamma * ~dones

        has_choice = _has_choice(masks)
        self._ask(observations, masks, has_choice)
        closed = (self._open & (has_choice | dones)).nonzero()[0]
        self._open[closed] = False
        known = (self._observations, self._actions, self._rewards, self._discounts, observations)
        return TransitionBatch._make([closed, *(each.take(closed, axis=0) for each in known)])

    def _ask(self, observations: Ints, masks: Ints, has_choice: Bools) -> None:
        ids = has_choice.nonzero()[0]
        self.pending = Decisions(ids, observations.take(ids, axis=0), masks.take(ids, axis=0))


def _has_choice(masks: Ints) -> Bools:
    # Column by column: NumPy is slow to sum along a short axis.
    return np.asarray(reduce(np.add, masks.T) > 1)
