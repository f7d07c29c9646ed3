"""Training from Python."""

import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from scc_agents import NoExactModel, evaluate, load
from scc_env import bots
from scc_training import train
from scc_training.runs.record import Run

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format_1"
BARE = {"report": False, "verbose": False}
TINY = {"n_timesteps": 8, **BARE}
pytestmark = pytest.mark.usefixtures("light_runs")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_run_gives_its_policy_its_evaluation_and_its_folder(make, capsys):
    run = train("q", env_kwargs={"players": np.int64(3)}, seed=np.int64(4), out="run", **TINY)
    expected = evaluate(load("run"), make(players=3))
    assert run.folder == Path("run") and run.seeds == (run,)
    assert run.evaluation.regret == run.curve[-1].regret == expected.regret
    assert evaluate(run.policy, make(players=3)).value == expected.value
    assert repr(run) == f"<TrainedRun 'run': q, 8 steps, regret {100 * expected.regret:.3f} pp>"
    assert Run.open(run.folder).command == (
        "scc_training.train(algo='q', env_kwargs={'players': 3}, n_timesteps=8, seed=4, out='run')"
    )
    assert capsys.readouterr() == ("", "")


def test_a_thread_trains_the_same_model():
    settings = {"env_kwargs": {"players": 2, "opponents": lambda obs: obs.cargo > 8}, **TINY}
    with ThreadPoolExecutor(1) as thread:
        apart = thread.submit(train, "q", **settings).result()
    here = train("q", **settings)
    assert apart.folder != here.folder and apart.curve[-1] == here.curve[-1]


def test_evaluations_follow_eval_freq_and_leave_learning_as_it_was():
    points, given = [], {"n_timesteps": 400, "hyperparams": {"n_envs": 32}, **BARE}
    run = train("q", "solo", eval_freq=1e2, callback=points.append, **given)
    assert [point.steps for point in points] == [128, 224, 320, 416] and points == run.curve[1:]
    assert points[-1] == train("q", "solo", **given).curve[-1]


def test_a_callback_that_returns_false_stops_a_run_that_can_be_resumed():
    steps, given = [], {"n_timesteps": 64, "eval_freq": 8, **BARE}
    run = train("q", "solo", callback=lambda at: steps.append(at.steps) or at.steps < 16, **given)
    record = Run.open(run.folder)
    assert (steps, record.timesteps, record.status) == ([8, 16], 16, "interrupted")
    assert train(resume=run.folder, **BARE).curve[-1].steps == 64


@pytest.mark.parametrize("in_thread", [False, True])
def test_what_a_callback_raises_comes_through_and_the_run_is_saved(in_thread):
    def prune(point):
        raise LookupError(point.steps)

    start = partial(train, "q", "solo", out="run", eval_freq=10**5, callback=prune, **BARE)
    with pytest.raises(LookupError) as pruned, ThreadPoolExecutor(1) as thread:
        thread.submit(start).result() if in_thread else start()
    record = Run.open(Path("run"))
    assert record.status == "interrupted" and record.timesteps >= pruned.value.args[0] >= 10**5


def test_tensorboard_gets_each_updates_diagnostics():
    train("ppo", "solo", n_timesteps=1536, hyperparams={"n_envs": 64}, tensorboard_log="tb", **BARE)
    [events] = Path("tb").rglob("events.*")
    log = EventAccumulator(str(events)).Reload()
    for name in ("approx_kl", "clip_fraction", "explained_variance"):
        assert [event.step for event in log.Scalars(f"train/{name}")] == [512, 1024, 1536]
    assert all(event.value > 0 for event in log.Scalars("train/approx_kl"))


def test_the_callers_generators_and_threads_are_left_as_they_were():
    def state():
        drawn = np.random.get_state()[1].tolist()  # noqa: NPY002
        return random.getstate(), drawn, torch.get_rng_state().tolist(), torch.get_num_threads()

    threads = torch.get_num_threads()
    torch.set_num_threads(3)
    before = state()
    train("dqn", "solo", seed=77, **TINY)
    after = state()
    torch.set_num_threads(threads)
    assert after == before


def test_an_opponent_that_is_an_object_must_be_given_again():
    def bar(obs):  # it must not come back as the bot of that name
        return obs.cargo > 10

    table = {"opponents": [bar, bots.steady]}
    first = train("q", env_kwargs=table, **TINY)
    assert Run.open(first.folder).env_kwargs == {"opponents": [{"object": "bar"}, "steady"]}
    with pytest.raises(ValueError, match="give the opponents again"):
        train(resume=first.folder, **TINY)
    more = train(resume=first.folder, env_kwargs=table, **TINY)
    assert more.curve[: len(first.curve)] == first.curve and more.curve[-1].steps == 16


def test_a_simulated_value_is_not_passed_off_as_exact():
    run = train("q", "match", env_kwargs={"players": 3, "rounds": 1}, **TINY)
    assert "simulated" in repr(run)
    with pytest.raises(NoExactModel):
        _ = run.evaluation


def test_a_finished_run_that_lacks_a_report_names_the_arguments_that_it_drops():
    shutil.copytree(FORMAT_1 / "q", "run", ignore=shutil.ignore_patterns("report.html"))
    with pytest.warns(UserWarning, match="out= has no effect") as heard:
        assert train(resume="run", out="more", **BARE).folder == Path("run")
    assert heard[0].filename == __file__


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"seeds": 0}, "seeds= must be"),
        ({"eval_freq": 0.5}, "eval_freq= must be"),
        ({"callback": 3}, "callback= takes a function"),
        ({"callback": print, "seeds": 2}, "follows one seed"),
        ({"algo": ""}, "algo= must be"),
        ({"env": object()}, "env= takes an id"),
        ({"env_kwargs": "players=3"}, "must be a dict"),
        ({"out": 3}, "must be a folder's path"),
        ({"resume": FORMAT_1 / "q"}, "give n_timesteps="),
    ],
)
def test_errors_name_arguments_and_not_flags(arguments, reason):
    with pytest.raises(ValueError, match=reason):
        train(**arguments)
    assert not list(Path().iterdir())
