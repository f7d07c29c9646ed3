"""Our own helper processes: calling one, being one, and ending one.

`multiprocessing` would run the caller's script again in each, and let Ctrl-C reach them all.
"""

import os
import pickle
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import psutil

TICK = 0.05  # seconds between looks at anything that is watched
_GRACE = 5.0
_OWNER = "SCC_ENV_OWNER"  # the process that the user started
_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "MPLBACKEND": "Agg",  # so that plt.show() waits for nobody
    "PYTHONBREAKPOINT": "0",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
}


class WorkerLost(Exception):
    """A helper process ended before it answered."""


class Worker:
    """`python -m module`, which calls `serve`. Close it, to leave no process behind."""

    def __init__(self, module: str) -> None:
        path = os.pathsep.join(os.path.abspath(each) for each in sys.path)  # noqa: PTH100
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={_OWNER: str(os.getpid()), **os.environ, **_ENVIRONMENT, "PYTHONPATH": path},
            start_new_session=True,  # Ctrl-C goes to the owner alone, who clears up in order
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def call(self, *request: object) -> Any:
        assert self._process.stdin and self._process.stdout
        message = pickle.dumps(request)
        try:
            self._process.stdin.write(message)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
            raise WorkerLost from error

    def close(self) -> None:
        """Any thread may call this, in the middle of another's `call`."""
        family = descendants(self._process.pid) if self._process.poll() is None else []
        try:
            self._process.terminate()  # on Windows this gives it no chance to clear up
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_GRACE)
        finally:
            self._process.kill()
            kill(family)
            self._process.wait()
            for pipe in filter(None, (self._process.stdin, self._process.stdout)):
                with suppress(OSError):
                    pipe.close()


def serve(answer: Callable[..., object], between: Callable[[], None] = lambda: None) -> None:
    """Answer a `Worker`'s calls, then return. `between` runs at each tick while none comes."""
    # The pipes move aside, so that a stray print or read cannot touch them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    if sys.platform != "win32":
        for pipe in (requests, replies):
            os.register_at_fork(after_in_child=pipe.close)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        while True:
            while sys.platform != "win32" and not select.select([requests], [], [], TICK)[0]:
                between()
            try:
                request = pickle.load(requests)
            except (EOFError, pickle.UnpicklingError):
                return
            reply = memoryview(pickle.dumps(answer(*request)))
            while reply:
                reply = reply[replies.write(reply) :]
    except (BrokenPipeError, KeyboardInterrupt):
        return
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # what follows is the clearing up


def owner() -> psutil.Process:
    """In a helper, the process that the user started."""
    try:
        return psutil.Process(int(os.environ[_OWNER]))
    except psutil.NoSuchProcess:
        sys.exit()


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def descendants(pid: int) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return []


def kill(processes: Iterable[psutil.Process]) -> None:
    """Kill them and wait. psutil makes sure that no id has passed to another process."""
    killed = []
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
            killed.append(process)
    deadline = time.monotonic() + _GRACE
    while any(map(is_alive, killed)) and time.monotonic() < deadline:
        time.sleep(0.002)
