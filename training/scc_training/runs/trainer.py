"""Training one seed, with evaluations and checkpoints between updates."""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from pickle import UnpicklingError
from statistics import fmean
from typing import Any
from zipfile import BadZipFile

import numpy as np

from scc_agents import evaluate, simulate
from scc_agents.io.output import write_atomically
from scc_agents.loading.archive import read_members
from scc_agents.loading.loading import MODEL
from scc_agents.solving.nash import best_response_gain
from scc_agents.solving.ordering import exceeds
from scc_env.checks import InputError, PolicyWarning
from scc_env.engine.table_setup import full_of
from scc_env.policies.protocol import Policy
from scc_env.table import Table
from scc_training.learners.env_group import EnvGroup
from scc_training.learners.factory import make_learner
from scc_training.learners.hyperparams import checked
from scc_training.runs.record import BEST_MODEL, Point, Run

EVALUATIONS = 40  # in a run, and a few more at its start, when the policy changes fastest
FEWEST_EVALUATIONS = 8
STEPS_PER_STATE = 20  # between evaluations, so that they take about a tenth of a run at most
SIMULATED_EPISODES = 2000
CHECKPOINT_SECONDS = 30.0  # the longest gap between checkpoints; each evaluation makes one too
_LOGGED = ("value", "regret", "exploitability")
_DAMAGE = (KeyError, TypeError, ValueError, RuntimeError, EOFError, UnpicklingError, BadZipFile)


def curve_point(policy: Policy, tables: list[Table], steps: int, self_play: bool) -> Point:
    """Evaluate a policy for the learning curve: exactly if possible, or else by Monte Carlo."""
    if self_play:
        gain = fmean(best_response_gain(full_of(table, policy)) for table in tables)
        return Point(steps, fmean(1 / table.players for table in tables), gain, gain, None)
    if all(table.is_exact for table in tables):
        results = [evaluate(policy, table) for table in tables]
        value, regret = fmean(r.value for r in results), fmean(r.regret for r in results)
        return Point(steps, value, regret, None, None)
    value, *interval = simulate(policy, tables[0], SIMULATED_EPISODES)
    return Point(steps, value, None, None, interval)


@dataclass(frozen=True)
class TrainingJob:
    """One seed to train. A model that is already in its folder is trained further."""

    run: Run
    tables: list[Table]
    folder: Path
    tensorboard: Path | None
    eval_freq: int | None

    @property
    def label(self) -> str:
        return f"{self.run.algo} seed {self.run.seed}"


def _evaluation_gaps(job: TrainingJob, steps: int) -> tuple[float, float]:
    """The fewest and the most steps between evaluations. Counting steps keeps runs repeatable."""
    if job.run.self_play:  # each evaluation seats a new snapshot
        return 1, steps / EVALUATIONS
    fewest = steps / FEWEST_EVALUATIONS
    if all(table.is_exact for table in job.tables):
        states = sum(len(table.exact_model.states) for table in job.tables)
        fewest = min(fewest, STEPS_PER_STATE * states)
    return fewest, max(fewest, steps / EVALUATIONS)


@contextmanager
def _tensorboard(folder: Path | None) -> Iterator[Callable[[dict[str, Any], int], None]]:
    """Yield a function that logs named figures at a step. It skips a figure that is None."""
    if folder is None:
        yield lambda figures, step: None
        return
    from torch.utils.tensorboard import SummaryWriter

    def log(figures: dict[str, Any], step: int) -> None:
        for name, figure in figures.items():
            if figure is not None:
                writer.add_scalar(name, figure, step)

    writer: Any
    with SummaryWriter(folder) as writer:
        yield log


class Trainer:
    """Runs a job's learner, and saves its progress to the job's folder."""

    def __init__(self, job: TrainingJob) -> None:
        self.job = job
        self.run = run = job.run
        self.settings = checked(run.algo, run.hyperparams)
        self.envs = EnvGroup.at(job.tables, self.settings.n_envs)
        # A resumed run must not meet the same dice again.
        seed = int(np.random.SeedSequence([run.seed, run.timesteps]).generate_state(1)[0])
        self.learner = make_learner(self.settings, self.envs, seed, run.device)
        if (job.folder / MODEL).exists():
            try:
                self.learner.restore(read_members(job.folder / MODEL))
            except _DAMAGE as error:
                raise InputError(
                    f"cannot resume {run.resumed_from}: the training state in its {MODEL} is "
                    "missing, damaged, or not that of the learner in run.json"
                ) from error
            run.curve = [point for point in run.curve if point.steps <= self.learner.steps]
        self._gaps = _evaluation_gaps(job, self.settings.n_timesteps - self.learner.steps)
        self._due = 0.0
        self._saved_at = time.monotonic()

    def train(self, stopping: Callable[[], bool], on_evaluation: Callable[[Point], object]) -> None:
        """Train to the end of the plan, or until `stopping` says so between two updates."""
        learner, n_timesteps = self.learner, self.settings.n_timesteps
        with _tensorboard(self.job.tensorboard) as log:

            def between_updates(last: bool = False) -> bool:
                log(learner.diagnostics(), learner.steps)
                if last or learner.steps >= self._due:
                    point = self._evaluate()
                    log({f"eval/{name}": getattr(point, name) for name in _LOGGED}, point.steps)
                    on_evaluation(point)
                elif time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
                    self._checkpoint(learner.save())
                return not stopping()

            if learner.steps < n_timesteps:
                learner.learn(n_timesteps, between_updates)
            self.run.status = "finished" if learner.steps >= n_timesteps else "interrupted"
            between_updates(last=True)

    def _evaluate(self) -> Point:
        steps, policy, curve = self.learner.steps, self.learner.policy(), self.run.curve
        # An untrained policy may well play one action everywhere. The report warns of a final one.
        with warnings.catch_warnings(action="ignore", category=PolicyWarning):
            point = curve_point(policy, self.job.tables, steps, self.run.self_play)
            if self.run.self_play:
                self.envs.move_to([full_of(table, policy) for table in self.job.tables])
        model = self.learner.save()
        if not any(exceeds(other.merit, point.merit) for other in curve):  # the latest wins a tie
            write_atomically(self.job.folder / BEST_MODEL, model)
        self.run.curve = [*(other for other in curve if other.steps < steps), point]
        self._checkpoint(model)
        if period := self.job.eval_freq:
            self._due = (steps // period + 1) * period
        else:
            self._due = steps + float(np.clip(steps, *self._gaps))
        return point

    def _checkpoint(self, model: bytes) -> None:
        write_atomically(self.job.folder / MODEL, model)
        now = time.monotonic()
        self.run.timesteps = self.learner.steps
        self.run.seconds = round(self.run.seconds + now - self._saved_at, 2)
        self._saved_at = now
        self.run.save(self.job.folder)
