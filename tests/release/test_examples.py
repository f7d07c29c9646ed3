"""The examples in every release's manual still run, and give the figures that they gave.

They run as written, but their work is capped from outside: `CAPS` adds flags to long commands, and
long trainings are cut short. A message may change its words, but not its figures. Slow examples
that today's manual still has, word for word, are left to `test_docs.py`.
"""

import csv
import io
import json
import re
import shlex
import shutil
import sys
from importlib.metadata import entry_points
from pathlib import Path

import pytest
from stable_baselines3 import PPO


def pages():
    """Each page's text, by release and name: "1.2.0/README"."""
    for path in sorted(Path(__file__).parent.glob("*/examples.md")):
        _, *sections = re.split(r"^## ([\w-]+)\n", path.read_text("utf-8"), flags=re.M)
        for name, text in zip(sections[::2], sections[1::2], strict=True):
            yield f"{path.parent.name}/{name}", text


PAGES = dict(pages())
EXAMPLE = re.compile(r"^```(python|console|sh)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.M | re.S)
FIGURE = re.compile(r"\d+\.\d+|\bKEEP\b|\bROLL\b")
NUMBER = re.compile(r"-?\d+(?:[.,]\d+)*(?:e-\d+)?|^\w+(?:-\w+)+|^sound", re.M)  # or a verdict
OLD_RUN = Path(__file__).parents[1] / "fixtures" / "format_1" / "ppo"
MY_BOT = next(block for _, block, _ in EXAMPLE.findall(PAGES["1.2.0/tutorial"]))
[(_, LEARNER, _), _] = EXAMPLE.findall(PAGES["1.2.0/benchmarks"])
CAPS = {  # a word of a command line, and the flag that is then added to it: the last one counts
    "scc-train": "-n 200",
    "scc-evaluate": "--episodes 100",
    "scc-benchmark": "--steps 200 --checkpoints 1 --jobs 1",
    "pot,match": "--tasks pot",
    "scc-simulate": "--nights 20",
    "--rounds": "--rounds 2",
    "--seeds": "--seeds 1",
    "2-10": "--players 2-3",
    "night": "--pots 1 --players 2",
    **dict.fromkeys(["--hyperparams", "--class", "s*.py", "week3/*.ipynb:act"], "--env solo"),
}
MOST_STEPS = 4096
SLOW = ("classes", "runs", "strategy", "training", "tutorial")
TODAY = {
    example
    for path in (Path(__file__).parents[2] / "docs").glob("*.md")
    for example in EXAMPLE.findall(path.read_text("utf-8"))
}


def blocks(page, language):
    return [(b, shown) for kind, b, shown in EXAMPLE.findall(PAGES[page]) if kind == language]


def pages_to_run(language):
    """The pages with such examples, less the slow ones that `test_docs.py` runs unchanged."""
    return [
        page
        for page in PAGES
        if (own := {(language, *each) for each in blocks(page, language)})
        and not (page.endswith(SLOW) and own <= TODAY)
    ]


def in_order(wanted, found):
    found = iter(found)
    return all(each in found for each in wanted)


@pytest.fixture
def shell(command, light_runs, monkeypatch, tmp_path):
    """Run a command line among the files that the examples name."""
    for name in "my_bot.py", "mended.py", "ann.py", "bo.py", "s1.py", "handed_in/ann.py":
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(MY_BOT + LEARNER * name.startswith("handed_in"))
    Path("mine.py").write_text(LEARNER)
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [cell | {"source": MY_BOT.replace("play", "act")}]
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}
    Path("week3").mkdir()
    Path("week3/ann.ipynb").write_text(json.dumps(notebook))
    shutil.copytree(OLD_RUN, "logs/ppo/ShipCaptainCrew-v0_1")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "my_bot", raising=False)

    def run(line, capped=True):
        name, *words = shlex.split(line, comments=True)
        # The usual answer to every question, or else "keep", until the game is over.
        monkeypatch.setattr(sys, "stdin", io.StringIO("\n" * 30 + "\nx\n" * 300))
        main = entry_points(group="console_scripts")[name].load()
        caps = " ".join(CAPS.get(word, "") for word in (name, *words) if capped)
        return command(main, *words, *caps.split())

    return run


@pytest.mark.parametrize("page", pages_to_run("python"))
def test_python_prints_the_figures_that_it_did(page, shell, capsys, monkeypatch):
    if page.endswith("jax"):
        pytest.importorskip("gymnax")
    learn = PPO.learn
    monkeypatch.setattr(PPO, "learn", lambda self, n, *rest: learn(self, min(n, MOST_STEPS), *rest))
    namespace = {}
    for block, shown in blocks(page, "python"):
        if file := re.match(r"# (\w+\.py)\n", block):
            Path(file[1]).write_text(block)
        exec(compile(block, page, "exec"), namespace)
        printed = capsys.readouterr().out
        assert in_order(NUMBER.findall(shown), NUMBER.findall(printed)), printed


@pytest.mark.parametrize("page", pages_to_run("console"))
def test_a_command_gives_the_figures_that_it_did(page, shell):
    for block, _ in blocks(page, "console"):
        typed, shown = block.removeprefix("$ ").split("\n", 1)
        code, out, err = shell(typed, capped=False)
        assert code == 0, err
        assert in_order(FIGURE.findall(shown), FIGURE.findall(out)), out


def check(line, shell):
    """Run a line, and look for what that command is there to give."""
    before = set(Path().rglob("*.json"))
    code, out, err = shell(line)
    new = sorted(set(Path().rglob("*.json")) - before, key=lambda path: -len(path.parts))
    written = {path.name: json.loads(path.read_text()) for path in new}
    assert code == (1 if "--max-regret 0.5" in line else 0), err  # my_bot gives up 0.75 pp
    if line.startswith(("scc-train", "scc-evaluate")):
        graded = [each for each in written["report.json"]["policies"] if each["kind"] == "policy"]
        low, high = {"night": (-1, 1), "solo": (0, 12)}.get(written["report.json"]["game"], (0, 1))
        assert graded and all(low < each["value"] < high and each["regret"] >= 0 for each in graded)
        assert ("run.json" in written) == line.startswith("scc-train")
    elif line.startswith("scc-benchmark"):
        [summary] = Path().glob("*/summary.csv")
        names = {row["algorithm"] for row in csv.DictReader(summary.read_text().splitlines())}
        assert names == ({"ann"} if "--class" in line else {"mine.py:learn", "ppo", "dqn"})
    elif line.startswith("scc-play"):
        assert re.search(r"\b(wins?|share)\b", out) and "No game" not in out, out
    elif "--json" in line:
        assert [player["luck"] for player in json.loads(out)["players"]] == [0.2, 0]
    else:
        assert "sharp" in out and Path("nights.png").exists() == ("--plot" in line)


@pytest.mark.parametrize(
    "line",
    list(
        {
            line.split("#")[0].strip(): None
            for page in PAGES
            if page.endswith(
                ("training", "reports", "playing", "classes", "benchmarks", "homework")
            )
            for block, _ in blocks(page, "sh")
            for line in block.splitlines()
            if line.startswith("scc-") and "zoo/" not in line  # RL Zoo is not installed.
        }
    ),
)
def test_a_command_line_works(line, shell):
    check(line, shell)


def test_the_tutorials_command_lines_work_in_turn(shell):
    [(block, _)] = blocks("1.2.0/tutorial", "sh")
    # As printed, the last line was refused by 1.2.0 too, for lack of the function's name.
    block = block.replace("--opponents my_run mended.py", "--opponents my_run mended.py:play")
    for line in block.splitlines():
        check(line, shell)


def test_a_run_of_an_earlier_release_resumes(shell):
    [(block, _)] = blocks("1.2.0/runs", "sh")
    shutil.copytree(OLD_RUN.with_name("race"), "run", ignore=shutil.ignore_patterns("report.*"))
    finish, extend = block.splitlines()
    assert shell(finish, capped=False).code == 0 and Path("run/report.json").exists()
    check(extend, shell)


def test_scc_checkup_takes_the_documented_function(shell, monkeypatch):
    [(line, _)] = blocks("1.2.0/checkup-values", "sh")
    [source] = [
        block for block, _ in blocks("1.2.0/checkup-values", "python") if "# ci.py" in block
    ]
    Path("ci.py").write_text(source)
    monkeypatch.setattr(PPO, "learn", lambda self, steps: self)
    code, out, _ = shell(line)
    assert code == 1 and not out.startswith("sound")  # it has learned nothing
