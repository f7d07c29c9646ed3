"""Several seeds, in real worker processes."""

import json
import os
import signal
import threading
from contextlib import nullcontext
from pathlib import Path

import joblib
import pytest

from scc_training import train, training
from scc_training.commands.train import main
from scc_training.processes import pool
from scc_training.runs.record import Run, run_folders

SOLO = ["--algo", "q", "--env", "solo", "--out", "group"]


@pytest.fixture
def workers(monkeypatch):
    started, start = [], pool.WorkerProcess.__init__

    def watched(self, function):
        start(self, function)
        started.append(self.process)

    monkeypatch.setattr(pool.WorkerProcess, "__init__", watched)
    return started


def runs(folder):
    return [Run.open(each) for each in run_folders(Path(folder))]


def test_a_killed_worker_spares_the_others_and_the_group_resumes(command, monkeypatch, workers):
    def kill_the_first(self, *arguments, **options):
        if self.process is workers[0]:
            self.process.kill()
        return call(self, *arguments, **options)

    call = pool.WorkerProcess.call
    monkeypatch.setattr(pool.WorkerProcess, "call", kill_the_first)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    code, _, err = command(main, *SOLO, "-n", 16, "--seed", 1, "--seeds", 3)
    assert code == 2 and "Traceback" not in err
    assert all(words in err.splitlines()[-1] for words in ("signal 9", "scc-train -i group"))
    assert sorted(run.status for run in runs("group")) == ["finished", "finished", "interrupted"]

    assert command(main, "-i", "group", "--seeds", 2).refused("--seeds cannot become 2 (it was 3)")
    monkeypatch.setattr(joblib, "cpu_count", lambda: 1)
    group = train(resume="group", seed=1, seeds=3)
    alone = [train("q", "solo", n_timesteps=16, seed=n, report=False) for n in (1, 2, 3)]
    tables = [each.policy.values.tobytes() for each in group.seeds]
    assert tables == [each.policy.values.tobytes() for each in alone] and len(set(tables)) == 3
    [curve] = json.loads((group.folder / "report.json").read_text())["curves"]
    assert curve["seeds"] == [1, 2, 3]
    with pytest.raises(ValueError, match=r"run\.seeds\[0\]"):
        _ = group.policy


def test_ctrl_c_saves_the_seed_in_hand_and_starts_no_other(command, monkeypatch, workers):
    def interrupt(label, steps, note):
        if not steps:
            return
        if not sent:
            os.kill(os.getpid(), signal.SIGINT)
        sent.append(steps)

    sent = []
    monkeypatch.setattr(training, "progress_of", lambda jobs: nullcontext(interrupt))
    monkeypatch.setattr(joblib, "cpu_count", lambda: 1)
    assert command(main, *SOLO, "-n", "1e11", "--seeds", 3).code == 130
    first, *queued = runs("group")
    assert (first.status, first.curve[-1].steps) == ("interrupted", sent[-1])
    assert [(run.status, run.curve) for run in queued] == [("interrupted", [])] * 2
    assert [worker.returncode for worker in workers] == [0]


def test_an_opponent_that_cannot_be_sent_is_named_as_the_cause(tmp_path):
    lock = threading.Lock()
    too_large_to_tabulate = {"players": 3, "opponents": lambda obs: lock.locked()}
    with pytest.raises(ValueError, match="an opponent cannot be sent"):
        train("q", "match", env_kwargs=too_large_to_tabulate, seeds=2, out=tmp_path)
