"""Doing the runs, each in a worker process: on this machine, or through a joblib back end."""

import sys
import time
import traceback
from collections.abc import Generator, Sequence
from contextlib import closing, redirect_stdout
from dataclasses import dataclass, replace

import joblib
from joblib.parallel import LokyBackend, get_active_backend

from scc_agents.loading.code import importing_from
from scc_agents.loading.source import describe_error
from scc_training.benchmarking.algorithms import Algorithm
from scc_training.benchmarking.scramble import scramble_for
from scc_training.benchmarking.store import BenchmarkRun, hidden
from scc_training.benchmarking.task import Budget, run_algorithm
from scc_training.benchmarking.tasks import TaskSpec, bot_regrets
from scc_training.processes import pool

BEATS = 10  # how often in `patience` seconds a run that is stepping says so


@dataclass(frozen=True)
class RunOrder:
    algorithm: Algorithm
    task: TaskSpec
    seed: int
    budget: Budget
    scramble: str | None
    patience: float

    def record(self) -> BenchmarkRun:
        """With no results yet."""
        algorithm, task, budget = self.algorithm, self.task, self.budget
        return BenchmarkRun(
            *(algorithm.name, task.name, self.seed, algorithm.code, task.variant, task.settings),
            *(budget.steps, budget.checkpoints, hidden(self.scramble)),
        )


def do_runs(orders: Sequence[RunOrder], jobs: int | None) -> Generator[BenchmarkRun, None, None]:
    """Each run as it ends, failed or not."""
    backend, configured = get_active_backend()
    if isinstance(backend, LokyBackend):  # joblib's default
        yield from _in_workers(orders, jobs or (configured and joblib.effective_n_jobs(None)))
        return
    parallel = joblib.Parallel(
        n_jobs=jobs or configured or -1,
        batch_size=1,
        return_as="generator_unordered" if backend.supports_return_generator else "list",
    )
    yield from parallel(joblib.delayed(_in_own_worker)(order) for order in orders)


def _in_own_worker(order: RunOrder) -> BenchmarkRun:
    """A back end can neither stop a run that hangs, nor always outlive one that crashes."""
    [run] = _in_workers([order], 1)
    return run


def _in_workers(
    orders: Sequence[RunOrder], jobs: int | None
) -> Generator[BenchmarkRun, None, None]:
    patience = max((order.patience for order in orders), default=0)
    with closing(pool.run_in_workers(_do_run, orders, jobs, timeout=patience)) as results:
        for result in results:
            if isinstance(result.error, TimeoutError):
                yield replace(result.task.record(), error=_hung(patience))
            elif isinstance(result.error, pool.WorkerLost):
                yield replace(result.task.record(), error=f"its process {result.error}")
            elif result.error:
                raise result.error
            else:
                yield result.value


def _hung(patience: float) -> str:
    return f"hung: it took no step for {patience:g} s"


def _do_run(order: RunOrder) -> BenchmarkRun:
    algorithm, table = order.algorithm, order.task.table
    due = 0.0

    def beat() -> None:
        nonlocal due
        if (now := time.monotonic()) > due:
            due = now + order.patience / BEATS
            pool.send(None)

    bots = bot_regrets(table)
    # Our networks' features are made for the real fields, and ours hold no ready-made policy.
    key = None if algorithm.is_built_in else order.scramble
    scramble = scramble_for(key, table) if key else None
    try:
        beat()
        with redirect_stdout(sys.stderr), importing_from(algorithm.folder):
            learn = algorithm.load(table)
            outcome = run_algorithm(learn, table, order.seed, order.budget, scramble, beat)
    except (Exception, SystemExit, KeyboardInterrupt) as error:
        cause = describe_error(error, algorithm.folder)
        if isinstance(error, KeyboardInterrupt):  # which is how the pool stops a silent worker
            cause = cause.replace("raised KeyboardInterrupt", _hung(order.patience))
        return replace(order.record(), error=cause, traceback=traceback.format_exc())
    return replace(order.record(), bots=bots, **outcome._asdict())
