"""Tabular Q-learning, over many games at once.

The table holds a guess at the value of each move in each observation that offers a choice. When a
game comes to its next choice, the guess for the move that was made is pulled towards what followed:

    target = reward + discount * (the best guess in the next observation)
    guess += step size * (target - guess)

The discount is gamma for each step between the two, or 0 if the episode has ended.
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
from scc_env.checks import InputError
from scc_training.learners.arena import Arena
from scc_training.learners.choices import Asked, Choices
from scc_training.learners.hyperparams import QLearning

ILLEGAL = np.finfo(np.float64).min  # the guess for such a move, so that it is never the best


class QLearner:
    def __init__(self, settings: QLearning, arena: Arena, seed: int) -> None:
        self.settings = settings
        self.arena = arena
        self.space = arena.space
        self.generator = np.random.default_rng(seed)
        self.steps = 0
        # One row for each observation met so far, found by its key, and one column for each move.
        self.rows: dict[int, int] = {}
        self.values: Floats = np.zeros((0, arena.moves))
        self.lessons: Ints = np.zeros((0, arena.moves), dtype=np.int64)

    def learn(self, until: int, keep_going: Callable[[], bool]) -> None:
        choices = Choices(self.arena, self.settings.gamma, int(self.generator.integers(2**63)))
        # By game, at its latest choice: the row, and the best guess in it.
        states, best = np.zeros(self.arena.size, dtype=np.int64), np.zeros(self.arena.size)

        def consider(asked: Asked) -> Ints:
            states[asked.games] = rows = self.look_up(asked.observations)
            self.values[rows] = guesses = np.where(asked.masks, self.values[rows], ILLEGAL)
            greedy = guesses.argmax(axis=1)
            best[asked.games] = guesses[np.arange(len(rows)), greedy]
            return self.explore(greedy, asked.masks)

        actions = consider(choices.asked)
        while self.steps < until and keep_going():
            lessons = choices.play(actions)
            taught = states[lessons.games]
            actions = consider(choices.asked)
            targets = lessons.rewards + lessons.discounts * best[lessons.games]
            self.update(taught, lessons.actions, targets)
            self.steps += self.arena.size

    def explore(self, greedy: Ints, masks: Ints) -> Ints:
        """Epsilon-greedy: the move that looks best, or now and then any that is on offer."""
        exploring = self.generator.random(len(greedy)) < self.settings.epsilon
        any_move = (masks * self.generator.random(masks.shape)).argmax(axis=1)
        return np.where(exploring, any_move, greedy)

    def update(self, states: Ints, actions: Ints, targets: Floats) -> None:
        """Games that made the same move in the same state teach it together, by their mean."""
        cells, game_cell, count = np.unique(
            self.arena.moves * states + actions, return_inverse=True, return_counts=True
        )
        mean_target = np.bincount(game_cell, targets) / count
        values, lessons = self.values.reshape(-1), self.lessons.reshape(-1)
        lessons[cells] += count
        step_size = (count / lessons[cells]) ** self.settings.step_size_power
        values[cells] += step_size * (mean_target - values[cells])

    def look_up(self, observations: Ints) -> Ints:
        """The row of each observation. One that is new gets a row of zeros."""
        keys, game_key = np.unique(observation_keys(observations, self.space), return_inverse=True)
        rows = [self.rows.setdefault(key, len(self.rows)) for key in keys.tolist()]
        if len(self.rows) > len(self.values):
            room = ((0, len(self.rows)), (0, 0))
            self.values, self.lessons = np.pad(self.values, room), np.pad(self.lessons, room)
        return np.array(rows, dtype=np.int64)[game_key]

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
        try:
            arrays = np.load(io.BytesIO(members[Q_TABLE]), allow_pickle=False)
            self.rows = {key: row for row, key in enumerate(arrays["keys"].tolist())}
            shape = len(self.rows), self.arena.moves
            self.values = arrays["values"].reshape(shape).astype(np.float64)
            self.lessons = arrays["lessons"].reshape(shape).astype(np.int64)
            self.steps = int(json.loads(members["data"])["num_timesteps"])
        except (KeyError, TypeError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(
                "the model cannot be trained further: its Q table is missing or damaged"
            ) from error

    def _arrays(self) -> dict[str, Any]:
        keys = np.array(list(self.rows), dtype=np.int64)
        order = keys.argsort()
        return {"keys": keys[order], "values": self.values[order], "lessons": self.lessons[order]}
