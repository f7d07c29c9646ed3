"""A benchmark's results: its runs, and the tidy tables that are worked out from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scc_agents.io.display import Rows
from scc_agents.solving.ordering import sorted_best_first
from scc_env.arrays import Floats
from scc_training.benchmarking import statistics
from scc_training.benchmarking.statistics import Comparison
from scc_training.benchmarking.store import BenchmarkRun
from scc_training.benchmarking.tasks import ALL


@dataclass(frozen=True)
class ResultRow:
    """One checkpoint of one run. It has no value if the algorithm had not yet called `watch`."""

    algorithm: str
    task: str
    seed: int
    steps: int
    value: float | None
    regret: float | None
    seconds: float


@dataclass(frozen=True)
class SummaryRow:
    """The interquartile mean of final regret over random play's. One seed gives no interval."""

    algorithm: str
    task: str
    iqm: float
    low: float | None
    high: float | None


class RegretCurve(NamedTuple):
    """The interquartile mean over seeds, at the checkpoints where all had an agent."""

    steps: list[int]
    regrets: Floats
    band: tuple[Floats, Floats] | None


@dataclass(frozen=True, repr=False)
class Benchmark:
    """`results` and `summary` are the rows of the two CSV files in `folder`."""

    runs: Sequence[BenchmarkRun]
    folder: Path

    def __repr__(self) -> str:
        scores = [f"{algorithm}={score:.3f}" for algorithm, score in self.overall.items()]
        failed = [f"{len(self.failures)} failed"] if self.failures else []
        return f"Benchmark({', '.join([*scores, *failed])})"

    def _repr_html_(self) -> str:
        return self.summary._repr_html_()

    @cached_property
    def failures(self) -> list[BenchmarkRun]:
        """The runs that have an `error`. They are in no figure."""
        return [run for run in self.runs if run.error]

    @cached_property
    def results(self) -> Rows[ResultRow]:
        points = ((run, point) for run in self.runs for point in run.curve)
        return Rows(ResultRow(*run.key, **point._asdict()) for run, point in points)

    @cached_property
    def summary(self) -> Rows[SummaryRow]:
        """An algorithm has a row for `all` if it has finished a run at every task."""
        rows: Rows[SummaryRow] = Rows()
        for algorithm in self.algorithms:
            strata = {task: [scores] for task, scores in self.scores(algorithm).items()}
            if len(strata) == len(self.tasks):
                strata[ALL] = list(self.scores(algorithm).values())
            for task, scores in strata.items():
                ends = statistics.interval(scores)
                low, high = map(float, ends) if ends else (None, None)
                rows.append(SummaryRow(algorithm, task, float(statistics.iqm(*scores)), low, high))
        return rows

    @cached_property
    def finished(self) -> dict[tuple[str, str], list[BenchmarkRun]]:
        """By algorithm and task."""
        groups: dict[tuple[str, str], list[BenchmarkRun]] = {}
        for run in self.runs:
            if not run.error:
                groups.setdefault((run.algorithm, run.task), []).append(run)
        return groups

    @property
    def algorithms(self) -> list[str]:
        return list(dict.fromkeys(algorithm for algorithm, _ in self.finished))

    @property
    def overall(self) -> dict[str, float]:
        """The score over all tasks of each algorithm that has one, best first."""
        rows = (row for row in self.summary if row.task == ALL)
        return {row.algorithm: row.iqm for row in sorted_best_first(rows, lambda row: -row.iqm)}

    @property
    def ranking(self) -> list[str]:
        """The algorithms, best first. Those that lack a task come last."""
        return list(dict.fromkeys([*self.overall, *self.algorithms]))

    @property
    def tasks(self) -> dict[str, BenchmarkRun]:
        """A finished run of each task, which tells its settings and the bots' regrets."""
        return {task: runs[0] for (_, task), runs in self.finished.items()}

    def scores(self, algorithm: str) -> dict[str, Floats]:
        """By task: each seed's final regret over random play's."""
        return {
            task: regrets_of(runs)[1][-1] / runs[0].bots["random"]
            for (name, task), runs in self.finished.items()
            if name == algorithm
        }

    @cached_property
    def curves(self) -> dict[tuple[str, str], RegretCurve]:
        """By algorithm and task."""
        return {pair: _curve(runs) for pair, runs in self.finished.items()}

    def steps_to_pass(self, algorithm: str, task: str, bot: str) -> int | None:
        """The first checkpoint from which the algorithm's curve stays below the bot's regret."""
        steps, regrets, _ = self.curves[algorithm, task]
        return statistics.steps_to_pass(steps, regrets, self.tasks[task].bots[bot])

    def probability_of_beating(self, algorithm: str, other: str, task: str) -> Comparison | None:
        """How often a run ends with less regret than the other's, at a task or at `all`."""
        ours, theirs = self.scores(algorithm), self.scores(other)
        tasks = list(self.tasks) if task == ALL else [task]
        if not all(each in ours and each in theirs for each in tasks):
            return None
        return statistics.probability_of_beating(*([x[t] for t in tasks] for x in (ours, theirs)))


def regrets_of(runs: Sequence[BenchmarkRun]) -> tuple[list[int], Floats]:
    """Return the steps at which every run had an agent, and regrets by checkpoint and seed."""
    regrets = np.array([[point.regret for point in run.curve] for run in runs], dtype=float).T
    known = ~np.isnan(regrets).any(axis=1)
    return np.array([point.steps for point in runs[0].curve])[known].tolist(), regrets[known]


def _curve(runs: Sequence[BenchmarkRun]) -> RegretCurve:
    steps, regrets = regrets_of(runs)
    return RegretCurve(steps, statistics.iqm(regrets), statistics.interval([regrets]))
