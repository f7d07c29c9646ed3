"""What a grader, its supervisor and a submission's process tell each other."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from scc_env.checks import real_number

KEPT_OUTPUT = 4000  # bytes


@dataclass(frozen=True)
class Limits:
    """`seconds` is for all that a submission does: loading, and every answer. None is no limit."""

    seconds: float | None = None
    megabytes: float | None = None

    @property
    def out_of_time(self) -> str:
        return f"out of time (the limit is {self.seconds:g} s)"


def checked_limits(seconds: object, megabytes: object) -> Limits:
    return Limits(
        None if seconds is None else real_number("the time limit, in seconds,", seconds, 0.1, 1e5),
        None if megabytes is None else real_number("the memory limit, in MB,", megabytes, 100, 1e5),
    )


@dataclass(frozen=True)
class Launch:
    """One submission's code, and how to run it."""

    code: Path | str  # a file or a notebook, or else the name of a module
    function: str
    folder: Path  # its working folder
    scratch: Path  # ours, for the files below, which outlast a crash
    limits: Limits
    seed: int
    start_method: str | None = None  # as in multiprocessing. None is the best for the system.

    @property
    def home(self) -> Path:
        """Where its own modules are."""
        return self.code.parent if isinstance(self.code, Path) else self.folder

    @property
    def output(self) -> Path:
        return self.scratch / "output"

    @property
    def stack(self) -> Path:
        """Where it was when it crashed or was stopped, as faulthandler writes it."""
        return self.scratch / "stack"

    @property
    def skipped(self) -> Path:
        """A line for each part of its code that was not run."""
        return self.scratch / "skipped"

    @property
    def progress(self) -> Path:
        """One 64-bit number: which observation of a batch it is at, from 1. Else 0."""
        return self.scratch / "progress"

    def take_progress(self) -> int:
        """Read it, and clear it."""
        with self.progress.open("r+b") as file:
            number = int.from_bytes(file.read(), sys.byteorder)
            file.seek(0)
            file.write(bytes(8))
        return number

    def last_output(self, size: int) -> bytes:
        with self.output.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - size, 0))
            return file.read(size)


class Reply(NamedTuple):
    answer: bytes | None
    cause: str | None  # of its end, if there is no answer
    seconds: float
