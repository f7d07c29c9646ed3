"""Keeping a command running when its standard streams are closed, full, or take only ASCII."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO

from scc_agents.io.terminal import RESPELL


class Outlet:
    """An output stream that drops what it cannot write, and remembers why."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self.failure: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)

    def write(self, text: str) -> int:
        with self._surviving():
            self.stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._surviving():
            self.stream.flush()

    def finish(self) -> None:
        """Raise if output was lost, unless its reader closed the pipe, as `head` does."""
        self.flush()
        if self.failure and not isinstance(self.failure, BrokenPipeError):
            raise OSError(f"cannot write to standard output ({self.failure.strerror})")

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = self.failure or error
            _to_nowhere(self.stream)  # or Python would try again as it exits
            if self is sys.stdout:
                _to_nowhere(sys.stdin)  # nobody can see a question, so none gets an answer


def _to_nowhere(stream: TextIO) -> None:
    with suppress(OSError), open(os.devnull, "r+b") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), stream.fileno())


@contextmanager
def guarded() -> Iterator[Outlet]:
    """Wrap standard output and standard error in `Outlet`s, and yield that of standard output."""
    # Reopen closed streams in this order, so that each gets its usual file descriptor back.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
    before = sys.stdout, sys.stderr
    for stream in before:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=RESPELL)
    sys.stdout, sys.stderr = out, err = tuple(map(Outlet, before))
    try:
        yield out
    finally:
        out.flush()
        err.flush()
        sys.stdout, sys.stderr = before
