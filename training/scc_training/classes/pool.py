"""Sharing a class among graders, each in a process of its own."""

from collections.abc import Generator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from threading import Lock, local

from scc_training.classes import grader
from scc_training.classes.grader import Marked
from scc_training.classes.hosting import Host
from scc_training.classes.job import Limits
from scc_training.classes.workers import Worker, WorkerLost
from scc_training.report.reference import Reference


def mark_all(
    entries: Mapping[str, Path], function: str, limits: Limits, reference: Reference, jobs: int
) -> Generator[Marked, None, None]:
    """Each entry's result, in any order. Closing this ends every process that it started."""
    left = dict(entries)
    if min(jobs, len(left)) > 1 and (task := grader.pack(function, limits, reference)):
        graders, threads = _Graders(task), ThreadPoolExecutor(jobs)
        try:
            asked = {threads.submit(graders.mark, *each): each[0] for each in left.items()}
            for future in as_completed(asked):
                name = asked.pop(future)
                try:
                    marked = future.result()
                except WorkerLost:  # such as by a model that is too large for the machine
                    marked = grader.unmarked(name, "the process that graded it died", reference)
                if marked:
                    del left[name]
                    yield marked
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            graders.close()
            threads.shutdown()
    with Host(limits, reference.seed) as host:
        for name, path in left.items():
            yield grader.mark(name, path, function, host, reference)


class _Graders:
    """A process for each thread that asks, which is replaced if it dies."""

    def __init__(self, task: bytes) -> None:
        self._task = task
        self._own = local()
        self._lock = Lock()
        self._started: list[Worker] = []
        self._open = True

    def mark(self, name: str, path: Path) -> Marked | None:
        """None if no other process can grade at this table."""
        worker = vars(self._own).pop("worker", None) or self._start()
        if worker is None:
            return None
        marked: Marked = worker.call(name, path)
        self._own.worker = worker
        return marked

    def _start(self) -> Worker | None:
        with self._lock:
            if not self._open:
                return None
            self._started.append(worker := Worker(grader.__name__))
        if worker.call(self._task):
            return worker
        self._open = False
        return None

    def close(self) -> None:
        with self._lock:
            self._open = False
        with ThreadPoolExecutor() as threads:  # which a second Ctrl-C cannot cut short
            list(threads.map(Worker.close, self._started))
