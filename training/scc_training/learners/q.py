"""Tabular Q-learning, over many games at once.

The table holds a guess at the value of each action in each observation. After a step, the guess
for the move that was made is pulled towards what the step showed:

    target = reward + gamma * (the best guess in the next observation, or 0 at the end)
    guess += step size * (target - guess)
"""

import io
import json
import zipfile
from collections.abc import Callable
from typing import Any

import numpy as np

from scc_agents.policies.archive import FORMAT, Q_TABLE
from scc_agents.policies.learned import QTable, observation_keys
from scc_env.arrays import Floats, Ints
from scc_training.learners.arena import Arena
from scc_training.learners.hyperparams import QLearning


class QLearner:
    def __init__(self, settings: QLearning, arena: Arena, seed: int) -> None:
        self.settings = settings
        self.arena = arena
        self.space = arena.space
        self.generator = np.random.default_rng(seed)
        self.steps = 0
        # One row for each observation met so far, found by its key.
        self.rows: dict[int, int] = {}
        self.values: Floats = np.zeros((0, 2))
        self.lessons: Ints = np.zeros((0, 2), dtype=np.int64)

    def learn(self, until: int, keep_going: Callable[[], bool]) -> None:
        states = self.look_up(self.arena.reset(int(self.generator.integers(2**63))))
        while self.steps < until and keep_going():
            actions = self.choose(states)
            observations, rewards, over, _ = self.arena.step(actions)
            next_states = self.look_up(observations)
            best_next = np.maximum(*self.values[next_states].T)
            self.update(states, actions, rewards + self.settings.gamma * best_next * ~over)
            states = next_states
            self.steps += len(states)

    def choose(self, states: Ints) -> Ints:
        """Epsilon-greedy: the action that looks best, or now and then any action."""
        greedy = self.values[states].argmax(axis=1)
        exploring = self.generator.random(len(states)) < self.settings.epsilon
        return np.where(exploring, self.generator.integers(2, size=len(states)), greedy)

    def update(self, states: Ints, actions: Ints, targets: Floats) -> None:
        """Games that made the same move in the same state teach it together, by their mean."""
        cells, game_cell, count = np.unique(
            2 * states + actions, return_inverse=True, return_counts=True
        )
        mean_target = np.bincount(game_cell, targets) / count
        values, lessons = self.values.reshape(-1), self.lessons.reshape(-1)
        lessons[cells] += count
        step_size = (count / lessons[cells]) ** self.settings.step_size_power
        values[cells] += step_size * (mean_target - values[cells])

    def look_up(self, observations: Ints) -> Ints:
        """The row of each observation. One that is new gets a row of zeros."""
        keys, game_key = np.unique(observation_keys(observations, self.space), return_inverse=True)
        rows = np.array([self.rows.setdefault(key, len(self.rows)) for key in keys.tolist()])
        if len(self.rows) > len(self.values):
            room = ((0, len(self.rows)), (0, 0))
            self.values, self.lessons = np.pad(self.values, room), np.pad(self.lessons, room)
        return np.asarray(rows[game_key])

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
        self.values, self.lessons = arrays["values"], arrays["lessons"]
        self.steps = json.loads(members["data"])["num_timesteps"]

    def _arrays(self) -> dict[str, Any]:
        keys = np.array(list(self.rows), dtype=np.int64)
        order = keys.argsort()
        return {"keys": keys[order], "values": self.values[order], "lessons": self.lessons[order]}
