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
from scc_training.runs import pool
from scc_training.runs.record import Point, Run, run_folders, tables_for
from scc_training.runs.trainer import TrainingJob

SOLO = ["--algo", "q", "--env", "solo", "--out", "group"]


@pytest.fixture
def workers(monkeypatch):
    """Each worker gets a Ctrl-C as it is born, which it must not hear."""
    started, start = [], pool._start

    def watched():
        started.append(start())
        started[-1].send_signal(signal.SIGINT)
        return started[-1]

    monkeypatch.setattr(pool, "_start", watched)
    return started


def runs(folder):
    return [Run.open(each) for each in run_folders(Path(folder))]


def test_a_killed_worker_spares_the_others_and_the_group_resumes(command, monkeypatch, workers):
    def kill_the_first(self, *arguments):
        if self.process is workers[0]:
            self.process.kill()
        serve(self, *arguments)

    serve = pool.Worker.serve
    monkeypatch.setattr(pool.Worker, "serve", kill_the_first)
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


def test_a_worker_saves_and_leaves_when_its_parent_dies(tmp_path):
    def die(job, point):  # all that a worker sees of it is that both pipes close
        assert isinstance(point, Point)
        worker.answers.close()
        worker.orders.close()
        raise SystemExit

    run = Run("q", "ShipCaptainCrewSolo-v0", {}, False, {"n_timesteps": 10**11}, 0, "")
    tables = tables_for(run.env, {})
    run.tables = [tables[0].settings()]
    worker = pool.Worker()
    with pytest.raises(SystemExit):
        worker._follow(TrainingJob(run, tables, tmp_path), lambda: False, die)
    assert worker.process.wait() == 0
    assert Run.open(tmp_path).status == "interrupted"


def test_an_opponent_that_cannot_be_sent_is_named_as_the_cause():
    lock = threading.Lock()
    too_large_to_tabulate = {"players": 3, "opponents": lambda seen: lock.locked()}
    with pytest.raises(ValueError, match="an opponent cannot be sent"):
        pool._packed(TrainingJob(None, tables_for("match", too_large_to_tabulate), None))
