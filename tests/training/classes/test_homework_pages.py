from types import SimpleNamespace

import pytest

from scc_training.benchmarking.task import Budget, Checkpoint
from scc_training.benchmarking.tasks import task_specs
from scc_training.classes.gradebook import Scale
from scc_training.classes.homework_pages import Homework, class_notes


@pytest.mark.parametrize(
    ("scale", "words"),
    [
        (
            Scale(10, 0),
            "score moves by 1.00 in the median entry, and most for c: from 0.00 to 6.00",
        ),
        (None, "by 0.500 pp in the median entry, and most for c: from 2.000 pp to 7.000 pp"),
    ],
)
def test_the_teacher_is_told_how_far_marks_move_between_seeds(scale, words):
    regrets = {"a": [0.01, 0.01], "b": [0.01, 0.015], "c": [0.07, 0.02], "broken": []}
    runs = {
        name: [SimpleNamespace(curve=[Checkpoint(1, 0, regret, 0)]) for regret in own]
        for name, own in regrets.items()
    }
    homework = Homework(task_specs("pot")[0], [0, 1], Budget(1, 1), None, 0.05, scale, None)
    conditions, spread = class_notes(runs, homework)
    assert "seeds 0 to 1" in conditions.text and words in spread.text
