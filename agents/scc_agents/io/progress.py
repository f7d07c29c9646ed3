"""Progress on standard error: bars on a terminal, and elsewhere a few lines."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import count
from typing import Any

QUIET_SECONDS = 10  # between lines that hold only a count, so that a short job prints none

Update = Callable[[str, int, str], None]  # a task's label, how much of it is done, and a note


@contextmanager
def progress(doing: str, total: int) -> Iterator[Callable[[], None]]:
    """Gives a function to call after each of `total` steps. Its bar goes when the work is done."""
    done = count(1)
    with progress_of({doing: total}, transient=True) as update:
        yield lambda: update(doing, next(done), "")


@contextmanager
def progress_of(totals: Mapping[str, int], transient: bool = False) -> Iterator[Update]:
    """Follow several tasks, by label. Off a terminal, each one's note is printed every tenth.

    The light install has no `rich`, and always gets those lines.
    """
    if not find_spec("rich") or not (console := _console()).is_interactive:
        yield _lines(totals)
        return
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=20),
        TextColumn("{task.fields[text]}", markup=False),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=console,
        transient=transient,
        redirect_stdout=False,
    ) as bars:
        tasks = {label: bars.add_task(label, total=n, text="") for label, n in totals.items()}
        yield lambda label, done, note: bars.update(
            tasks[label], completed=done, text=note or f"{done:,} of {totals[label]:,}"
        )


def _console() -> Any:
    from rich.console import Console

    return Console(file=sys.stderr, highlight=False)


def _lines(totals: Mapping[str, int]) -> Update:
    tenths: dict[str, int] = {}
    last = time.monotonic()

    def update(label: str, done: int, note: str) -> None:
        nonlocal last
        total = totals[label]
        tenth = min(10 * done // total, 10)
        overdue = time.monotonic() - last >= QUIET_SECONDS and done < total
        if overdue or (note and tenth != tenths.get(label)):
            tenths[label], last = tenth, time.monotonic()
            text = note or f"{done:,} of {total:,}"
            print(f"{label}: {text}\n", end="", file=sys.stderr, flush=True)  # whole, among threads

    return update
