"""Timing and printing, shared by the benchmarks."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

POT = "ShipCaptainCrew-v0"


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak resident size


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def from_cold(*words: str | Path) -> Cost:
    """Run `python words...` in a new process, imports and all."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        child = subprocess.Popen([sys.executable, *words], stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)  # unlike Popen.wait, it gives the memory used
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            output.seek(0)
            raise RuntimeError(f"{child.args!r} failed:\n{output.read().decode()}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - start, usage.ru_maxrss * unit / 1e6)


def command(name: str, *words: str | Path) -> Cost:
    """Run an installed command, such as scc-train, from cold."""
    return from_cold(Path(sys.executable).with_name(name), *words)


def spread(figures: Sequence[float], form: str) -> str:
    """The median, and the range."""
    return f"{median(figures):{form}} ({min(figures):{form}} to {max(figures):{form}})"


def show(work: str, figures: str) -> None:
    print(f"  {work:<38}{figures}", flush=True)


def is_quick() -> bool:
    """Whether this benchmark was started with --quick."""
    return "--quick" in sys.argv[1:]
