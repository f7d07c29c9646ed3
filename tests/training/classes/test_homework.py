"""Grading a class's algorithms, and the starter kit in examples/homework."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scc_agents import evaluate
from scc_env.game.rules import Move
from scc_training.benchmarking.tasks import task_specs
from scc_training.classes.homework import unlearned_regret
from scc_training.commands.benchmark import main

ROOT = Path(__file__).parents[3]
KIT = ROOT / "examples" / "homework"
ANSWERS = {
    "repeat the Bellman backup until q settles": (
        "for _ in range(12): v = q.max(axis=1).tolist(); q = np.array([[sum(p * (r + (not end) * "
        "v[t]) for p, t, r, end in P[s][a]) for a in range(n_actions)] for s in range(n_states)])"
    ),
    "update q[state, action]": (
        "q[state, action] += (reward + (not terminated) * q[next_state].max() - q[state, action])"
        " / visits[state, action] ** 0.9"
    ),
    "update weights from choices and the last reward": (
        "for x, a, p in choices: weights += 0.05 * (reward - 0.4) * np.outer(x, np.eye(2)[a] - p)"
    ),
}
# From Gradescope's "Autograder Specifications": the keys of results.json, and of each test
FORMATS = {"text", "html", "simple_format", "md", "ansi"}
VISIBILITIES = {"hidden", "after_due_date", "after_published", "visible"}
SHARED = {"score", "output", "output_format", "visibility", "extra_data"}
RESULT = SHARED | {"execution_time", "test_output_format", "test_name_format", "tests"}
RESULT |= {"stdout_visibility", "leaderboard"}
TEST = SHARED | {"max_score", "status", "name", "name_format", "number", "tags"}
ENTRY = """
from scc_agents import solve

def learn(task):
    env = task.make()
    task.watch({})
    while True:
        env.reset(), env.step(0)
"""


def notebook(solved):
    content = json.loads((KIT / "homework.ipynb").read_text(encoding="utf-8"))
    stub = r'raise NotImplementedError\("(.*)"\)'
    for cell in content["cells"]:
        cell["source"] = re.sub(
            stub, lambda m: ANSWERS[m[1]] if solved else m[0], "".join(cell["source"])
        )
    return content


def test_a_class_is_graded_under_a_scramble(command):
    Path("class").mkdir()
    Path("class/solver.py").write_text(ENTRY.format("solve(env).policy"))
    Path("class/policy.py").write_text("play = lambda o: o.cargo >= 8")
    Path("class/starter.ipynb").write_text(json.dumps(notebook(solved=False)))
    flags = "--scramble SECRET --steps 10 --checkpoints 2 --points 10 --jobs 1 --out marks"
    assert command(main, "--class", "class", *flags.split()).code == 2
    policy, solver, starter = csv.DictReader(Path("marks/grades.csv").read_text().splitlines())
    assert list(solver) == ["name", "status", "value", "regret", "message", "score"]
    assert solver["status"] == "exact" and float(solver["regret"]) > 0.06
    assert policy["status"] == "broken" and "no 'learn'" in policy["message"]
    assert "NotImplementedError: update q[state, action], at line" in starter["message"]
    for row in policy, solver, starter:
        result = json.loads(Path(f"marks/students/{row['name']}.json").read_text())
        assert result["score"] == float(row["score"]) == 0
    assert "starter" not in Path("marks/students/solver.html").read_text(encoding="utf-8")
    index = Path("marks/report.md").read_text(encoding="utf-8")
    assert "| 1 | [solver]" in index and "| - | broken | - | 0.00 |" in index
    assert "[what it printed](printed/starter.txt)" in index and "One seed cannot tell" in index
    page = Path("marks/students/solver.html").read_text(encoding="utf-8")
    said = json.loads(Path("marks/students/solver.json").read_text())["tests"][0]["output"]
    for text in index, page, said:
        assert "from seed 0" in text and "to 0 at 4.865 pp" in text and "A pp is a" in text
    for text in page, said:
        assert "scc-checkup solver.py:learn --steps 10 --task pot" in text
        assert "ostliest mistakes" in text and "too few checkpoints" in text
    assert 'class="cross"' in page
    assert not any(b"SECRET" in file.read_bytes() for file in Path("marks").rglob("*.*"))


@pytest.mark.parametrize(("task", "best"), [("pot", 0), ("either", 2)])
def test_the_score_is_0_at_the_best_constant_policy(task, best):
    table = task_specs(task)[0].table
    constant = evaluate(lambda o: Move(best), table).regret
    assert unlearned_regret(table) == pytest.approx(constant)
    assert constant < evaluate("random", table).regret


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "name an algorithm"),
        ("q --points 10", "--points is for --class"),
        ("q --tasks pot --players 3", "never change"),
        ("q --class .", "no algorithm"),
        ("--class . --tasks pot,match", "one task"),
        ("a=q a=ppo", "two algorithms"),
    ],
)
def test_flags_that_do_not_go_together_are_refused(command, words, message):
    assert command(main, *words.split()).refused(message)


@pytest.mark.skipif(sys.platform == "win32", reason="the scripts are for Linux")
def test_the_scripts_grade_a_notebook_in_gradescopes_layout(tmp_path):
    home, tools, log = tmp_path / "autograder", tmp_path / "tools", tmp_path / "log"
    shutil.copytree(KIT, home / "source")
    (home / "source/scc_env-0-py3-none-any.whl").touch()
    # Nothing is installed: these note their arguments, and the command is the one under test.
    scripts = {
        file: f'echo "{file.name} $*" >> "{log}"'
        for file in (
            *(tools / name for name in ("apt-get", "python3")),
            *(home / "source" / name for name in ("uv/bin/uv", "venv/bin/python")),
        )
    }
    start = "from scc_training.commands.start import benchmark; raise SystemExit(benchmark())"
    scripts[home / "source/venv/bin/scc-benchmark"] = (
        f'exec "{sys.executable}" -c "{start}" "$@" --steps 10000 --checkpoints 2'
    )
    for file, line in scripts.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"#!/bin/sh\n{line}\n")
        file.chmod(0o755)
    variables = os.environ | {"PATH": f"{tools}:{os.defpath}"}
    subprocess.run(["bash", home / "source/setup.sh"], cwd=tmp_path, env=variables, check=True)
    assert log.read_text().endswith(" scc_env-0-py3-none-any.whl\n")

    shutil.copy(home / "source/run_autograder", home)
    (home / "submission").mkdir()
    (home / "submission/homework.ipynb").write_text(json.dumps(notebook(solved=True)))
    subprocess.run(["./run_autograder"], cwd=home, env=variables, check=True)
    result = json.loads((home / "results/results.json").read_text())
    [test] = result["tests"]
    assert set(result) <= RESULT and set(test) <= TEST
    assert result["visibility"] in VISIBILITIES and test["output_format"] in FORMATS
    regret = float(re.search(r"a regret of ([\d.]+) pp", test["output"])[1])
    assert result["score"] == test["score"] == pytest.approx(10 * (4.864 - regret) / 3.864, 1e-2)
    assert 3 < test["score"] < test["max_score"] == 10


@pytest.mark.filterwarnings("ignore::scc_training.benchmarking.sweep.FailedRun")
def test_the_notebooks_checks_tell_a_stub_from_an_answer(in_process, capsys):
    def run(solved, skipping):
        install, *cells = (c["source"] for c in notebook(solved)["cells"] if "outputs" in c)
        assert "%pip install" in install
        code = "\n".join(cell for cell in cells if skipping not in cell)
        exec(code.replace("steps=200_000", "steps=2000, checkpoints=1"), {"__name__": "__main__"})
        return re.findall(r"^(?:Passed|Not yet): .*", capsys.readouterr().out, re.M)

    assert ["NotImplementedError" in line for line in run(False, "value_iteration")] == [True] * 2
    planned, *learned = run(True, "%pip")
    assert planned.startswith("Passed") and len(learned) == 2
    assert all(line.startswith("Not yet: the regret is") for line in learned)  # in so few steps
