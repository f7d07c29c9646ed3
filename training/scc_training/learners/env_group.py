"""Vector envs, one for each table size of a run, stepped as one."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode

from scc_env.arrays import Bools, Floats, Ints
from scc_env.table import Table
from scc_env.vector import derive_seeds, vector_env


class StepBatch(NamedTuple):
    observations: Ints  # (envs, fields), of the next episode where one has ended
    masks: Ints  # (envs, actions)
    rewards: Floats
    dones: Bools


class EnvGroup:
    """Its vector envs must reset in the same step, never truncate, and observe fields."""

    def __init__(self, members: Sequence[Any]) -> None:
        edges = [0, *accumulate(env.num_envs for env in members)]
        self.num_envs: int = edges[-1]
        self.observation_space = members[0].single_observation_space
        self.n_actions = int(members[0].single_action_space.n)
        self._members = members
        self._slices = [slice(*ends) for ends in pairwise(edges)]

    @classmethod
    def at(cls, tables: Sequence[Table], num_envs: int) -> "EnvGroup":
        """Make `num_envs` envs in all, shared evenly among the tables."""
        counts = np.diff(np.linspace(0, num_envs, len(tables) + 1).astype(int)).tolist()
        pairs = zip(tables, counts, strict=True)
        return cls([vector_env(table, count, AutoresetMode.SAME_STEP) for table, count in pairs])

    def reset(self, seed: int) -> tuple[Ints, Ints]:
        """Start every game, and return the first observations and their action masks."""
        pairs = zip(self._members, derive_seeds(seed, len(self._members)), strict=True)
        starts = [env.reset(seed=each) for env, each in pairs]
        observations, masks = _stacked([(obs, info["action_mask"]) for obs, info in starts])
        return observations, masks

    def step(self, actions: Ints) -> StepBatch:
        steps = []
        for env, part in zip(self._members, self._slices, strict=True):
            observations, rewards, terminated, _, info = env.step(actions[part])
            steps.append((observations, info["action_mask"], rewards, terminated))
        return StepBatch(*_stacked(steps))

    def move_to(self, tables: Sequence[Table]) -> None:
        """Continue the games against the opponents of these tables."""
        for env, table in zip(self._members, tables, strict=True):
            env.move_to(table)


def _stacked(by_member: Sequence[tuple[Any, ...]]) -> tuple[Any, ...]:
    if len(by_member) == 1:
        return by_member[0]
    return tuple(map(np.concatenate, zip(*by_member, strict=True)))
