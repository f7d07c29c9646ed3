"""What a folder keeps, what it refuses, and what is written there."""

import csv
from functools import partial
from pathlib import Path

import pytest

from scc_agents import evaluate
from scc_env import NoExactModel
from scc_env.checks import InputError
from scc_training import Benchmark, benchmark
from scc_training.benchmarking import report
from scc_training.benchmarking.sweep import FailedRun

pytestmark = pytest.mark.usefixtures("in_process")
small = partial(benchmark, seeds=1, steps=2, checkpoints=2, out="b")
FILE = """
from helper import BOT

def learn(task):
    env = task.make()
    task.watch(BOT)
    while True:
        env.reset(), env.step(0)
"""


def playing(*bots):
    def learn(task):
        env = task.make()
        task.watch(bots[task.seed % len(bots)])
        while True:
            env.reset(), env.step(0)

    return learn


def rows(name):
    return list(csv.DictReader(Path("b", name).read_text().splitlines()))


def test_the_tables_hold_exact_figures(pot, make):
    done = small(
        {"mixed": playing("bar", "steady")}, {"pot": "pot", "six": make(players=6)}, seeds=2
    )
    bar, steady, random = (evaluate(bot, pot) for bot in ("bar", "steady", "random"))
    first, *others = rows("results.csv")
    assert list(first) == ["algorithm", "task", "seed", "steps", "value", "regret", "seconds"]
    assert [*first.values()][:6] == ["mixed", "pot", "0", "1", str(bar.value), str(bar.regret)]
    assert len(others) == 2 * 2 * 2 - 1
    summary = rows("summary.csv")
    assert list(summary[0]) == ["algorithm", "task", "iqm", "low", "high"]
    assert [row["task"] for row in summary] == ["pot", "six", "all"]
    regrets = (bar.regret + steady.regret) / 2, steady.regret, bar.regret
    figures = [float(summary[0][name]) for name in ("iqm", "low", "high")]
    assert figures == pytest.approx([regret / random.regret for regret in regrets])
    assert done.summary[0].iqm == figures[0]


def test_more_seeds_and_algorithms_add_to_a_folder(in_process):
    small({"a": playing("bar")})
    small({"a": playing("bar")}, seeds=2)
    done = small({"b": playing("sharp")}, seeds=[7])
    assert in_process == [("a", "pot", 0), ("a", "pot", 1), ("b", "pot", 7)]
    assert sorted(run.key for run in done.runs) == in_process
    assert done.probability_of_beating("b", "a", "pot").probability == 1
    assert [done.steps_to_pass(name, "pot", "steady") for name in "ab"] == [None, 1]


def test_few_seeds_and_uneven_ones_are_warned_of():
    small({"a": playing("bar")}, seeds=2)
    text = str(list(report.overview(small({"a": playing("bar")}, "crowd"))))
    for words in "gives no interval", "from 2 seeds is too narrow", "more seeds at some tasks":
        assert words in text


@pytest.mark.parametrize("in_file", [True, False])
def test_runs_of_changed_code_are_set_aside(in_file, pot):
    def run(bot, seeds):
        Path("mine.py").write_text(FILE)
        Path("helper.py").write_text(f"BOT = {bot!r}")
        return small({"mine": "mine.py" if in_file else playing(bot)}, seeds=seeds)

    run("bar", seeds=2)
    with pytest.warns(UserWarning, match="the code of mine has changed"):
        done = run("sharp", seeds=1)
    assert {row.regret for row in done.results} == {evaluate("sharp", pot).regret}
    assert len(list(Path("b/runs/replaced").iterdir())) == 2


def test_another_budget_key_or_table_is_refused(make):
    run = partial(small, playing("bar"), tasks=make(players=2))
    run()
    before = {file: file.read_bytes() for file in Path("b").rglob("*.*")}
    for change, words in (
        ({"steps": 4}, "runs of 2 steps"),
        ({"checkpoints": 1}, "with 2 checkpoints"),
        ({"scramble": "key"}, "not scrambled"),
        ({"tasks": make(players=3)}, "another task called 'custom'"),
    ):
        with pytest.raises(InputError, match=words):
            run(**change)
    assert before == {file: file.read_bytes() for file in Path("b").rglob("*.*")}


def test_a_failed_run_is_in_no_figure_and_is_tried_again(in_process):
    for _ in range(2):
        with pytest.warns(FailedRun, match=r"learn \(pot, seed 1\): .*nobody"):
            done = small(playing("bar", "nobody"), seeds=2)
    assert [seed for _, _, seed in in_process] == [0, 1, 1]
    assert {row.seed for row in done.results} == {0} and "Traceback" in done.failures[0].traceback
    assert "leave out 1 run that failed" in str(list(report.overview(done)))


def test_a_file_of_the_users_is_not_replaced(in_process):
    Path("b").mkdir()
    Path("b/results.csv").write_text("mine")
    with pytest.raises(InputError, match=r"results\.csv"):
        small("q")
    assert not in_process and Path("b/results.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"algorithms": []}, "no algorithm"),
        ({"algorithms": "sac"}, "unknown algorithm 'sac'"),
        ({"algorithms": "lost.py:learn"}, "does not exist"),
        ({"algorithms": [playing("bar"), playing("sharp")]}, "two algorithms are called"),
        ({"tasks": "poker"}, "a task must be"),
        ({"tasks": {"pot": "match"}}, "cannot be the name"),
        ({"seeds": 0}, "seeds must be"),
        ({"steps": 2.5}, "steps must be"),
        ({"checkpoints": 3}, "checkpoints must be"),
        ({"scramble": ""}, "key must be"),
    ],
)
def test_bad_arguments_are_refused_before_any_run(given, words):
    with pytest.raises(InputError, match=words):
        small(**{"algorithms": "q", **given})
    assert not Path("b").exists()


def test_a_task_needs_an_exact_model(make):
    with pytest.raises(NoExactModel):
        small("q", make("match", players=3))


def test_the_report_keeps_names_as_text(monkeypatch):
    runs = small({"<b>a_1 & $x$": playing("bar", "steady"), "b": playing("sharp")}, seeds=2).runs
    monkeypatch.undo()
    files = report.files_of(Benchmark(runs, Path()), "")
    assert set(files) == set(report.FILES) and files["curves.pdf"].startswith(b"%PDF")
    assert r"\textless{}b\textgreater{}a\_1 \& \$x\$ & 0.337 (0.086--0.588)" in files["summary.tex"]
    assert "<b>a_1" not in files["report.html"] and "&lt;b&gt;a_1" in files["report.html"]
    for words in "Steps to pass each bot", "Probability of beating":
        assert words in files["report.md"]
