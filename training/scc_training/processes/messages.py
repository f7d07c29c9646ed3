"""What a grader, its supervisor and a submission's process tell each other."""

import os
from array import array
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from scc_env.checks import real_number

KEPT_OUTPUT = 4000  # bytes
PROGRESS_BYTES = 512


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
        """The row that it is being asked about: its length, how many came before, and the row."""
        return self.scratch / "progress"

    def take_progress(self) -> tuple[int, list[int]]:
        """Read how many rows came before and the row, which is empty if there is none. Clear it."""
        with self.progress.open("r+b") as file:
            length, asked, *row = array("q", file.read(PROGRESS_BYTES))
            file.seek(0)
            file.write(bytes(PROGRESS_BYTES))
        return asked, row[:length]

    def last_output(self, size: int) -> bytes:
        with self.output.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - size, 0))
            return file.read(size)


class Failure(NamedTuple):
    """An error in a submission's process, by the fields of `InputError`."""

    kind: str
    cause: str
    subject: str
    advice: str
    is_its_own: bool  # The code raised it, as against giving an answer that we refuse.


class Reply(NamedTuple):
    answer: bytes | None
    cause: str | None  # of its end, if there is no answer
    seconds: float
