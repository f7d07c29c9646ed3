"""What a report says of a learning curve."""

from types import SimpleNamespace

import pytest

from scc_training.report.data import Curve
from scc_training.report.sections.learning import milestones, saved_models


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
