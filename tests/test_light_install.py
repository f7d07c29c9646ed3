"""The envs and grading need only gymnasium, numpy and scipy.

`examples/run.py --light` runs this where there is nothing else, at the oldest versions allowed.
"""

import re
import tomllib
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from scc_agents import batched, equilibrium, evaluate, load, simulate

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("game", "settings"),
    [
        ("solo", {}),
        ("pot", {"players": 2, "reroll": "either"}),
        ("match", {"rounds": 1}),
        ("race", {"target": 5}),
        ("night", {"pots": 1, "players": 2}),
    ],
)
def test_every_table_is_graded_through_wrappers_and_by_dice(make, game, settings):
    env = gymnasium.wrappers.DtypeObservation(make(game, **settings), np.int32)
    ten = batched(lambda fields: fields[:, 2] >= 10, "actions")
    result = evaluate(ten, env)
    assert result.value == pytest.approx(evaluate("threshold-10", env).value)
    assert sum(mistake.cost for mistake in result.mistakes) == pytest.approx(result.regret)
    assert result.fixes[0].saves > 0
    value, low, high = simulate(ten, env, episodes=300)
    assert abs(value - result.value) < high - low


def test_a_saved_q_table_and_the_equilibrium(make):
    assert np.isfinite(evaluate(load(ROOT / "tests/fixtures/format_1/q"), make()).regret)
    assert equilibrium(players=2).converged


def test_the_light_environment_is_at_the_declared_floors():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    pinned = re.findall(
        r'"(gymnasium|numpy|scipy)==(.*?)\.0"', (ROOT / "examples/run.py").read_text()
    )
    assert len(pinned) == 3
    assert {f"{name}>={version}" for name, version in pinned} <= set(declared)
