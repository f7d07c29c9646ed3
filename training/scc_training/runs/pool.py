"""Training in worker processes, one to a core.

A worker reads jobs from its standard input and answers on its standard output. Closing its input
asks it to save and leave, and a parent that is killed closes it too. The stock pools will not do:
when one of their workers dies they kill the rest, and theirs outlive a killed parent.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from queue import Empty, SimpleQueue

import cloudpickle

from scc_env.checks import InputError
from scc_training.runs.record import Point
from scc_training.runs.trainer import Show, TrainingJob

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def in_workers(jobs: list[TrainingJob], stopping: Callable[[], bool], show: Show) -> None:
    """A job that fails leaves the others to finish, and its error is raised after them."""
    import joblib  # slow to import; it counts the cores that a container is really given

    waiting: SimpleQueue[TrainingJob] = SimpleQueue()
    for job in jobs:
        waiting.put(job)
    size = min(len(jobs), joblib.cpu_count())
    workers: list[Worker] = []
    with ThreadPoolExecutor(size) as threads:
        try:
            workers.extend(Worker() for _ in range(size))
            outcomes = [threads.submit(each.serve, waiting, stopping, show) for each in workers]
            while wait(outcomes, timeout=0.1).not_done:
                if stopping():
                    for worker in workers:
                        worker.dismiss()
        finally:  # they have left by now, unless a second Ctrl-C has come
            for worker in workers:
                worker.process.kill()
    for outcome in outcomes:
        outcome.result()


class Worker:
    """The parent's end of one worker process."""

    def __init__(self) -> None:
        self.process = _start()
        assert self.process.stdin and self.process.stdout
        self.orders, self.answers = self.process.stdin, self.process.stdout

    def serve(
        self, waiting: SimpleQueue[TrainingJob], stopping: Callable[[], bool], show: Show
    ) -> None:
        """Hand over one job after another."""
        try:
            with suppress(Empty):
                while not stopping():
                    self._follow(waiting.get_nowait(), stopping, show)
        finally:
            self.dismiss()
            self.answers.close()
            self.process.wait()

    def dismiss(self) -> None:
        with suppress(OSError):
            self.orders.close()

    def _follow(self, job: TrainingJob, stopping: Callable[[], bool], show: Show) -> None:
        order = _packed(job)
        with suppress(OSError, ValueError):  # it has died or been dismissed, as its answer shows
            pickle.dump(order, self.orders)
            self.orders.flush()
        while isinstance(answer := self._answer(job), Point):
            show(job, answer)
        if isinstance(answer, ChildProcessError) and stopping():
            return  # a signal to the whole group ends a worker that is still starting up
        if answer is not None:
            raise answer

    def _answer(self, job: TrainingJob) -> Point | Exception | None:
        try:
            answer: Point | Exception | None = pickle.load(self.answers)
        except (EOFError, pickle.UnpicklingError):
            code = self.process.wait()
            how = f"was killed by signal {-code}" if code < 0 else f"left early (exit code {code})"
            hint = ", perhaps for lack of memory" if code == -9 else ""
            return ChildProcessError(f"the process that trained {job.folder} {how}{hint}")
        return answer


def _packed(job: TrainingJob) -> bytes:
    try:
        return bytes(cloudpickle.dumps(job))  # an opponent may be a function from a notebook
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"an opponent cannot be sent to another process ({error}): "
            "train one seed at a time, in the main thread"
        ) from error


def _start() -> subprocess.Popen[bytes]:
    """Start a worker that is deaf to Ctrl-C from birth: the parent says when to stop."""
    words = [sys.executable, "-P", "-m", "scc_training.runs.worker"]
    env = os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    pipe = subprocess.PIPE
    if sys.platform == "win32":
        apart = subprocess.CREATE_NEW_PROCESS_GROUP
        return subprocess.Popen(words, stdin=pipe, stdout=pipe, env=env, creationflags=apart)
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # a child inherits it
    try:
        return subprocess.Popen(words, stdin=pipe, stdout=pipe, env=env)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
