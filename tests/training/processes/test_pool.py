import os
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest

from scc_training.processes.killing import is_alive
from scc_training.processes.pool import CannotSend, WorkerLost, WorkerProcess, run_in_workers, send

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it has other signals")


def test_a_task_that_raises_or_crashes_spares_the_others():
    def work(task):
        send(f"{task} began")
        print("a stray print")
        return {"raises": lambda: 1 / 0, "dies": os.abort}.get(task, int)()

    heard = []
    tasks = ["raises", "dies", "works"]
    ended = run_in_workers(work, tasks, 2, on_message=lambda *x: heard.append(x))
    results = {result.task: result for result in ended}
    errors = [type(results[task].error) for task in tasks]
    assert errors == [ZeroDivisionError, WorkerLost, type(None)]
    assert results["works"].value == 0 and "signal 6" in str(results["dies"].error)
    assert sorted(heard) == sorted((task, f"{task} began") for task in tasks)


def test_stopping_lets_a_task_save_and_starts_no_other():
    def work(task):
        asked = []
        signal.signal(signal.SIGTERM, lambda *_: asked.append(True))
        send("ready")
        while not asked:
            time.sleep(0.01)
        return "saved"

    heard = []
    results = run_in_workers(
        work, "ab", 1, on_message=lambda *x: heard.append(x), stopping=lambda: bool(heard)
    )
    assert [(result.task, result.value) for result in results] == [("a", "saved")]


def test_an_error_in_the_caller_ends_the_workers_and_their_children():
    def work(task):
        send([os.getpid(), subprocess.Popen(["sleep", "600"], start_new_session=True).pid])
        time.sleep(600)

    def interrupt(task, pids):
        family.extend(map(psutil.Process, pids))
        raise KeyboardInterrupt

    family = []
    with pytest.raises(KeyboardInterrupt):
        list(run_in_workers(work, "a", on_message=interrupt))
    assert len(family) == 2 and not any(map(is_alive, family))


def test_a_worker_keeps_its_state_and_clears_up_when_its_parent_has_gone(tmp_path):
    class Counter(list):
        def __call__(self):
            self.append(1)
            return len(self)

        def __enter__(self):
            return self

        def __exit__(self, *_):
            (tmp_path / "left").touch()

    worker = WorkerProcess(Counter())
    assert [worker.call(), worker.call()] == [1, 2]
    worker.stop()  # all that a worker sees of its parent's death
    assert worker.process.wait() == 0 and (tmp_path / "left").exists()
    worker.close()


def test_what_cannot_be_pickled_is_refused():
    with pytest.raises(CannotSend, match="lock"):
        WorkerProcess(threading.Lock().locked)
