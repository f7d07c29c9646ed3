"""Tabular Q-learning, over many envs at once.

The table holds an estimate Q(s, a) for each observation s that offers a choice. When an env comes
to its next decision s', the estimate for the action that it took moves towards the TD target:

    target = reward + discount * max(Q(s', a') for each legal a')
    Q(s, a) += step_size * (target - Q(s, a))

The discount is gamma for each step between the two, or 0 if the episode has ended.
"""

import io
import json
import zipfile
from collections.abc import Callable
from typing import Any

import numpy as np

from scc_agents.loading.archive import FORMAT, Q_TABLE
from scc_agents.loading.learned import QTable
from scc_env.arrays import Floats, Ints
from scc_training.learners.decisions import DecisionEnv, Decisions
from scc_training.learners.env_group import EnvGroup
from scc_training.learners.hyperparams import QLearning
from scc_training.learners.packing import deduplicate

ILLEGAL = np.finfo(np.float64).min  # the value of an illegal action, so that it is never the best


class QLearner:
    def __init__(self, settings: QLearning, envs: EnvGroup, seed: int) -> None:
        self.settings = settings
        self.envs = envs
        self.space = envs.observation_space
        self.generator = np.random.default_rng(seed)
        self.steps = 0
        # One row for each observation met so far, found by its key, and one column for each action.
        self.rows: dict[int, int] = {}
        self.values: Floats = np.zeros((0, envs.n_actions))
        self.visits: Ints = np.zeros((0, envs.n_actions), dtype=np.int64)

    def learn(self, until: int, keep_going: Callable[[], bool]) -> None:
        env = DecisionEnv(self.envs, self.settings.gamma, int(self.generator.integers(2**63)))
        # By env, at its latest decision: the row of s, and max Q(s, a).
        states, best = np.zeros(self.envs.num_envs, dtype=np.int64), np.zeros(self.envs.num_envs)

        def act(pending: Decisions) -> Ints:
            states[pending.env_ids] = rows = self.look_up(pending.observations)
            self.values[rows] = q_values = np.where(pending.masks, self.values[rows], ILLEGAL)
            greedy = q_values.argmax(axis=1)
            best[pending.env_ids] = q_values[np.arange(len(rows)), greedy]
            return self.explore(greedy, pending.masks)

        actions = act(env.pending)
        while self.steps < until and keep_going():
            batch = env.step(actions)
            previous_states = states[batch.env_ids]
            actions = act(env.pending)
            targets = batch.rewards + batch.discounts * best[batch.env_ids]
            self.update(previous_states, batch.actions, targets)
            self.steps += self.envs.num_envs

    def explore(self, greedy: Ints, masks: Ints) -> Ints:
        """Choose epsilon-greedy actions: with probability epsilon, a random legal one."""
        exploring = self.generator.random(len(greedy)) < self.settings.epsilon
        uniform = (masks * self.generator.random(masks.shape)).argmax(axis=1)
        return np.where(exploring, uniform, greedy)

    def update(self, states: Ints, actions: Ints, targets: Floats) -> None:
        """Move each Q(s, a) towards the mean TD target of the envs that took a in s."""
        cells, env_cell, count = np.unique(
            self.envs.n_actions * states + actions, return_inverse=True, return_counts=True
        )
        mean_target = np.bincount(env_cell, targets) / count
        values, visits = self.values.reshape(-1), self.visits.reshape(-1)
        visits[cells] += count
        step_size = (count / visits[cells]) ** self.settings.step_size_power
        values[cells] += step_size * (mean_target - values[cells])

    def look_up(self, packed: Ints) -> Ints:
        """Find the row of each packed observation. A new observation gets a row of zeros."""
        keys, env_key = deduplicate(packed)
        rows = [self.rows.setdefault(key, len(self.rows)) for key in keys.tolist()]
        if len(self.rows) > len(self.values):
            room = ((0, len(self.rows)), (0, 0))
            self.values, self.visits = np.pad(self.values, room), np.pad(self.visits, room)
        return np.array(rows, dtype=np.int64)[env_key]

    def diagnostics(self) -> dict[str, float]:
        return {}

    def policy(self) -> QTable:
        arrays = self._arrays()
        return QTable("Q table", self.space, arrays["keys"], arrays["values"])

    def save(self) -> bytes:
        table, zipped = io.BytesIO(), io.BytesIO()
        np.savez(table, **self._arrays())
        data = {"format": FORMAT, "nvec": self.space.nvec.tolist(), "num_timesteps": self.steps}
        with zipfile.ZipFile(zipped, "w") as archive:
            archive.writestr("data", json.dumps(data))
            archive.writestr(Q_TABLE, table.getvalue())
        return zipped.getvalue()

    def restore(self, members: dict[str, bytes]) -> None:
        arrays = np.load(io.BytesIO(members[Q_TABLE]), allow_pickle=False)
        self.rows = {key: row for row, key in enumerate(arrays["keys"].tolist())}
        shape = len(self.rows), self.envs.n_actions
        self.values = arrays["values"].reshape(shape).astype(np.float64)
        self.visits = arrays["lessons"].reshape(shape).astype(np.int64)
        self.steps = int(json.loads(members["data"])["num_timesteps"])

    def _arrays(self) -> dict[str, Any]:
        keys = np.array(list(self.rows), dtype=np.int64)
        order = keys.argsort()
        # The saved format calls the visit counts "lessons".
        return {"keys": keys[order], "values": self.values[order], "lessons": self.visits[order]}
