"""Running one training or several side by side, with a progress display and a clean stop."""

import os
import signal
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from scc_env.words import Units
from scc_training.runs.record import Point, Run
from scc_training.runs.training import Training

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@dataclass(frozen=True)
class Job:
    run: Run
    folder: Path
    earlier: Path | None = None
    tensorboard: Path | None = None


@contextmanager
def caught_signals() -> Iterator[list[int]]:
    """Collect Ctrl-C and SIGTERM rather than die of them. A second Ctrl-C is not held back."""
    caught: list[int] = []

    def note(number: int, frame: object) -> None:
        if caught and number == signal.SIGINT:
            raise KeyboardInterrupt
        caught.append(number)

    before = [signal.signal(number, note) for number in STOP_SIGNALS]
    try:
        yield caught
    finally:
        for number, handler in zip(STOP_SIGNALS, before, strict=True):
            signal.signal(number, handler)


def launch(jobs: list[Job], units: Units) -> int:
    """Train to the end and return 0, or until a signal and return its number."""
    with caught_signals() as caught, _display(jobs, units) as show:
        if len(jobs) == 1:
            _train(jobs[0], lambda: bool(caught), lambda point: show(0, point))
        else:
            _train_together(jobs, caught, show)
    return caught[0] if caught else 0


def _train(job: Job, stopping: Callable[[], bool], show: Callable[[Point], Any]) -> None:
    training = Training(job.run, job.folder, job.earlier)
    if job.tensorboard is None:
        training.go(stopping, show)
        return
    from torch.utils.tensorboard import SummaryWriter

    def log(point: Point) -> None:
        show(point)
        for name in ("value", "regret", "exploitability"):
            if (figure := getattr(point, name)) is not None:
                writer.add_scalar(f"eval/{name}", figure, point.steps)

    writer: Any
    with SummaryWriter(job.tensorboard) as writer:
        training.go(stopping, log)


def _work(job: Job, stop_file: Path, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears it too, and says when to stop
    with caught_signals() as caught:
        _train(job, lambda: bool(caught) or stop_file.exists() or os.getppid() != parent, id)


def _train_together(jobs: list[Job], caught: list[int], show: Callable[[int, Point], None]) -> None:
    """Workers tell their progress through run.json, and are told to stop through a file."""
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(1) as thread:
        stop_file = Path(scratch, "stop")
        # With one job joblib would stay in this thread, which cannot catch signals.
        parallel = joblib.Parallel(n_jobs=max(2, min(len(jobs), joblib.cpu_count())))
        calls = [joblib.delayed(_work)(job, stop_file, os.getpid()) for job in jobs]
        outcome = thread.submit(parallel, calls)
        waiting = True
        while waiting:
            waiting = bool(wait([outcome], timeout=0.2).not_done)
            if caught:
                stop_file.touch()
            for index, job in enumerate(jobs):
                for point in Run.open(job.folder).curve[-1:]:
                    show(index, point)
        if not caught:  # a worker that a signal met while starting up dies of it
            outcome.result()


@contextmanager
def _display(jobs: list[Job], units: Units) -> Iterator[Callable[[int, Point], None]]:
    """A bar for each run on a terminal. Elsewhere, a line for each tenth of it."""
    console = Console(stderr=True, highlight=False)
    columns = (
        TextColumn("{task.description}"),
        BarColumn(bar_width=20),
        TextColumn("{task.completed:,.0f} steps"),
        TextColumn("{task.fields[grade]}"),
        TimeRemainingColumn(elapsed_when_finished=True),
    )
    progress = Progress(*columns, console=console, disable=not console.is_terminal)
    labels = [f"{job.run.algo} seed {job.run.seed}" for job in jobs]
    totals = [job.run.hyperparams["n_timesteps"] for job in jobs]
    tasks = [progress.add_task(x, total=n, grade="") for x, n in zip(labels, totals, strict=True)]
    tenths = [-1] * len(jobs)

    def show(index: int, point: Point) -> None:
        if point.regret is None:
            low, high = point.interval or (point.value, point.value)
            grade = f"simulated {low:.1%} to {high:.1%} (95%)"
        else:
            name = "regret" if point.exploitability is None else "exploitability"
            grade = f"{name} {units.gap(point.regret)}"
        progress.update(tasks[index], completed=point.steps, grade=grade)
        tenth = min(10 * point.steps // totals[index], 10)
        if not console.is_terminal and tenth > tenths[index]:
            tenths[index] = tenth
            console.print(f"{labels[index]}: {point.steps:,} steps, {grade}")

    with progress:
        yield show
