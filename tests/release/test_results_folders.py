"""The folders that a release wrote for a benchmark and for a class can be taken up again.

Run this file against a release to write its folders. Existing ones are never written again.
"""

import contextlib
import csv
import json
import pkgutil
import shutil
import tempfile
from importlib.metadata import entry_points
from pathlib import Path

import pytest

FORMAT_1 = Path(__file__).absolute().parents[1] / "fixtures" / "format_1"
LEARNER = """
import numpy as np

def learn(task):
    env, rng = task.make(observation="index"), np.random.default_rng(task.seed)
    q = np.zeros((env.observation_space.n, 2))
    task.watch(q)
    while True:
        (state, _), done = env.reset(), False
        while not done:
            action = rng.integers(2)
            following, reward, done, _, _ = env.step(action)
            q[state, action] += (reward + (not done) * q[following].max() - q[state, action]) / 4
            state = following
"""
FILES = {
    "mine.py": LEARNER,
    "other.py": LEARNER.replace("/ 4", "/ 8"),
    "learners/ann.py": LEARNER,
    "learners/bo.py": "learn = lambda task: 1 / 0",
    "policies/ann.py": "print('hello')\nplay = lambda o: o.cargo >= 9",
    "policies/bo.py": "play = lambda o: 1 / 0",
}
BUDGET = "--env solo --steps 1000 --checkpoints 2"
LINES = {
    "benchmark": f"scc-benchmark mine.py:learn {BUDGET} --seeds 2 --jobs 1",
    "class": "scc-evaluate --class policies --env solo --episodes 100 --points 10 --jobs 1",
    "homework": f"scc-benchmark --class learners {BUDGET} --scramble KEY --points 10 --jobs 1",
}


def write_files():
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


@pytest.fixture
def again(command):
    """Run a command line on a copy of a stored folder."""

    def run(folder, line):
        write_files()
        shutil.copytree(FORMAT_1 / folder, "out")
        name, *words = line.split()
        return command(entry_points(group="console_scripts")[name].load(), *words, "--out", "out")

    return run


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def assert_keeps_rows(folder, name, but=()):
    """The new file starts with the stored file's rows and columns. Messages may be reworded."""
    old, new = rows(FORMAT_1 / folder / name), rows(Path("out", name))
    for stored, row in zip(old, new[: len(old)], strict=True):
        assert list(row)[: len(stored)] == list(stored)
        for key in stored.keys() - {"message", *but}:
            if row[key] != stored[key]:
                assert float(row[key]) == pytest.approx(float(stored[key]), abs=1e-9), key


def test_a_benchmark_keeps_its_runs_when_an_algorithm_is_added(again):
    outcome = again("benchmark", LINES["benchmark"].replace("learn", "learn other.py:learn"))
    assert outcome.code == 0, outcome.err
    assert_keeps_rows("benchmark", "results.csv")  # The same `seconds` show that none was redone.
    assert_keeps_rows("benchmark", "summary.csv")
    assert len({row["algorithm"] for row in rows(Path("out/summary.csv"))}) == 2


@pytest.mark.parametrize("folder", ["class", "homework"])
def test_a_class_is_graded_again_in_its_folder_with_the_same_grades(again, folder):
    outcome = again(folder, LINES[folder])
    assert outcome.code == 2 and "ZeroDivisionError" in outcome.out  # Bo's entry is broken.
    # Since 2.0.0 an algorithm's score falls to 0 at the best constant policy, not at random play.
    assert_keeps_rows(folder, "grades.csv", but=["score"] if folder == "homework" else [])
    stored = json.loads((FORMAT_1 / folder / ".scc-env.json").read_text())["files"]
    assert [name for name, _ in stored if not Path("out", name).exists()] == []


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work, contextlib.chdir(work):
        write_files()
        for folder, line in LINES.items():
            name, *words = line.split()
            main = pkgutil.resolve_name(f"scc_training.commands.{name.removeprefix('scc-')}:main")
            main([*words, "--out", folder])
            shutil.copytree(folder, FORMAT_1 / folder)
