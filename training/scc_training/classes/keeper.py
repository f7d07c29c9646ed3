"""The process that starts submissions, holds them to their limits, and clears up after them.

It runs none of their code, and outlives whoever called it for long enough to end them all.
"""

import ctypes
import gc
import multiprocessing
import os
import signal
import sys
import time
from contextlib import suppress
from multiprocessing.connection import wait
from threading import Thread

import psutil

from scc_training.classes import program, workers
from scc_training.classes.job import KEPT_OUTPUT, Job, Reply

# A fork saves importing NumPy and Gymnasium for each submission, but is safe only on Linux.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36
_MOST_OUTPUT = 2**20
_PIPE_HOLDS = 4096


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


def _begin(job: Job, pipe: program.Pipe) -> None:
    _prctl(_SET_PARENT_DEATH_SIGNAL, getattr(signal, "SIGKILL", 0))
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform != "win32":
        os.setsid()  # its signals reach nobody else, and it has no terminal to read
    program.run(job, pipe)


class Child:
    """A submission's process, with those that it has started."""

    def __init__(self, job: Job, start_method: str) -> None:
        context = multiprocessing.get_context(start_method)
        self.job = job
        self.pipe, theirs = context.Pipe()
        if sys.platform != "win32":  # no fork may hold it open, this one or a classmate's
            os.register_at_fork(after_in_child=self.pipe.close)
        self.process = context.Process(target=_begin, args=(job, theirs))  # type: ignore[attr-defined]
        self.process.start()
        theirs.close()
        self.pid: int = self.process.pid
        self.family = {psutil.Process(self.pid)}
        self.cause: str | None = None  # of its end

    def send(self, question: bytes) -> None:
        """A question that overfills the pipe goes from a thread, in case it is never read."""

        def write() -> None:
            with suppress(OSError):
                self.pipe.send_bytes(question)

        if len(question) < _PIPE_HOLDS:
            write()
        else:
            Thread(target=write, daemon=True).start()

    def look(self, strays: list[psutil.Process]) -> None:
        """Note its new processes, cut its output short, and end it if it is too large."""
        if self.cause:
            return
        found = strays or workers.descendants(self.pid)
        self.family = {*filter(workers.is_alive, self.family), *found}
        with suppress(OSError):
            if self.job.output.stat().st_size > _MOST_OUTPUT:
                last = self.job.last_output(KEPT_OUTPUT)
                self.job.output.write_bytes(last)
        limit = self.job.limits.megabytes
        if limit and _memory(self.family, limit * 2**20) > limit * 2**20:
            self.stop(f"out of memory (the limit is {limit:,g} MB)")

    def stop(self, cause: str) -> None:
        if sys.platform != "win32" and self.process.is_alive():
            size = self.job.stack.stat().st_size
            os.kill(self.pid, program.TELL_STACK)
            for _ in range(20):
                time.sleep(0.01)
                if self.job.stack.stat().st_size > size:
                    break
        self.end()
        self.cause = cause

    def end(self) -> None:
        family = [*self.family, *(workers.descendants(self.pid) if self.process.is_alive() else [])]
        if sys.platform != "win32" and not self.cause:
            with suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)
        workers.kill(family)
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


class Keeper:
    def __init__(self) -> None:
        self._children: dict[Job, Child] = {}
        self._busy: Child | None = None  # the last one asked
        self._owner = workers.owner()
        self._looked = time.monotonic()

    def answer(self, job: Job, question: bytes | None, seconds: float) -> Reply | None:
        """Put a question to a job, starting it if need be. No question means that it is done."""
        if question is None:
            self._dismiss(job)
            return None
        if job not in self._children:
            self._children[job] = Child(job, job.start_method or START_METHOD)
        child = self._busy = self._children[job]
        start = time.monotonic()
        answer = self._await(child, question, start + seconds)
        reply = Reply(answer, child.cause, time.monotonic() - start)
        if child.cause:
            self._dismiss(job)
        return reply

    def _await(self, child: Child, question: bytes, deadline: float) -> bytes | None:
        try:
            child.send(question)
            while not child.cause:
                if wait([child.pipe], workers.TICK):
                    answer = child.pipe.recv_bytes()
                    self.look()
                    return None if child.cause else answer
                if not child.process.is_alive():
                    raise EOFError
                self.look()
                if time.monotonic() > deadline and not child.cause:
                    child.stop(child.job.limits.out_of_time)
        except (EOFError, OSError):
            if not child.cause:
                child.process.join(1)
                code = child.process.exitcode
                child.stop("closed the pipe that it answers on" if code is None else _ending(code))
        return None

    def look(self) -> None:
        if time.monotonic() - self._looked < workers.TICK:
            return
        if not workers.is_alive(self._owner):
            raise KeyboardInterrupt
        if self._busy:
            self._busy.look(self._strays() if len(self._children) == 1 else [])
        self._looked = time.monotonic()

    def _strays(self) -> list[psutil.Process]:
        """Linux hands this process the orphans of its children, however they left."""
        return workers.descendants(os.getpid()) if sys.platform == "linux" else []

    def _dismiss(self, job: Job) -> None:
        if child := self._children.pop(job, None):
            child.end()
        self._busy = None
        while not self._children and (strays := self._strays()):
            workers.kill(strays)
            for stray in strays:
                with suppress(ChildProcessError):
                    os.waitpid(stray.pid, os.WNOHANG)

    def close(self) -> None:
        for job in list(self._children):
            self._dismiss(job)


def main() -> None:
    gc.freeze()  # or each fork would copy every page, to look for garbage
    _prctl(_SET_CHILD_SUBREAPER, 1)
    keeper = Keeper()
    try:
        workers.serve(keeper.answer, keeper.look)
    finally:
        keeper.close()


if __name__ == "__main__":
    main()
