"""One run from start to end: learning, with a grading and a checkpoint now and then."""

import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from scc_agents import evaluate, simulate
from scc_agents.policies.archive import read_members
from scc_agents.policies.loading import MODEL
from scc_agents.solving.nash import best_reply_gain
from scc_env.policy import Policy
from scc_env.table import Table
from scc_training.learners import make_learner
from scc_training.learners.arena import Arena
from scc_training.learners.hyperparams import checked
from scc_training.runs.files import write_atomically
from scc_training.runs.record import BEST_MODEL, Point, Run, tables_for

GRADINGS = 40
SIMULATED_GRADINGS = 8
SIMULATED_EPISODES = 2000
CHECKPOINT_SECONDS = 30.0  # the longest gap between checkpoints; each grading makes one too


def grade(policy: Policy, tables: list[Table], steps: int, self_play: bool) -> Point:
    if self_play:
        gain = fmean(best_reply_gain(table.full_of(policy)) for table in tables)
        return Point(steps, fmean(1 / table.players for table in tables), gain, gain)
    if all(table.is_exact for table in tables):
        results = [evaluate(policy, table) for table in tables]
        return Point(steps, fmean(r.value for r in results), fmean(r.regret for r in results))
    value, *interval = simulate(policy, tables[0], SIMULATED_EPISODES)
    return Point(steps, value, interval=interval)


class Training:
    def __init__(self, run: Run, folder: Path, earlier: Path | None = None) -> None:
        """`earlier` is the folder of the run that this one resumes."""
        self.run = run
        self.folder = folder
        self.settings = checked(run.algo, run.hyperparams)
        self.tables = tables_for(run.env, run.env_kwargs)
        self.arena = Arena(self.tables, self.settings.n_envs)
        # A resumed run must not meet the same dice again.
        seed = int(np.random.SeedSequence([run.seed, run.timesteps]).generate_state(1)[0])
        self.learner = make_learner(self.settings, self.arena, seed, run.device)
        if earlier is not None:
            self.learner.restore(read_members(earlier / MODEL))
            run.curve = [point for point in run.curve if point.steps <= self.learner.steps]
            if (earlier / BEST_MODEL).exists():
                write_atomically(folder / BEST_MODEL, (earlier / BEST_MODEL).read_bytes())
        gradings = GRADINGS if all(t.is_exact for t in self.tables) else SIMULATED_GRADINGS
        self._period = (self.settings.n_timesteps - self.learner.steps) / gradings
        self._due = 0.0
        self._saved_at = time.monotonic()

    def go(self, stopping: Callable[[], bool], on_grade: Callable[[Point], Any]) -> None:
        def keep_going() -> bool:
            if self.learner.steps >= self._due:
                on_grade(self._grade())
            elif time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
                self._checkpoint(self.learner.save())
            return not stopping()

        self.learner.learn(self.settings.n_timesteps, keep_going)
        finished = self.learner.steps >= self.settings.n_timesteps
        self.run.status = "finished" if finished else "interrupted"
        on_grade(self._grade())

    def _grade(self) -> Point:
        steps, policy, curve = self.learner.steps, self.learner.policy(), self.run.curve
        point = grade(policy, self.tables, steps, self.run.self_play)
        model = self.learner.save()
        if all(point.merit >= other.merit for other in curve):
            write_atomically(self.folder / BEST_MODEL, model)
        self.run.curve = [*(other for other in curve if other.steps < steps), point]
        self._checkpoint(model)
        if self.run.self_play:
            self.arena.move_to([table.full_of(policy) for table in self.tables])
        self._due = steps + min(self._period, max(steps, 1))  # often at first, when much changes
        return point

    def _checkpoint(self, model: bytes) -> None:
        write_atomically(self.folder / MODEL, model)
        now = time.monotonic()
        self.run.timesteps = self.learner.steps
        self.run.seconds = round(self.run.seconds + now - self._saved_at, 2)
        self._saved_at = now
        self.run.save(self.folder)
