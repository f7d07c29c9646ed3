"""The run folders of every release open whole. They are never written again."""

import json
from pathlib import Path

import pytest
from stable_baselines3 import PPO

from scc_agents import evaluate, load
from scc_training import train

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format_1"
RUNS = {
    "ppo": {},
    "q": {"players": 2},
    "match": {"game": "match", "rounds": 2},
    # From 1.1.0:
    "night": {"game": "night", "players": 2, "pots": 1, "reroll": "either"},
    "race": {"game": "race", "target": 4},
    # From 1.2.0:
    "a2c": {"game": "solo"},
    "dqn": {"players": 2, "opponents": "steady"},
}


@pytest.mark.parametrize("name", RUNS)
def test_a_run_evaluates_as_it_did_and_resumes(tmp_path, make, name):
    folder, env = FORMAT_1 / name, make(**RUNS[name])
    run = json.loads((folder / "run.json").read_text())
    saved = [each["value"] for each in json.loads((folder / "report.json").read_text())["policies"]]
    assert evaluate(load(folder), env).value == pytest.approx(saved[0], abs=1e-9)
    best = evaluate(load(folder / "best_model.zip"), env).regret
    assert best == pytest.approx(min(point["regret"] for point in run["curve"]), abs=1e-9)
    if run["algo"] == "ppo":
        assert evaluate(load(folder).sampled, env).value == pytest.approx(saved[1], abs=1e-6)
        assert evaluate(PPO.load(folder / "model.zip"), env).value == pytest.approx(saved[0])

    steps = run["hyperparams"]["n_envs"] * run["hyperparams"].get("n_steps", 1)
    more = train(resume=folder, n_timesteps=steps, out=tmp_path, report=False)
    assert more.curve[-2].value == pytest.approx(saved[0], abs=1e-9)
    assert more.curve[-1].steps == run["timesteps"] + steps
