"""Showing that a long evaluation is getting on: a bar on a terminal, and elsewhere a few lines."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

QUIET_SECONDS = 10  # between lines, so that a short job prints none


@contextmanager
def progress(doing: str, total: int) -> Iterator[Callable[[], None]]:
    """Gives a function to call after each of `total` steps. It writes to standard error only."""
    console = Console(file=sys.stderr, highlight=False)
    if not (console.is_interactive or console.is_jupyter):
        yield _lines(doing, total)
        return
    columns = TextColumn(doing), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(doing, total=total)
        yield lambda: bar.advance(task)


def _lines(doing: str, total: int) -> Callable[[], None]:
    done, last = 0, time.monotonic()

    def advance() -> None:
        nonlocal done, last
        done += 1
        if time.monotonic() - last >= QUIET_SECONDS and done < total:
            print(f"{doing}: {done:,} of {total:,}", file=sys.stderr, flush=True)
            last = time.monotonic()

    return advance
