"""Runs survive signals, crashes, each other and later versions."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from stable_baselines3 import PPO

from scc_agents import evaluate, load
from scc_training.commands import evaluate as evaluate_command
from scc_training.commands.train import main
from scc_training.runs import files
from scc_training.runs.record import Run, run_folders

ROOT = Path(__file__).parents[3]
FORMAT_1 = ROOT / "tests" / "fixtures" / "format_1"
pytestmark = pytest.mark.usefixtures("light_runs")


def stopped(folder, number, script, *words):
    """Start a long run, and signal it once it has saved some training."""
    words = [sys.executable, ROOT / "training" / script, "-n", "1e8", "--out", folder, *words]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, **pipes) as process:
        assert "steps" in process.stderr.readline()
        while not any(Run.open(run).timesteps for run in run_folders(folder)):
            assert process.poll() is None
            time.sleep(0.02)  # polling flat out would take a core from the run
        process.send_signal(number)
        out, err = process.communicate()
    assert "Traceback" not in err
    return process.returncode, out


@pytest.mark.parametrize(
    ("number", "code", "script"),
    [
        (signal.SIGINT, 130, "train_ppo.py"),
        (signal.SIGTERM, 143, "train_dqn.py"),
        (signal.SIGKILL, -9, "train_q.py"),
    ],
)
def test_a_stopped_run_loads_and_resumes(command, make, tmp_path, number, code, script):
    returned, out = stopped(tmp_path / "run", number, script)
    assert returned == code
    assert code < 0 or f"scc-train -i {tmp_path / 'run'}" in out
    before, regret = Run.open(Path("run")), evaluate(load("run"), make()).regret
    assert code < 0 or (before.status, before.curve[-1].regret) == ("interrupted", regret)

    assert command(main, "-i", "run", "-n", 1000, "--out", "more").code == 0
    after = Run.open(Path("more"))
    assert after.status == "finished" and after.timesteps > before.timesteps
    assert after.curve[-2].regret == regret
    assert Run.open(Path("run")) == before


def test_stopping_a_group_stops_and_saves_every_seed(make, tmp_path):
    code, _ = stopped(tmp_path, signal.SIGTERM, "train_q.py", "--seeds", "3")
    assert code == 143
    for seed in range(3):
        run, model = Run.open(tmp_path / f"seed_{seed}"), load(tmp_path / f"seed_{seed}")
        assert (run.seed, run.status) == (seed, "interrupted")
        assert run.curve[-1].regret == evaluate(model, make()).regret


def test_a_resumed_run_finishes_its_plan(command):
    shutil.copytree(FORMAT_1 / "q", "run")
    assert command(main, "-i", "run").refused("has finished", "-n")
    run = Run.open(Path("run"))
    run.hyperparams["n_timesteps"] = planned = run.timesteps + 3 * run.hyperparams["n_envs"]
    run.save(Path("run"))
    assert command(main, "-i", "run", "--players", 5).refused("players cannot become 5")
    assert command(main, "-i", "run", "--players", 2, "--out", "more").code == 0
    assert Run.open(Path("more")).timesteps == planned


def test_out_refuses_a_folder_that_holds_a_run(command):
    shutil.copytree(FORMAT_1 / "ppo", "run")
    before = {path: path.read_bytes() for path in Path("run").iterdir()}
    for entry in (main, evaluate_command.main):
        assert command(entry, "--out", "run").refused("already holds a run")
    assert {path: path.read_bytes() for path in Path("run").iterdir()} == before


def test_runs_started_together_never_share_a_folder(tmp_path):
    def claim(number):
        try:
            files.claim_for_run(tmp_path / "out", {"number": number})
        except ValueError:
            return False
        return True

    with ThreadPoolExecutor(16) as pool:
        assert len(set(pool.map(lambda _: files.numbered_folder(tmp_path, "x"), range(64)))) == 64
        assert sum(pool.map(claim, range(64))) == 1


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError("no space left")

    files.write_atomically(tmp_path / "file", "old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError):
        files.write_atomically(tmp_path / "file", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "settings"),
    [("ppo", {}), ("q", {"players": 2}), ("match", {"game": "match", "rounds": 2})],
)
def test_format_1_opens_whole(command, make, name, settings):
    """These folders are never regenerated: every later version must read them as they are."""
    folder, env = FORMAT_1 / name, make(**settings)
    run = Run.open(folder)
    saved = json.loads((folder / "report.json").read_text())["policies"]
    assert evaluate(load(folder), env).value == pytest.approx(saved[0]["value"], abs=1e-9)
    best = evaluate(load(folder / "best_model.zip"), env).regret
    assert best == pytest.approx(min(point.regret for point in run.curve), abs=1e-9)
    if name != "q":
        assert evaluate(load(folder).sampled, env).value == pytest.approx(
            saved[1]["value"], abs=1e-6
        )
        assert evaluate(PPO.load(folder / "model.zip"), env).value == pytest.approx(
            saved[0]["value"]
        )
    assert command(main, "-i", folder, "-n", 100, "--out", "more").code == 0
    assert len(Run.open(Path("more")).curve) > len(run.curve)


def test_a_newer_format_is_refused_by_name(command):
    shutil.copytree(FORMAT_1 / "ppo", "run")
    Path("run/run.json").write_text('{"format": 2}')
    assert command(main, "-i", "run").refused("format 2", "upgrade")
    assert command(evaluate_command.main, "run").refused("format 2", "upgrade")
