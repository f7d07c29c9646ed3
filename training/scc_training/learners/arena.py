"""Games at one or more tables, stepped together. Each starts again as it ends."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode

from scc_env.arrays import Bools, Floats, Ints
from scc_env.checks import whole_number
from scc_env.table import Table
from scc_env.vector import derive_seeds, vector_env


class Steps(NamedTuple):
    observations: Ints  # (games, fields), of the next game where one has ended
    masks: Ints  # (games, moves)
    rewards: Floats
    over: Bools


class Arena:
    def __init__(self, tables: Sequence[Table], size: int) -> None:
        self.size = whole_number("n_envs", size, len(tables))
        self.space = tables[0].layout.space()
        self.moves = tables[0].layout.moves
        edges = np.linspace(0, size, len(tables) + 1).astype(int).tolist()
        self.parts = [slice(*ends) for ends in pairwise(edges)]
        self.envs = [
            vector_env(table, part.stop - part.start, AutoresetMode.SAME_STEP)
            for table, part in zip(tables, self.parts, strict=True)
        ]

    def reset(self, seed: int) -> tuple[Ints, Ints]:
        """The first observations and their masks."""
        pairs = zip(self.envs, derive_seeds(seed, len(self.envs)), strict=True)
        starts = [env.reset(seed=each) for env, each in pairs]
        observations, masks = _joined([(first, info["action_mask"]) for first, info in starts])
        return observations, masks

    def step(self, actions: Ints) -> Steps:
        steps = []
        for env, part in zip(self.envs, self.parts, strict=True):
            observations, rewards, over, _, info = env.step(actions[part])
            steps.append((observations, info["action_mask"], rewards, over))
        return Steps(*_joined(steps))

    def move_to(self, tables: Sequence[Table]) -> None:
        """Go on against other opponents."""
        for env, table in zip(self.envs, tables, strict=True):
            env.move_to(table)


def _joined(by_table: Sequence[tuple[Any, ...]]) -> tuple[Any, ...]:
    if len(by_table) == 1:
        return by_table[0]
    return tuple(map(np.concatenate, zip(*by_table, strict=True)))
