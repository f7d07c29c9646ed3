"""The envs and evaluation need only gymnasium, numpy and scipy.

`examples/run.py --light` runs this where there is nothing else, at the oldest versions allowed.
"""

import re
import subprocess
import sys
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
def test_every_table_is_evaluated_through_wrappers_and_by_monte_carlo(make, game, settings):
    env = gymnasium.wrappers.DtypeObservation(make(game, **settings), np.int32)
    ten = batched(lambda fields: fields[:, 2] >= 10, "actions")
    result = evaluate(ten, env)
    assert result.value == pytest.approx(evaluate("threshold-10", env).value)
    assert sum(mistake.cost for mistake in result.mistakes) == pytest.approx(result.regret)
    assert result.fixes[0].saves > 0
    value, low, high = simulate(ten, env, episodes=300)
    assert abs(value - result.value) < high - low


def test_a_saved_q_table_and_the_equilibrium(make):
    assert np.isfinite(evaluate(load(ROOT / "tests/fixtures/format_1/q"), make(players=2)).regret)
    assert equilibrium(players=2).converged


COMMANDS = """
import sys
ABSENT = "jinja2 joblib matplotlib PIL psutil rich stable_baselines3 textual torch".split()
class Uninstalled:
    def find_spec(self, name, *_):
        if name in ABSENT:
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, Uninstalled())
from scc_training.commands import start
for line in sys.argv[1:]:
    name, *words = line.split()
    print("exit", getattr(start, name)(words))
"""


def test_two_commands_work_and_the_others_name_what_they_lack(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from scc_agents import values\nimport gymnasium\n"
        "def train(env_id, gamma, seed):\n"
        "    env = gymnasium.make(env_id, observation='index')\n"
        "    return {'env': env, 'q': values('optimal', env, gamma).q}\n"
    )
    working = ["advise --cargo 8 --rolls-left 1", "checkup mine.py:train"]
    lacking = ["evaluate bar", "play --people 1", "simulate", "train"]
    words = [sys.executable, "-c", COMMANDS, *working, *lacking]
    result = subprocess.run(words, cwd=tmp_path, input="", capture_output=True, text=True)
    assert re.findall(r"^exit (\d+)", result.stdout, re.M) == ["0"] * 2 + ["2"] * 4, result.stderr
    for line, error in zip(lacking, result.stderr.splitlines(), strict=True):
        assert re.match(rf"scc-{line.split()[0]}: error: this needs \w+, which is not", error)


def test_the_light_environment_is_at_the_declared_floors():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    pinned = re.findall(
        r'"(gymnasium|numpy|scipy)==(.*?)\.0"', (ROOT / "examples/run.py").read_text()
    )
    assert len(pinned) == 3
    assert {f"{name}>={version}" for name, version in pinned} <= set(declared)
