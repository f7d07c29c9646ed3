"""The worker pool: running tasks in other processes, one task at a time in each.

A worker reads tasks from its standard input and answers on its standard output. When its input
closes, as it does when its parent is killed, it gets a SIGTERM. That interrupts the task, unless
the task handles the signal in order to save its work.

The pools of `multiprocessing` and loky do not fit. When one of their workers dies they fail the
other tasks too, and their workers outlive a killed parent and inherit all of its variables.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue
from typing import IO, Any, Generic, TypeVar

import cloudpickle

from scc_env.checks import InputError
from scc_training.processes.killing import GRACE, TICK, descendants, kill

T = TypeVar("T")
ORPHAN_SECONDS = 60.0  # for a worker to save its work, once its input has closed
_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "MPLBACKEND": "Agg",  # so that plt.show() waits for nobody
    "PYTHONBREAKPOINT": "0",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
}
_replies: IO[bytes] | None = None  # in a worker, the pipe to its parent


class WorkerLost(ChildProcessError):
    """A worker ended before it answered. The text completes "the process ..."."""


class CannotSend(InputError):
    """A function or a task cannot be pickled, or a worker cannot unpickle it."""


@dataclass(frozen=True)
class TaskResult(Generic[T]):
    """How a task ended. `error` is what it raised, or a `WorkerLost`."""

    task: T
    value: Any = None
    error: Exception | None = None


def run_in_workers(
    function: Callable[[T], object],
    tasks: Iterable[T],
    jobs: int | None = None,
    *,
    on_message: Callable[[T, Any], object] = lambda task, message: None,
    stopping: Callable[[], bool] = lambda: False,
) -> Generator[TaskResult[T], None, None]:
    """Yield each task's result as it ends. Closing the generator ends every process it started.

    A task that raises or crashes leaves the others running.

    :param function: sent once to each worker, as to `WorkerProcess`
    :param jobs: the most workers; by default one for each core
    :param on_message: is given, in the caller's thread, whatever a task passes to `send`
    :param stopping: once it is true no task starts, and those that are running get a SIGTERM
    """
    import joblib  # slow to import; it counts the cores that a container is really given

    waiting = list(tasks)[::-1]
    size = jobs or joblib.cpu_count()
    busy: dict[WorkerProcess, T] = {}
    idle: list[WorkerProcess] = []
    events: SimpleQueue[tuple[WorkerProcess, object]] = SimpleQueue()

    def run(worker: WorkerProcess, task: T) -> None:
        try:
            value = worker.call(task, on_message=lambda message: events.put((worker, message)))
            events.put((worker, TaskResult(task, value)))
        except Exception as error:
            events.put((worker, TaskResult(task, error=error)))

    with ThreadPoolExecutor(size) as threads:
        try:
            while busy or (waiting and not stopping()):
                while waiting and len(busy) < size and not stopping():
                    worker = idle.pop() if idle else WorkerProcess(function)
                    busy[worker] = waiting.pop()
                    threads.submit(run, worker, busy[worker])
                for worker in busy if stopping() else ():
                    worker.stop()
                try:
                    worker, event = events.get(timeout=TICK)
                except Empty:
                    continue
                if not isinstance(event, TaskResult):
                    on_message(busy[worker], event)
                    continue
                if waiting and worker.process.poll() is None:
                    idle.append(worker)
                else:
                    worker.close()
                del busy[worker]
                yield event
        finally:
            with ThreadPoolExecutor(size) as closers:  # which a second Ctrl-C cannot cut short
                list(closers.map(WorkerProcess.close, [*busy, *idle]))


class WorkerProcess:
    """A process that holds a copy of `function`, and calls it on request. Close it after use.

    A callable object keeps its state between calls. If it is a context manager, the worker enters
    it before the first call and leaves it on the way out.

    :param variables: its environment variables, if not the caller's
    """

    def __init__(
        self, function: Callable[..., object], variables: Mapping[str, str] = os.environ
    ) -> None:
        self._unsent: bytes | None = _pickled(function)
        path = os.pathsep.join(os.path.abspath(each) for each in sys.path)  # noqa: PTH100
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**variables, **_ENVIRONMENT, "PYTHONPATH": path},
            start_new_session=True,  # Ctrl-C goes to the parent alone, which says when to stop
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert self.process.stdin and self.process.stdout
        self._requests, self._replies = self.process.stdin, self.process.stdout

    def call(self, *arguments: object, on_message: Callable[[Any], object] = print) -> Any:
        """Return what the function returns, or raise what it raises, or `WorkerLost`."""
        if self._unsent:
            self._exchange(self._unsent, on_message)
            self._unsent = None
        return self._exchange(_pickled(arguments), on_message)

    def _exchange(self, request: bytes, on_message: Callable[[Any], object]) -> Any:
        with suppress(OSError, ValueError):  # it has died or been stopped, as the read will show
            pickle.dump(request, self._requests)
            self._requests.flush()
        while True:
            try:
                reply = pickle.load(self._replies)
            except (EOFError, OSError, ValueError, pickle.UnpicklingError):
                raise WorkerLost(_how_it_ended(self.process.wait())) from None
            kind, content = pickle.loads(reply)
            if kind == "error":
                raise content
            if kind == "value":
                return content
            on_message(content)

    def stop(self) -> None:
        """Ask the worker to leave. The call in progress may still answer."""
        with suppress(OSError):
            self._requests.close()

    def close(self) -> None:
        """End the worker and all that it started, even during another thread's `call`."""
        family = descendants(self.process.pid) if self.process.poll() is None else []
        try:
            self.stop()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(GRACE)
        finally:
            self.process.kill()
            kill(family)
            self.process.wait()
            self._replies.close()


def send(message: object) -> None:
    """From a task, pass a message to the pool's `on_message`. Outside a worker it does nothing."""
    _reply("message", message)


def _pickled(content: object) -> bytes:
    try:
        return bytes(cloudpickle.dumps(content))  # it may hold a function from a notebook
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise CannotSend(f"cannot be sent to another process ({error})") from error


def _unpickled(request: bytes) -> Any:
    try:
        return pickle.loads(request)
    except (ImportError, AttributeError) as error:  # only the caller can import it
        raise CannotSend(f"cannot be sent to another process ({error})") from error


def _how_it_ended(code: int) -> str:
    if code >= 0:
        return f"left early (exit code {code})"
    return f"was killed by signal {-code}" + (", perhaps for lack of memory" if code == -9 else "")


def _reply(kind: str, content: object) -> None:
    if _replies:
        data = memoryview(pickle.dumps(_pickled((kind, content))))
        with suppress(OSError):  # the parent has gone, but the task may still have work to save
            while data:
                data = data[_replies.write(data) :]


def _reply_with_error(error: Exception) -> None:
    where = "".join(traceback.format_exception(error))
    try:
        error = pickle.loads(_pickled(error))
    except Exception:  # such as a class whose arguments are not its `args`
        error = RuntimeError(f"{type(error).__name__}: {error}")
    error.add_note(f"In the worker:\n{where}")
    _reply("error", error)


def _read_requests(pipe: int, requests: SimpleQueue[bytes]) -> None:
    with suppress(EOFError, pickle.UnpicklingError), os.fdopen(pipe, "rb", closefd=False) as file:
        while True:
            requests.put(pickle.load(file))
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGTERM)
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    requests.put(b"")
    time.sleep(ORPHAN_SECONDS)
    kill(descendants(os.getpid()))
    os._exit(1)


def _interrupt(number: int, frame: object) -> None:
    signal.signal(number, lambda *_: None)  # what follows is the clearing up
    raise KeyboardInterrupt


def _serve() -> None:
    """Run a worker. Its first request is its function, and each later one holds arguments."""
    global _replies
    # The pipes move aside, so that a stray print or read, or a fork, cannot touch them.
    pipes, nothing = (os.dup(0), os.dup(1)), os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    if sys.platform != "win32":
        for pipe in pipes:
            os.register_at_fork(after_in_child=partial(os.dup2, nothing, pipe))
    _replies = os.fdopen(pipes[1], "wb", buffering=0)
    requests: SimpleQueue[bytes] = SimpleQueue()
    function: Any = None
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        signal.signal(signal.SIGTERM, _interrupt)
        threading.Thread(target=_read_requests, args=(pipes[0], requests), daemon=True).start()
        while request := requests.get():
            try:
                if function is None:
                    function, value = _unpickled(request), None
                    if isinstance(function, AbstractContextManager):
                        stack.enter_context(function)
                else:
                    value = function(*_unpickled(request))
                _reply("value", value)
            except Exception as error:
                _reply_with_error(error)
        signal.signal(signal.SIGTERM, lambda *_: None)
