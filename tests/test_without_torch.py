"""What Intel Macs and Windows for Arm get: every dependency but torch and Stable-Baselines3.

`examples/run.py without_torch` runs these tests in such an environment.
"""

import csv
import json
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

from scc_training.commands import start

FORMAT_1 = Path(__file__).parent / "fixtures" / "format_1"
Q_LEARNING = """
import numpy as np

def learn(task):
    env = task.make(observation="index")
    q = np.zeros((env.observation_space.n, env.action_space.n))
    task.watch(q)
    while True:
        (state, _), done = env.reset(), False
        while not done:
            action = env.action_space.sample()
            following, reward, done, _, _ = env.step(action)
            q[state, action] += 0.1 * (reward + (not done) * q[following].max() - q[state, action])
            state = following
"""
pytestmark = [
    pytest.mark.skipif(bool(find_spec("torch")), reason="it needs an environment without torch"),
    pytest.mark.usefixtures("light_runs"),
]


def rows(path):
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8-sig").splitlines()))


def test_q_learning_trains_resumes_and_is_evaluated(command):
    assert command(start.train, "--algo", "q", "-n", "1e5", "--out", "a").code == 0
    assert command(start.train, "-i", "a", "-n", "1e5", "--out", "b").code == 0
    assert command(start.evaluate, "b", "steady", "--out", "report").code == 0
    curve = json.loads(Path("b/run.json").read_text())["curve"]
    report = json.loads(Path("report/report.json").read_text())
    assert report["policies"][0]["regret"] == curve[-1]["regret"] < curve[0]["regret"]


def test_tabular_learners_are_benchmarked(command):
    Path("mine.py").write_text(Q_LEARNING)
    small = ["--tasks", "pot", "--steps", 2000, "--seeds", 1]
    assert command(start.benchmark, "mine.py:learn", "q", *small, "--out", "b").code == 0
    assert {row["algorithm"] for row in rows("b/results.csv")} == {"mine.py:learn", "q"}


def test_homework_is_graded(command):
    Path("class").mkdir()
    Path("class/ann.py").write_text(Q_LEARNING)
    shutil.copy(Path(__file__).parents[1] / "examples/homework/homework.ipynb", "class/bob.ipynb")
    words = ["--class", "class", "--steps", 2000, "--scramble", "key", "--points", 10, "--out", "m"]
    command(start.benchmark, *words)
    ann, bob = rows("m/grades.csv")
    assert float(ann["score"]) > 0 and "torch" not in bob["message"]


def test_the_game_and_its_tools_work(command):
    assert command(start.play, "--html", "play.html").code == 0
    assert command(start.simulate, "--players", 3).code == 0


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        (start.train, []),
        (start.train, ["--algo", "dqn", "--seeds", 2]),
        (start.train, ["-i", FORMAT_1 / "ppo", "-n", 1000]),
        (start.train, ["--algo", "q", "-tb", "board"]),
        (start.benchmark, ["q", "ppo"]),
        (start.evaluate, [FORMAT_1 / "ppo"]),
    ],
)
def test_what_needs_a_network_says_so_before_anything_is_written(command, entry, words):
    assert command(entry, *words).refused("needs torch", "Intel Macs and Windows for Arm")
    assert not list(Path().iterdir())
