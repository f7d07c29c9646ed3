"""The data that passes between a caller, its supervisor and the process that runs a user's code."""

import os
from array import array
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from scc_env.checks import real_number
from scc_training.processes.confinement import Confinement

KEPT_OUTPUT = 4000  # bytes
PROGRESS_BYTES = 512

Code = Path | str | bytes
"""A file or a notebook, the name of a module, or the snapshot of a live function."""


@dataclass(frozen=True)
class Limits:
    """What a user's code may take. None is no limit."""

    seconds: float | None = None  # for loading and every answer together
    megabytes: float | None = None
    patience: float | None = None  # seconds between one step of an algorithm and the next

    @property
    def out_of_time(self) -> str:
        return f"out of time (the limit is {self.seconds:g} s)"


def checked_limits(seconds: object, megabytes: object) -> Limits:
    return Limits(
        None if seconds is None else real_number("the time limit, in seconds,", seconds, 0.1, 1e5),
        None if megabytes is None else real_number("the memory limit, in MB,", megabytes, 100, 1e5),
    )


@dataclass(frozen=True)
class Conditions:
    """How a runner runs any code."""

    limits: Limits
    confinement: Confinement | None = None
    shown: tuple[int, ...] = ()  # Of streams 1 and 2, these go to the caller's standard error.
    start_method: str | None = None  # as in multiprocessing. None is the best for the system.


@dataclass(frozen=True)
class Launch:
    """One user's code, and how to run it."""

    code: Code
    function: str
    folder: Path  # its working folder
    scratch: Path  # holds the files below, which outlast a crash
    seed: int
    conditions: Conditions

    @property
    def home(self) -> Path:
        """The folder of the code's own modules."""
        return self.code.parent if isinstance(self.code, Path) else self.folder

    @property
    def output(self) -> Path:
        return self.scratch / "output"

    @property
    def stack(self) -> Path:
        """Where the code was when it crashed or was stopped, as faulthandler writes it."""
        return self.scratch / "stack"

    @property
    def skipped(self) -> Path:
        """A line for each part of the code that was not run."""
        return self.scratch / "skipped"

    @property
    def progress(self) -> Path:
        """A row's length, the count of answers or steps so far, and the row being asked about."""
        return self.scratch / "progress"

    def take_progress(self) -> tuple[int, list[int]]:
        """Read and clear the count and the row, which is empty if there is none."""
        length, asked, *row = array("q", self.progress.read_bytes())
        with self.progress.open("r+b") as file:
            file.write(bytes(PROGRESS_BYTES))
        return asked, row[:length]

    def last_output(self) -> bytes:
        with self.output.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - KEPT_OUTPUT, 0))
            return file.read(KEPT_OUTPUT)


def own_folder(scratch: Path) -> Path:
    """The part of a launch's scratch folder in which confined code may write."""
    return scratch / "own"


class Failure(NamedTuple):
    """An error in the process of a user's code, by the fields of `InputError`."""

    kind: str
    cause: str
    subject: str = ""
    advice: str = ""
    is_its_own: bool = True  # The code raised it, as against giving an answer that we refuse.
    traceback: str = ""


class Reply(NamedTuple):
    answer: bytes | None
    cause: str | None  # of the process's end, if there is no answer
    seconds: float
