"""Games at one or more tables, stepped together. Each starts again as it ends."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode

from scc_env.arrays import Bools, Floats, Ints
from scc_env.checks import InputError, whole_number
from scc_env.table import Table
from scc_env.vector import derive_seeds, vector_env


class Steps(NamedTuple):
    observations: Ints  # of the next game, where one has ended
    rewards: Floats
    over: Bools
    finals: Ints  # the last observation of each game that ended


class Arena:
    def __init__(self, tables: Sequence[Table], size: int, render_mode: str | None = None) -> None:
        self.size = whole_number("n_envs", size, len(tables))
        self.space = tables[0].layout.space()
        edges = np.linspace(0, size, len(tables) + 1).astype(int).tolist()
        self.parts = [slice(*ends) for ends in pairwise(edges)]
        self.envs = [
            vector_env(table, part.stop - part.start, AutoresetMode.SAME_STEP, render_mode)
            for table, part in zip(tables, self.parts, strict=True)
        ]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Ints:
        seeds = [None] * len(self.envs) if seed is None else derive_seeds(seed, len(self.envs))
        pairs = zip(self.envs, seeds, strict=True)
        return np.concatenate([env.reset(seed=each, options=options)[0] for env, each in pairs])

    def step(self, actions: Ints) -> Steps:
        if len(actions) != self.size:
            raise InputError(f"expected {self.size} actions, not {len(actions)}")
        steps = []
        for env, part in zip(self.envs, self.parts, strict=True):
            observations, rewards, over, _, info = env.step(actions[part])
            finals = info["final_obs"][over] if over.any() else observations[:0]
            if finals.dtype == object:  # Gymnasium's own vector env gives an array of arrays
                finals = np.array(finals.tolist())
            steps.append((observations, rewards, over, finals))
        return Steps(*map(np.concatenate, zip(*steps, strict=True)))

    def move_to(self, tables: Sequence[Table]) -> None:
        """Go on against other opponents."""
        for env, table in zip(self.envs, tables, strict=True):
            env.move_to(table)
