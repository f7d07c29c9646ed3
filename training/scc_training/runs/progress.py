"""Showing how runs are getting on, on standard error."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from scc_env.words import Units
from scc_training.runs.record import Point
from scc_training.runs.training import Job

Show = Callable[[Job, Point], None]  # it may be called from several threads


def grade_text(point: Point, units: Units) -> str:
    """Such as "regret 0.012 pp"."""
    if point.regret is None:
        low, high = point.interval or (point.value, point.value)
        return f"simulated {units.value(low)} to {units.value(high)} (95%)"
    name = "regret" if point.exploitability is None else "exploitability"
    return f"{name} {units.gap(point.regret)}"


@contextmanager
def display(jobs: list[Job]) -> Iterator[Show]:
    """A bar for each run on a terminal. Elsewhere, a line for each tenth of it."""
    units = jobs[0].tables[0].variant.units
    console = Console(stderr=True, highlight=False)
    if not console.is_terminal:
        yield _lines(units)
        return
    bars = Progress(
        TextColumn("{task.description}"),
        BarColumn(bar_width=20),
        TextColumn("{task.completed:,.0f} steps"),
        TextColumn("{task.fields[grade]}"),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=console,
    )
    tasks = {job.folder: bars.add_task(_label(job), total=_total(job), grade="") for job in jobs}
    with bars:
        yield lambda job, point: bars.update(
            tasks[job.folder], completed=point.steps, grade=grade_text(point, units)
        )


def _lines(units: Units) -> Show:
    shown: set[tuple[str, int]] = set()
    lock = threading.Lock()

    def show(job: Job, point: Point) -> None:
        label, tenth = _label(job), min(10 * point.steps // _total(job), 10)
        with lock:
            if (label, tenth) not in shown:
                shown.add((label, tenth))
                line = f"{label}: {point.steps:,} steps, {grade_text(point, units)}"
                print(line, file=sys.stderr, flush=True)

    return show


def _label(job: Job) -> str:
    return f"{job.run.algo} seed {job.run.seed}"


def _total(job: Job) -> int:
    return int(job.run.hyperparams["n_timesteps"])
