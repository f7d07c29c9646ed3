"""A view of the envs in which each step is a decision, and forced throws are played automatically.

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
from scc_training.learners.packing import pack


class Decisions(NamedTuple):
    """The envs that wait for an action."""

    env_ids: Ints
    observations: Ints  # packed
    masks: Ints  # (decisions, actions)


class TransitionBatch(NamedTuple):
    """Decisions whose outcome is known. The TD target is `reward + discount * V(next)`."""

    env_ids: Ints
    observations: Ints  # packed
    actions: Ints
    rewards: Floats
    discounts: Floats
    next_observations: Ints  # packed; meaningless where the discount is 0


def concatenate(batches: Sequence[TransitionBatch]) -> TransitionBatch:
    return TransitionBatch(*map(np.concatenate, zip(*batches, strict=True)))


class DecisionEnv:
    """`pending` holds the decisions that are due, and `step` takes an action for each of them."""

    def __init__(self, envs: EnvGroup, gamma: float, seed: int) -> None:
        self._envs = envs
        self._gamma = gamma
        observations, masks = envs.reset(seed)
        # For each env: its latest decision, and the reward and the discount since then.
        self._open = np.zeros(envs.num_envs, dtype=bool)
        self._observations = pack(observations, envs.observation_space).copy()
        self._actions = np.zeros(envs.num_envs, dtype=np.int64)
        self._rewards = np.zeros(envs.num_envs, dtype=np.float32)
        self._discounts = np.zeros(envs.num_envs, dtype=np.float32)
        self._ask(observations, masks, _has_choice(masks))

    def step(self, actions: Ints) -> TransitionBatch:
        """Step every env once, and return the transitions that this completes."""
        env_ids = self.pending.env_ids
        all_actions = np.zeros(self._envs.num_envs, dtype=np.int64)  # ROLL is always legal
        all_actions[env_ids] = self._actions[env_ids] = actions
        next_observations, masks, rewards, dones = self._envs.step(all_actions)
        self._rewards += self._discounts * rewards.astype(np.float32)
        self._discounts *= ~dones * np.float32(self._gamma)

        has_choice = _has_choice(masks)
        closed = (self._open & (has_choice | dones)).nonzero()[0]
        self._open &= ~dones
        so_far = self._observations, self._actions, self._rewards, self._discounts
        known = [each.take(closed, axis=0) for each in so_far]
        self._ask(next_observations, masks, has_choice)
        return TransitionBatch._make([closed, *known, self._observations.take(closed, axis=0)])

    def _ask(self, observations: Ints, masks: Ints, has_choice: Bools) -> None:
        """Open a transition in each env that has a choice."""
        env_ids = has_choice.nonzero()[0]
        packed = pack(observations.take(env_ids, axis=0), self._envs.observation_space)
        self.pending = Decisions(env_ids, packed, masks.take(env_ids, axis=0))
        self._open |= has_choice
        self._observations[env_ids] = packed
        self._rewards[env_ids] = 0
        self._discounts[env_ids] = 1


def _has_choice(masks: Ints) -> Bools:
    # Column by column: NumPy is slow to sum along a short axis.
    return np.asarray(reduce(np.add, masks.T) > 1)
