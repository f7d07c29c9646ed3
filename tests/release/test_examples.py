"""The examples in the manual of 1.0.0 still run, and give the figures that they gave.

They run as written, but their work is capped from outside: `CAPS` adds flags to long commands, and
long loops and trainings are cut short. Python prints what it did. A command may change its words,
but not its figures.
"""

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

from scc_agents import solve

_, *SECTIONS = re.split(
    r"^## (\w+)\n", Path(__file__).with_name("examples.md").read_text("utf-8"), flags=re.M
)
PAGES = dict(zip(SECTIONS[::2], SECTIONS[1::2], strict=True))
EXAMPLE = re.compile(r"^```(python|console|sh)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.M | re.S)
FIGURE = re.compile(r"\d+\.\d+|\bKEEP\b|\bROLL\b")
OLD_RUN = Path(__file__).parents[1] / "fixtures" / "format_1" / "ppo"
MY_BOT = next(block for _, block, _ in EXAMPLE.findall(PAGES["tutorial"]))
CAPS = {  # a word of a command line, and the flag that is then added to it: the last one counts
    "scc-train": "-n 200",
    "scc-evaluate": "--episodes 100",
    "scc-simulate": "--nights 20",
    "--rounds": "--rounds 2",
    "--seeds": "--seeds 2",
}
LONGEST_LOOP, MOST_STEPS = 200, 4096


def blocks(page, *languages):
    return [(b, shown) for kind, b, shown in EXAMPLE.findall(PAGES[page]) if kind in languages]


@pytest.fixture
def shell(command, monkeypatch, tmp_path):
    """Run a command line among the files that the examples name."""
    for name in "my_bot.py", "ann.py", "bo.py":
        Path(name).write_text(MY_BOT)
    for name in "logs/ppo/ShipCaptainCrew-v0_1", "stock":
        shutil.copytree(OLD_RUN, name)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "my_bot", raising=False)

    def run(line):
        name, *words = shlex.split(line, comments=True)
        # The usual answer to every question, or else "keep", until the game is over.
        monkeypatch.setattr(sys, "stdin", io.StringIO("\n" * 30 + "\nx\n" * 300))
        main = entry_points(group="console_scripts")[name].load()
        caps = " ".join(CAPS.get(word, "") for word in (name, *words))
        return command(main, *words, *caps.split())

    return run


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_python_prints_what_it_did(page, shell, capsys, monkeypatch):
    learn = PPO.learn
    monkeypatch.setattr(PPO, "learn", lambda self, n, *rest: learn(self, min(n, MOST_STEPS), *rest))
    namespace = {"range": lambda *bounds: range(*bounds)[:LONGEST_LOOP]}
    for block, shown in blocks(page, "python"):
        exec(compile(block, page, "exec"), namespace)
        printed = capsys.readouterr().out
        if "learned: regret" in shown:  # with a tenth of its lessons, it still beats the bot
            play, learned = map(float, FIGURE.findall(printed))
            assert learned < play == 0.75
        elif shown:
            assert printed.strip() == shown.strip()
    if page == "training":
        last = namespace["callback"].history[-1]
        assert last.steps == MOST_STEPS
        assert last.value + last.regret == pytest.approx(solve(namespace["env"]).value)
        assert PPO.load("best/best_model.zip").num_timesteps in (0, MOST_STEPS)


@pytest.mark.parametrize(
    "block",
    [block for page in PAGES for block, _ in blocks(page, "console")],
    ids=lambda block: block.splitlines()[0],
)
def test_a_command_gives_the_figures_that_it_did(block, shell):
    typed, shown = block.removeprefix("$ ").split("\n", 1)
    code, out, err = shell(typed)
    assert code == 0, err
    if typed.startswith("scc-simulate"):  # it plays fewer nights, so only its table is the same
        assert shown.splitlines()[1].split() in map(str.split, out.splitlines())
    else:
        printed = iter(FIGURE.findall(out))
        assert all(figure in printed for figure in FIGURE.findall(shown)), out


def check(line, shell):
    """Run a line, and look for what that command is there to give."""
    before = set(Path().rglob("*.json"))
    code, out, err = shell(line)
    written = {p.name: json.loads(p.read_text()) for p in set(Path().rglob("*.json")) - before}
    assert code == (1 if "--max-regret 0.5" in line else 0), err  # my_bot gives up 0.75 pp
    if line.startswith(("scc-train", "scc-evaluate")):
        graded = [each for each in written["report.json"]["policies"] if each["kind"] == "policy"]
        assert graded and all(0 < each["value"] < 1 and each["regret"] >= 0 for each in graded)
        assert ("run.json" in written) == line.startswith("scc-train")
    elif line.startswith("scc-play"):
        assert re.search(r"\b(wins?|share)\b", out) and "No game" not in out, out
    elif "--json" in line:
        assert [player["luck"] for player in json.loads(out)["players"]] == [0.2, 0]
    else:
        assert "sharp" in out and Path("nights.png").exists() == ("--plot" in line)


@pytest.mark.parametrize(
    "line",
    [
        line
        for page in ("training", "reports", "playing")
        for block, _ in blocks(page, "sh")
        for line in block.splitlines()
    ],
    ids=lambda line: line.split("#")[0].strip(),
)
def test_a_command_line_works(line, shell):
    check(line, shell)


def test_the_tutorials_command_lines_work_in_turn(shell):
    [(block, _)] = blocks("tutorial", "sh")
    for line in block.splitlines():
        check(line, shell)


def test_a_word_after_the_opponents_of_scc_evaluate_is_a_policy_to_grade(shell):
    assert shell("scc-evaluate --players 3 --opponents bar bold --out here").code == 0
    report = json.loads(Path("here/report.json").read_text())
    assert [each["name"] for each in report["policies"] if each["kind"] == "policy"] == ["bold"]
    assert "against bar" in report["rules"]
