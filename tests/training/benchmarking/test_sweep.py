"""What a folder keeps, what it refuses, and what is written there."""

import csv
import shlex
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from scc_agents import evaluate
from scc_agents.io.output import exclusively
from scc_env import NoExactModel
from scc_env.checks import InputError
from scc_training import Benchmark, benchmark
from scc_training.benchmarking import report
from scc_training.benchmarking.sweep import FailedRun
from scc_training.commands.benchmark import main

pytestmark = pytest.mark.usefixtures("in_process")
small = partial(benchmark, seeds=1, steps=2, checkpoints=2, out="b")
FILE = """
def learn(task):
    env = task.make()
    task.watch("bar")
    while True:
        env.reset(), env.step(0)
"""


def playing(*bots, action=0):
    def learn(task):
        env = task.make()
        task.watch(bots[task.seed % len(bots)])
        while True:
            env.reset(), env.step(action)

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
    assert in_process == [("a", "pot", 0), ("a", "pot", 0), ("a", "pot", 1), ("b", "pot", 7)]
    assert sorted(run.key for run in done.runs) == in_process[1:]
    assert done.probability_of_beating("b", "a", "pot").probability == 1
    assert [done.steps_to_pass(name, "pot", "steady") for name in "ab"] == [None, 1]


def test_few_seeds_and_uneven_ones_are_warned_of():
    small({"a": playing("bar")}, seeds=2)
    text = str(list(report.overview(small({"a": playing("bar")}, "crowd"))))
    for words in "gives no interval", "from 2 seeds is too narrow", "more seeds at some tasks":
        assert words in text


def regrets(done):
    return {row.regret for row in done.results if row.task == "pot"}


def test_runs_that_no_longer_repeat_are_all_done_again_at_every_stored_task(pot, make):
    small({"mine": playing("bar")}, {"pot": "pot", "two": make(players=2)}, seeds=2)
    with pytest.warns(UserWarning, match="mine no longer repeats its stored run at (pot|two)"):
        done = small({"mine": playing("sharp")}, "crowd")
    assert regrets(done) == {evaluate("sharp", pot).regret} and len(done.runs) == 5
    assert len(list(Path("b/runs/replaced").iterdir())) == 4


def test_other_actions_are_a_change_even_if_the_curve_is_the_same(in_process):
    small({"mine": playing("bar")}, seeds=2)
    with pytest.warns(UserWarning, match="no longer repeats"):
        small({"mine": playing("bar", action=1)}, seeds=2)
    assert len(in_process) == 4


@pytest.mark.filterwarnings("ignore:mine no longer repeats")
def test_old_results_stand_until_the_new_ones_are_whole(in_process, pot):
    old = regrets(small({"mine": playing("bar")}, seeds=3))
    for bots, seeds in (["nobody"], [0]), (["sharp", "nobody", "sharp"], [0, 1, 2]):
        in_process.clear()
        with pytest.warns(FailedRun, match="earlier results stand"):
            assert regrets(small({"mine": playing(*bots)}, seeds=3)) == old
        assert [seed for _, _, seed in in_process] == seeds
    in_process.clear()
    assert regrets(small({"mine": playing("sharp")})) == {evaluate("sharp", pot).regret}
    assert [seed for _, _, seed in in_process] == [0, 1]  # The draft of seed 2 was kept.


def test_a_second_command_on_a_folder_is_refused():
    Path("b").mkdir()
    with exclusively(Path("b")), ThreadPoolExecutor() as other:
        assert "another command is writing" in str(other.submit(small, "q").exception())


def test_the_quoted_commands_make_the_whole_report_again(command, make, monkeypatch):
    def files_of(done, command):
        quoted.append(command)
        return report.tables_of(done)

    quoted = []
    monkeypatch.setattr(report, "files_of", files_of)
    Path("mine.py").write_text(FILE)
    small({"a b": playing("bar")}, seeds=2)  # The next command gives these runs a source.
    small({"a b": "mine.py"}, ["pot", "crowd"], seeds=2)
    small("mine.py:learn", ["pot", "crowd"], seeds=2)
    assert quoted[-1].count("scc-benchmark") == 1
    small({"c": "mine.py"}, make(players=3, opponents="steady", throws=2), seeds=[4])
    for line in quoted[-1].split("; "):
        assert command(main, *shlex.split(line)[1:]).code == 0
    first, again = (
        sorted(Path(each, "summary.csv").read_text().splitlines()) for each in ("b", "again")
    )
    assert first == again and len(first) == 6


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
    assert [seed for _, _, seed in in_process] == [0, 1, 0, 1]
    assert {row.seed for row in done.results} == {0}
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
