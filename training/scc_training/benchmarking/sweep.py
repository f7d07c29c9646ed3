"""Running every algorithm at every task from every seed, and writing the report."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import product
from pathlib import Path

from scc_agents.io.output import ResultsFolder, exclusively, numbered_folder
from scc_agents.io.parsing import int_if_whole
from scc_agents.io.progress import progress
from scc_env.checks import InputError, real_number, whole_number
from scc_training.benchmarking import report
from scc_training.benchmarking.algorithms import Algorithms, algorithms_from
from scc_training.benchmarking.reproducing import commands_for
from scc_training.benchmarking.results import Benchmark
from scc_training.benchmarking.running import RunOrder, do_runs
from scc_training.benchmarking.store import RUNS, BenchmarkRun, RunStore, hidden
from scc_training.benchmarking.task import Budget
from scc_training.benchmarking.tasks import STANDARD, Tasks, stored_spec, task_specs
from scc_training.benchmarking.updating import update

SEEDS, STEPS, CHECKPOINTS = 5, 200_000, 20
PATIENCE = 120.0
MOST_SEEDS = MOST_CHECKPOINTS = 1000


def benchmark(
    algorithms: Algorithms,
    tasks: Tasks = "pot",
    seeds: int | Iterable[int] = SEEDS,
    steps: float = STEPS,
    out: str | os.PathLike[str] | None = None,
    *,
    checkpoints: int = CHECKPOINTS,
    scramble: str | None = None,
    jobs: int | None = None,
    patience: float = PATIENCE,
    command: str = "",
) -> Benchmark:
    """Run algorithms under one step budget, evaluate them exactly as they learn, and report.

        def learn(task):
            env = task.make(observation="index")
            q = np.zeros((env.observation_space.n, env.action_space.n))
            task.watch(q)
            while True: ...

        benchmark({"mine": learn, "ppo": "ppo"}, tasks=["pot", "match"], out="b").summary

    A run that fails does not raise: it gives a warning, and is listed in `failures`.

    :param algorithms: functions of a `Task`, "ppo", "dqn", "a2c", "q" or "file.py:function", as a
        list or as a dict by name
    :param tasks: the names of standard tasks, or envs, as a list or as a dict by name
    :param seeds: how many, from 0, or which
    :param out: by default a new folder under reports/. Its finished runs are kept and reported.
        For each algorithm that is named and each task, one is done again to see that they stand.
    :param scramble: a key by which observations are relabelled
    :param jobs: runs at once; by default one for each core, or as `joblib.parallel_config` says
    :param patience: a run that takes no step for so many seconds has hung
    :param command: is quoted in the report, in place of the commands that would make it again
    """
    chosen, specs = algorithms_from(algorithms), task_specs(tasks)
    numbers, budget = checked_seeds(seeds), checked_budget(steps, checkpoints)
    scramble, patience = checked_key(scramble), real_number("patience", patience, 0.1, 1e7)
    jobs = None if jobs is None else whole_number("jobs", jobs, 1)
    folder = Path(out).expanduser() if out else numbered_folder(Path("reports"), "benchmark")
    results = ResultsFolder(folder, "a benchmark")
    results.check(report.FILES)
    by_name, tables = {each.name: each for each in chosen}, {each.name: each for each in specs}

    def do(label: str, orders: Sequence[RunOrder]) -> Iterator[BenchmarkRun]:
        with (
            progress(label, len(orders)) as advance,
            closing(do_runs(orders, jobs, patience)) as runs,
        ):
            for run in runs:
                yield run
                advance()

    with exclusively(folder):
        store = RunStore(folder / RUNS)
        store.require_alike(budget.steps, budget.checkpoints, hidden(scramble))
        store.require_same_tasks(specs)
        keys = [(name, task, seed) for task, seed, name in product(tables, numbers, by_name)]
        for run in store.runs.values():  # A named algorithm's other runs are checked too.
            if run.algorithm in by_name and run.key not in keys:
                keys.append(run.key)
                if run.task not in tables:
                    tables[run.task] = stored_spec(run.task, run.variant, run.settings)
        orders = {k: RunOrder(by_name[k[0]], tables[k[1]], k[2], budget, scramble) for k in keys}
        runs = [*update(store, orders, do), *store.runs.values()]
        names, task_names = list(by_name), [*STANDARD, *tables]
        runs.sort(key=lambda r: (_place(r.algorithm, names), _place(r.task, task_names), r.seed))
        done = Benchmark(runs, folder)
        results.write(report.files_of(done, command or commands_for(runs)))
    for line in report.failure_lines(done.failures):
        warnings.warn(line, FailedRun, stacklevel=2)
    return done


class FailedRun(UserWarning):
    """An algorithm raised, hung, or left nothing to evaluate."""


def _place(name: str, first: list[str]) -> tuple[int, str]:
    """A sort key: names in the order given, and then the names that an earlier command left."""
    return (first.index(name) if name in first else len(first)), name


def checked_seeds(seeds: int | Iterable[int]) -> list[int]:
    if not isinstance(seeds, Iterable) or isinstance(seeds, str):
        return list(range(whole_number("seeds", seeds, 1, MOST_SEEDS)))
    numbers = list(dict.fromkeys(whole_number("a seed", seed, 0, 2**32 - 1) for seed in seeds))
    whole_number("the number of seeds", len(numbers), 1, MOST_SEEDS)
    return numbers


def checked_budget(steps: float, checkpoints: int) -> Budget:
    whole = whole_number("steps", int_if_whole(steps), 1)
    return Budget(whole, whole_number("checkpoints", checkpoints, 1, min(whole, MOST_CHECKPOINTS)))


def checked_key(key: object) -> str | None:
    if key is not None and (not isinstance(key, str) or not key):
        raise InputError(f"the scramble's key must be some text, not {key!r}")
    return key
