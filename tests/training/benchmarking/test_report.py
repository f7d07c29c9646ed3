"""What a benchmark's report concludes, and its figure."""

import re
from pathlib import Path

import numpy as np
import pytest

from scc_training import Benchmark
from scc_training.benchmarking import report, statistics
from scc_training.benchmarking.store import BenchmarkRun
from scc_training.benchmarking.task import Checkpoint
from scc_training.report.blocks import Grid

BOTS = {"random": 0.6, "bar": 0.55, "steady": 0.05, "sharp": 0.002}


def ending_at(**tasks):
    """A benchmark from each task's final regrets in tenths, by algorithm."""
    runs = [
        BenchmarkRun(
            *(name, task, seed, "solo", '{"luck": 0}', 10, 1, None),
            curve=[Checkpoint(10, 0, regret / 10, 0)],
            used=10,
            bots=BOTS,
        )
        for task, algorithms in tasks.items()
        for name, regrets in algorithms.items()
        for seed, regret in enumerate(regrets)
    ]
    return Benchmark(runs, Path())


@pytest.fixture(autouse=True)
def no_bootstrap(monkeypatch):
    monkeypatch.setattr(statistics, "interval", lambda strata: None)


GOOD, FAIR, POOR = [1, 1.1, 1.2, 1.3, 1.4], [1.05, 1.15, 1.25, 1.35, 1.45], [3, 4, 5, 6, 7]


@pytest.mark.parametrize(
    ("tasks", "words"),
    [
        ({"pot": {"p": POOR, "g": GOOD}}, r"g is best, .* of p, .* 1.00 \(.* 0.56 to 1.00\)"),
        ({"pot": {"p": POOR, "f": FAIR, "g": GOOD}}, r"g ranks first, .* beats f: .* 0.60 \("),
        ({"pot": {"p": POOR[:4], "g": GOOD}}, "g ranks first, but there are too few seeds"),
        ({"pot": {"a": GOOD, "b": GOOD}}, "a shares first place with b"),
        ({"pot": {"g": GOOD}}, "g is the only algorithm, and scores 0.200"),
        ({"x": {"g": GOOD, "p": POOR}, "y": {"p": POOR}}, "Of those that finished every task, p"),
        ({"x": {"g": GOOD}, "y": {"p": POOR}}, "No algorithm has finished a run at every task"),
    ],
)
def test_the_conclusion_claims_only_what_the_seeds_show(tasks, words):
    assert re.match(words, report.conclusion(ending_at(**tasks)))


def test_one_of_several_equal_algorithms_is_seldom_called_best():
    draws = np.random.default_rng(0).lognormal(size=(100, 3, 5))
    said = [report.conclusion(ending_at(pot=dict(zip("abc", x, strict=True)))) for x in draws]
    assert sum("is best" in text for text in said) <= 5


def test_each_task_has_its_own_probability_and_tables_go_by_rank():
    done = ending_at(x={"a": POOR, "b": GOOD}, y={"a": GOOD, "b": FAIR})
    [scores] = (block for block in report.overview(done) if isinstance(block, Grid))
    assert scores.header == ["Task", "b", "a"]
    found = [done.probability_of_beating("b", "a", task) for task in ("x", "y", "all")]
    assert [each.probability for each in found] == pytest.approx([1, 0.4, 0.7])


def test_a_wide_table_is_split_and_loses_no_column():
    names = [f"a{n}" for n in range(6)]
    done = ending_at(**{f"t{n}": {name: [1] for name in names} for n in range(6)})
    grids = [block for block in report.overview(done) if isinstance(block, Grid)]
    assert [grid.header for grid in grids] == [["Task", *names[:3]], ["Task", *names[3:]]]


def test_the_files_suit_a_paper():
    done = ending_at(pot={f"a{n}": [1 + n / 10] for n in range(6)})
    files = report.files_of(done, "")
    assert b"/Type3" not in files["curves.pdf"] and b"/FontFile2" in files["curves.pdf"]
    page = files["report.html"]
    assert 'href="curves.pdf"' in page and 'href="summary.tex"' in page and "Flips a coin" in page
    assert page.count('<figure class="lines">') == page.count(">bar</text>") == 2
