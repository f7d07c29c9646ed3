"""A signal at any stage loses nothing, and is answered with what to type next."""

import signal
from pathlib import Path

import pytest

from scc_agents import evaluate, load
from scc_training import train, training
from scc_training.commands.train import main
from scc_training.runs import trainer
from scc_training.runs.record import Run

LONG = ["--env", "solo", "-n", "1e8", "--hyperparams", "n_envs:64", "--out", "my run"]
pytestmark = pytest.mark.usefixtures("light_runs")


def signal_at_second_evaluation(monkeypatch, *numbers):
    curve_point, calls = trainer.curve_point, []

    def signalling(*arguments):
        calls.append(arguments)
        for number in numbers * (len(calls) == 2):
            signal.raise_signal(number)
        return curve_point(*arguments)

    monkeypatch.setattr(trainer, "curve_point", signalling)


@pytest.mark.parametrize("algo", ["ppo", "dqn", "q"])
def test_ctrl_c_saves_a_run_that_loads_and_resumes(command, make, monkeypatch, algo):
    signal_at_second_evaluation(monkeypatch, signal.SIGINT)
    handler = signal.getsignal(signal.SIGINT)
    code, out, _ = command(main, "--algo", algo, *LONG)
    assert code == 130 and out.endswith('Stopped and saved. To go on: scc-train -i "my run"\n')
    assert signal.getsignal(signal.SIGINT) is handler
    before, regret = Run.open(Path("my run")), evaluate(load("my run"), make("solo")).regret
    assert (before.status, before.curve[-1].regret) == ("interrupted", regret)

    after = Run.open(train(resume="my run", n_timesteps=2048, report=False).folder)
    assert after.status == "finished" and after.timesteps - 2048 == before.timesteps > 0
    assert after.curve[: len(before.curve)] == before.curve
    assert Run.open(Path("my run")) == before


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_other_signals_save_and_then_end_the_program(tmp_path, monkeypatch, capsys, number):
    signal_at_second_evaluation(monkeypatch, number)
    before = signal.signal(number, signal.SIG_DFL)  # the tests may be run under nohup
    with pytest.raises(SystemExit) as stop:
        train("q", "solo", out=tmp_path)
    signal.signal(number, before)
    assert stop.value.code == 128 + number and Run.open(tmp_path).timesteps > 0
    assert f"To go on: train(resume={str(tmp_path)!r})" in capsys.readouterr().out


def test_a_second_ctrl_c_does_not_wait(command, monkeypatch):
    signal_at_second_evaluation(monkeypatch, signal.SIGINT, signal.SIGINT)
    code, out, _ = command(main, "--algo", "q", *LONG)
    run = Run.open(Path("my run"))
    assert (code, run.status, run.timesteps) == (130, "interrupted", 0)
    assert "Stopped at the last checkpoint" in out


def test_a_report_that_was_interrupted_can_be_written_later(command, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(training, "write_report", lambda *_, **__: signal.raise_signal(signal.SIGINT))
        code, out, _ = command(main, "--algo", "q", "--env", "solo", "-n", 8, "--out", "run")
    assert code == 130 and "To write its report: scc-train -i run" in out
    saved = {path: path.read_bytes() for path in Path("run").iterdir()}

    assert command(main, "-i", "run").code == 0
    assert {path: path.read_bytes() for path in saved} == saved
    assert Path("run/report.html").exists() and not Path("logs").exists()
    assert command(main, "-i", "run").refused("has finished", "-n")
