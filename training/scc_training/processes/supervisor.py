"""The process that starts users' code, holds it to its limits, and clears up after it.

It runs none of that code itself, so each process that it forks starts clean. It outlives its caller
for long enough to end them all.
"""

import ctypes
import gc
import multiprocessing
import os
import shutil
import signal
import sys
import time
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import wait
from pathlib import Path
from threading import Lock, Thread
from typing import Self

import psutil

from scc_agents.loading.source import is_notebook
from scc_training.processes import submission_process
from scc_training.processes.killing import TICK, descendants, is_alive, kill
from scc_training.processes.messages import Launch, Reply

# A fork saves importing NumPy and Gymnasium for each submission, but is safe only on Linux.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36
_MOST_OUTPUT = 2**20
_PIPE_HOLDS = 4096


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


def _begin(launch: Launch, pipe: submission_process.Pipe) -> None:
    _prctl(_SET_PARENT_DEATH_SIGNAL, getattr(signal, "SIGKILL", 0))
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform != "win32":
        os.setsid()  # its signals reach nobody else, and it has no terminal to read
    submission_process.run(launch, pipe)


class SupervisedProcess:
    """A submission's process, with those that it has started."""

    def __init__(self, launch: Launch) -> None:
        context = multiprocessing.get_context(launch.conditions.start_method or START_METHOD)
        self.launch, self.limits = launch, launch.conditions.limits
        self.pipe, theirs = context.Pipe()
        if sys.platform != "win32":  # no fork may hold it open, this one or a classmate's
            os.register_at_fork(after_in_child=self.pipe.close)
        self.process = context.Process(target=_begin, args=(launch, theirs))  # type: ignore[attr-defined]
        self.process.start()
        theirs.close()
        self.pid: int = self.process.pid
        self.family = {psutil.Process(self.pid)}
        self.cause: str | None = None  # of its end
        self._progress, self._moved_at = b"", time.monotonic()

    def send(self, question: bytes) -> None:
        """A question that overfills the pipe goes from a thread, in case it is never read."""

        def write() -> None:
            with suppress(OSError):
                self.pipe.send_bytes(question)

        if len(question) < _PIPE_HOLDS:
            write()
        else:
            Thread(target=write, daemon=True).start()

    def check(self, strays: list[psutil.Process]) -> None:
        """Note its new processes, cut its output short, and end it if it is too large or hung."""
        if self.cause:
            return
        found = strays or descendants(self.pid)
        self.family = {*filter(is_alive, self.family), *found}
        with suppress(OSError):
            if self.launch.output.stat().st_size > _MOST_OUTPUT:
                self.launch.output.write_bytes(self.launch.last_output())
        limit, patience = self.limits.megabytes, self.limits.patience
        if limit and _memory(self.family, limit * 2**20) > limit * 2**20:
            self.stop(f"out of memory (the limit is {limit:,g} MB)")
        elif patience and (progress := self.launch.progress.read_bytes()) != self._progress:
            self._progress, self._moved_at = progress, time.monotonic()
        elif patience and time.monotonic() > self._moved_at + patience:
            self.stop(f"hung: it took no step for {patience:g} s")

    def stop(self, cause: str) -> None:
        if sys.platform != "win32" and self.process.is_alive():
            size = self.launch.stack.stat().st_size
            os.kill(self.pid, submission_process.TELL_STACK)
            for _ in range(20):
                time.sleep(0.01)
                if self.launch.stack.stat().st_size > size:
                    break
        self.end()
        self.cause = cause

    def end(self) -> None:
        family = [*self.family, *(descendants(self.pid) if self.process.is_alive() else [])]
        if sys.platform != "win32" and not self.cause:
            with suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)
        kill(family)
        self.process.join()
        self.pipe.close()


def _memory(family: set[psutil.Process], limit: float) -> int:
    """Resident bytes. Forks share pages, which on Linux are counted once if it matters."""
    sizes = {}
    for process in family:
        with suppress(psutil.Error):
            sizes[process] = process.memory_info().rss
    if sys.platform == "linux" and len(sizes) > 1 and sum(sizes.values()) > limit:
        for process in sizes:
            with suppress(psutil.Error):
                sizes[process] = process.memory_full_info().pss
    return sum(sizes.values())


def _ending(code: int) -> str:
    if code < 0:
        return f"crashed Python ({signal.strsignal(-code)})"
    return f"exited with code {code}" if code < 256 else f"crashed Python (code {code:#x})"


class Supervisor:
    """Passes questions to users' code. It must be in a worker, whose other children it kills."""

    def __init__(self, scratch: Path) -> None:
        self._scratch, self._parent = scratch, os.getpid()
        self._children: dict[Path, SupervisedProcess] = {}  # by their scratch folders
        self._busy: SupervisedProcess | None = None  # the last one asked
        self._checked = 0.0

    def __enter__(self) -> Self:
        _prctl(_SET_CHILD_SUBREAPER, 1)
        self._lock = Lock()
        Thread(target=self._check_between_questions, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            for child in list(self._children.values()):
                self._dismiss(child.launch)
        if os.getppid() != self._parent:  # it was killed, and cannot clear up
            shutil.rmtree(self._scratch, ignore_errors=True)

    def __call__(self, launch: Launch, question: bytes | None, seconds: float) -> Reply | None:
        """Put a question to a submission, starting it if need be. No question ends it."""
        with self._lock:
            if question is not None:
                return self._answer(launch, question, seconds)
            self._dismiss(launch)
            return None

    def _answer(self, launch: Launch, question: bytes, seconds: float) -> Reply:
        if launch.scratch not in self._children:
            if isinstance(launch.code, Path) and is_notebook(launch.code):
                import_module("scc_agents.loading.notebooks")  # once, for all the forks
            gc.freeze()  # or each fork would copy every page, to look for garbage
            self._children[launch.scratch] = SupervisedProcess(launch)
        child = self._busy = self._children[launch.scratch]
        start = time.monotonic()
        answer = self._await(child, question, start + seconds)
        reply = Reply(answer, child.cause, time.monotonic() - start)
        if child.cause:
            self._dismiss(launch)
        return reply

    def _await(self, child: SupervisedProcess, question: bytes, deadline: float) -> bytes | None:
        try:
            child.send(question)
            while not child.cause:
                if wait([child.pipe], TICK):
                    answer = child.pipe.recv_bytes()
                    self._check()
                    return None if child.cause else answer
                if not child.process.is_alive():
                    raise EOFError
                self._check()
                if time.monotonic() > deadline and not child.cause:
                    child.stop(child.limits.out_of_time)
        except (EOFError, OSError):
            if not child.cause:
                child.process.join(1)
                code = child.process.exitcode
                child.stop("closed the pipe that it answers on" if code is None else _ending(code))
        return None

    def _check_between_questions(self) -> None:
        while True:
            time.sleep(TICK)
            with self._lock:
                self._check()

    def _check(self) -> None:
        if time.monotonic() - self._checked < TICK:
            return
        if self._busy:
            self._busy.check(self._strays() if len(self._children) == 1 else [])
        self._checked = time.monotonic()

    def _strays(self) -> list[psutil.Process]:
        """Linux hands this process the orphans of its children, however they left."""
        return descendants(os.getpid()) if sys.platform == "linux" else []

    def _dismiss(self, launch: Launch) -> None:
        if child := self._children.pop(launch.scratch, None):
            child.end()
        self._busy = None
        while not self._children and (strays := self._strays()):
            kill(strays)
            for stray in strays:
                with suppress(ChildProcessError):
                    os.waitpid(stray.pid, os.WNOHANG)
