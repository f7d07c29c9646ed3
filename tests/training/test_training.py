"""Training from Python."""

import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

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
