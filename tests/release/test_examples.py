"""The examples in every release's manual still run, and give the figures that they gave.

They run as written, but their work is capped from outside: `CAPS` adds flags to long commands, and
long loops and trainings are cut short. A message may change its words, but not its figures.
"""

import io
import json
import re
import shlex
import shutil
import sys
from collections import defaultdict
from importlib.metadata import entry_points
from pathlib import Path

import pytest
from stable_baselines3 import PPO

from scc_agents import solve


def pages():
    """Each page's text, by release and name: "1.0.0/README"."""
    for path in sorted(Path(__file__).parent.glob("*/examples.md")):
        _, *sections = re.split(r"^## (\w+)\n", path.read_text("utf-8"), flags=re.M)
        for name, text in zip(sections[::2], sections[1::2], strict=True):
            yield f"{path.parent.name}/{name}", text


PAGES = dict(pages())
EXAMPLE = re.compile(r"^```(python|console|sh)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.M | re.S)
FIGURE = re.compile(r"\d+\.\d+|\bKEEP\b|\bROLL\b")
NUMBER = re.compile(r"-?\d+(?:[.,]\d+)*(?:e-\d+)?|^\w+(?:-\w+)+|^sound", re.M)  # or a verdict
WORDED = re.compile(r"^(reroll \d|nine:|reset-as-next|sound)", re.M)  # outputs with our sentences
# A verdict's reason may be another, and 1.1.0 counted some harmless rows as impossible.
REWORKED = re.compile(r"^(The values are|61,251 of) .*", re.M)
OLD_RUN = Path(__file__).parents[1] / "fixtures" / "format_1" / "ppo"
MY_BOT = next(block for _, block, _ in EXAMPLE.findall(PAGES["1.0.0/tutorial"]))
CAPS = {  # a word of a command line, and the flag that is then added to it: the last one counts
    "scc-train": "-n 200",
    "scc-evaluate": "--episodes 100",
    "scc-simulate": "--nights 20",
    "--rounds": "--rounds 2",
    "--seeds": "--seeds 1",
    "2-10": "--players 2-3",
    "night": "--pots 1 --players 2",
    **dict.fromkeys(["--hyperparams", "--class", "s*.py", "week3/*.ipynb:act"], "--env solo"),
}
LONGEST_LOOP, MOST_STEPS = 200, 4096


def blocks(page, language):
    return [(b, shown) for kind, b, shown in EXAMPLE.findall(PAGES[page]) if kind == language]


def distinct(language):
    """The pages with such examples, but for those whose examples a later page has too."""
    found = [(page, set(blocks(page, language))) for page in PAGES]
    return [
        page
        for i, (page, own) in enumerate(found)
        if own and not any(own <= later for _, later in found[i + 1 :])
    ]


def console_examples():
    """Each typed line, with what every release showed for it."""
    outputs = defaultdict(list)
    for page in PAGES:
        for block, _ in blocks(page, "console"):
            typed, shown = block.removeprefix("$ ").split("\n", 1)
            outputs[typed].append(shown)
    return outputs


def in_order(wanted, found):
    found = iter(found)
    return all(each in found for each in wanted)


@pytest.fixture
def shell(command, light_runs, monkeypatch, tmp_path):
    """Run a command line among the files that the examples name."""
    for name in "my_bot.py", "ann.py", "bo.py", "s1.py", "handed_in/ann.py":
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(MY_BOT)
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [cell | {"source": MY_BOT.replace("play", "act")}]
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}
    Path("week3").mkdir()
    Path("week3/ann.ipynb").write_text(json.dumps(notebook))
    for name in "logs/ppo/ShipCaptainCrew-v0_1", "stock":
        shutil.copytree(OLD_RUN, name)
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


@pytest.mark.parametrize("page", distinct("python"))
def test_python_prints_what_it_did(page, shell, capsys, monkeypatch):
    learn = PPO.learn
    monkeypatch.setattr(PPO, "learn", lambda self, n, *rest: learn(self, min(n, MOST_STEPS), *rest))
    short_range = {"range": lambda *bounds: range(*bounds)[:LONGEST_LOOP]}
    namespace = short_range if page.endswith("tutorial") else {}
    for block, shown in blocks(page, "python"):
        exec(compile(block, page, "exec"), namespace)
        printed = capsys.readouterr().out
        if "learned: regret" in shown:  # with a tenth of its transitions, it still beats the bot
            play, learned = map(float, FIGURE.findall(printed))
            assert learned < play == 0.75
        elif WORDED.search(shown):
            held = re.sub(REWORKED, "", shown)
            assert in_order(NUMBER.findall(held), NUMBER.findall(printed)), printed
        elif shown:
            assert printed.strip() == shown.strip()
    if page.endswith("training"):
        last = namespace["callback"].history[-1]
        assert last.steps == MOST_STEPS
        assert last.value + last.regret == pytest.approx(solve(namespace["env"]).value)
        assert PPO.load("best/best_model.zip").num_timesteps in (0, MOST_STEPS)


@pytest.mark.parametrize("typed", console_examples())
def test_a_command_gives_the_figures_that_it_did(typed, shell):
    code, out, err = shell(typed, capped=not typed.startswith("scc-advise"))
    assert code == 0, err
    for shown in console_examples()[typed]:
        if typed.startswith("scc-simulate"):  # it plays fewer nights, so only its table is the same
            assert shown.splitlines()[1].split() in map(str.split, out.splitlines())
        else:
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
            if page.endswith(("training", "reports", "playing", "classes"))
            for block, _ in blocks(page, "sh")
            for line in block.splitlines()
        }
    ),
)
def test_a_command_line_works(line, shell):
    check(line, shell)


@pytest.mark.parametrize("page", [page for page in distinct("sh") if page.endswith("tutorial")])
def test_the_tutorials_command_lines_work_in_turn(page, shell):
    [(block, _)] = blocks(page, "sh")
    for line in block.splitlines():
        check(line, shell)


def test_a_run_of_an_earlier_release_resumes(shell):
    [(block, _)] = blocks("1.1.0/runs", "sh")
    shutil.copytree(OLD_RUN.with_name("race"), "run", ignore=shutil.ignore_patterns("report.*"))
    finish, extend = block.splitlines()
    assert shell(finish, capped=False).code == 0 and Path("run/report.json").exists()
    check(extend, shell)


def test_scc_checkup_takes_the_documented_function(shell, monkeypatch):
    [(line, _)] = blocks("1.1.0/checkup", "sh")
    [source] = [block for block, _ in blocks("1.1.0/checkup", "python") if "# ci.py" in block]
    Path("ci.py").write_text(source)
    monkeypatch.setattr(PPO, "learn", lambda self, steps: self)
    code, out, _ = shell(line)
    assert code == 1 and not out.startswith("sound")  # it has learned nothing


def test_a_word_after_the_opponents_of_scc_evaluate_is_a_policy_to_grade(shell):
    assert shell("scc-evaluate --players 3 --opponents bar bold --out here").code == 0
    report = json.loads(Path("here/report.json").read_text())
    assert [each["name"] for each in report["policies"] if each["kind"] == "policy"] == ["bold"]
    assert "against bar" in report["rules"]
