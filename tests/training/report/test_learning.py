"""What a report says of a learning curve."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from scc_training.report.data import Curve, Entry
from scc_training.report.sections.learning import milestones, outcomes, saved_models


def curve(figures, measure="regret"):
    steps = [1000 * i for i in range(len(figures))]
    return Curve("run", measure, "pot", [0], steps, figures, figures, figures)


@pytest.mark.parametrize(
    ("figures", "measure", "rows"),
    [
        ([0.1, 0.01, 0.001, *[0.001] * 30], "regret", [0, 1, 2, 32]),
        ([*[0.1] * 20, 0.09, 0.001, 0.002], "regret", [0, 21, 22]),
        ([0.1, 0.2, 0.3], "regret", [0, 2]),
        ([0.1, 0.05, 0, 0], "regret", [0, 2, 3]),
        ([0.2, 0.21, 0.25, 0.25, 0.3, 0.29], "value", [0, 2, 4, 5]),
        ([0.1], "regret", [0]),
    ],
)
def test_the_table_shows_where_the_curve_improves(figures, measure, rows):
    assert milestones(curve(figures, measure)) == rows


@pytest.mark.parametrize(
    ("figures", "words"),
    [([0.3, 0.01, 0.01, 0.02], "(2,000 steps, regret 1.000 pp)"), ([0.1, 0.1], "last is the best")],
)
def test_the_best_model_is_the_latest_of_the_best_checkpoints(figures, words):
    [note] = saved_models(SimpleNamespace(curves=[curve(figures)]))
    assert words in note.text


def test_several_runs_are_said_to_beat_only_the_bots_that_the_weakest_beats(written):
    report = written("one").report
    runs = [Entry(str(x), "policy", x, 0.286 - x, run=("ppo", 0)) for x in (0.285, 0.26)]
    [said] = outcomes(replace(report, policies=[*runs, *report.policies]))
    assert "the weakest of the 2 runs beats bar, cautious and random. It loses" in said.text
