"""Doing runs, each in a clean process: on this machine, or through a joblib back end."""

import time
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Self

import joblib
from joblib.parallel import LokyBackend, get_active_backend

from scc_env.checks import PolicyError
from scc_training.benchmarking.algorithms import Algorithm
from scc_training.benchmarking.one_run import run_here
from scc_training.benchmarking.scramble import scramble_for
from scc_training.benchmarking.store import BenchmarkRun, hidden
from scc_training.benchmarking.task import Budget, Checkpoint, Outcome
from scc_training.benchmarking.tasks import TaskSpec, bot_regrets
from scc_training.processes import pool
from scc_training.processes.messages import Conditions, Limits
from scc_training.processes.remote_code import CodeRunner, RemoteCode


@dataclass(frozen=True)
class RunOrder:
    """A run to be done."""

    algorithm: Algorithm
    task: TaskSpec
    seed: int
    budget: Budget
    scramble: str | None  # the key

    def record(self, outcome: Outcome | None = None) -> BenchmarkRun:
        """The run as it is stored, with its outcome if it has one."""
        algorithm, task, budget = self.algorithm, self.task, self.budget
        run = BenchmarkRun(
            *(algorithm.name, task.name, self.seed, task.variant, task.settings),
            *(budget.steps, budget.checkpoints, hidden(self.scramble)),
            source=algorithm.source,
        )
        if outcome is None:
            return run
        results = {name: getattr(outcome, name) for name in ("curve", "used", "notes", "actions")}
        return replace(run, bots=bot_regrets(task.table), **results)

    def run_in(self, remote: RemoteCode) -> Outcome:
        """Do the run in a new process of this code's. Raises `PolicyError` if it fails."""
        # Our networks' features are made for the real fields, and ours hold no ready-made policy.
        key = None if self.algorithm.is_built_in else self.scramble
        scramble = scramble_for(key, self.task.table) if key else None
        code, began = self.algorithm.code, self.algorithm.named_at
        watched = (code.parent, began, time.time()) if isinstance(code, Path) else None
        run = partial(run_here, self.task, self.seed, self.budget, scramble, watched)
        curve, *rest = remote.apply(run, self.seed)
        return Outcome([Checkpoint(*each) for each in curve], *rest)


def do_runs(
    orders: Sequence[RunOrder], jobs: int | None, patience: float
) -> Generator[BenchmarkRun, None, None]:
    """Yield each run as it ends, failed or not."""
    backend, configured = get_active_backend()
    if isinstance(backend, LokyBackend):  # joblib's default
        jobs = jobs or (configured and joblib.effective_n_jobs(None))
        yield from _in_workers(orders, jobs, patience)
        return
    parallel = joblib.Parallel(
        n_jobs=jobs or configured or -1,
        batch_size=1,
        return_as="generator_unordered" if backend.supports_return_generator else "list",
    )
    yield from parallel(joblib.delayed(_in_own_worker)(order, patience) for order in orders)


def _in_own_worker(order: RunOrder, patience: float) -> BenchmarkRun:
    """A back end can neither stop a run that hangs, nor always outlive one that crashes."""
    [run] = _in_workers([order], 1, patience)
    return run


def _in_workers(
    orders: Sequence[RunOrder], jobs: int | None, patience: float
) -> Generator[BenchmarkRun, None, None]:
    # A worker imports torch for our networks. Users' runs go first, so that none inherits it.
    orders = sorted(orders, key=lambda order: order.algorithm.is_network)
    with closing(pool.run_in_workers(RunStarter(patience), orders, jobs)) as results:
        for result in results:
            if isinstance(result.error, pool.WorkerLost):
                yield replace(result.task.record(), error=f"its process {result.error}")
            elif result.error:
                raise result.error
            else:
                yield result.value


@dataclass
class RunStarter:
    """The function of a worker. What it loads and solves before a run, its later runs inherit."""

    patience: float

    def __enter__(self) -> Self:
        conditions = Conditions(Limits(patience=self.patience), shown=(1, 2))
        self._runner = CodeRunner(conditions, in_worker=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._runner.__exit__()

    def __call__(self, order: RunOrder) -> BenchmarkRun:
        algorithm = order.algorithm
        bot_regrets(order.task.table)
        if algorithm.is_network:
            import_module("stable_baselines3")
            import_module("torch._dynamo")  # which torch's optimisers import
        folder = algorithm.folder if algorithm.folder.is_dir() else Path()  # on another machine
        with closing(self._runner.open(algorithm.code, algorithm.function, folder)) as remote:
            try:
                return order.record(order.run_in(remote))
            except PolicyError as error:
                return replace(order.record(), error=str(error), traceback=remote.traceback)
