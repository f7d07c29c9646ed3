"""Grades for other programs: grades.csv, and Gradescope's results.json."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from scc_agents.io.spreadsheets import as_csv
from scc_agents.io.terminal import one_line
from scc_agents.solving.ordering import TOLERANCE
from scc_env.checks import InputError, real_number
from scc_training.report.data import Entry

COLUMNS = ("name", "status", "value", "regret", "message")


@dataclass(frozen=True)
class Grade:
    name: str
    status: str
    value: float | None
    regret: float | None
    message: str
    score: float | None = None
    feedback: str = ""  # what Gradescope shows the student, if more than the message

    @classmethod
    def of(cls, entry: Entry, feedback: str) -> Self:
        figures = entry.status, entry.value, entry.regret, entry.message, entry.score
        return cls(entry.name, *figures, feedback)


@dataclass(frozen=True)
class Scale:
    points: float
    full_marks: float  # the largest regret that gets all the points

    def score(self, regret: float | None, random_regret: float) -> float:
        """From `full_marks` it falls in a line to 0 at random play's regret. None gets 0."""
        if regret is not None and regret <= self.full_marks + TOLERANCE:
            return self.points
        if regret is None or regret >= random_regret:
            return 0.0
        return round(self.points * (random_regret - regret) / (random_regret - self.full_marks), 6)


def checked_scale(points: object, full_marks: object) -> Scale | None:
    gap = real_number("full_marks", full_marks, 0, 100)
    if points is None and gap:
        raise InputError("full marks need a number of points too")
    return None if points is None else Scale(real_number("points", points, 0, 1e6), gap)


def grades_csv(grades: Iterable[Grade], scored: bool) -> bytes:
    columns = (*COLUMNS, "score") if scored else COLUMNS
    grades = (replace(grade, message=one_line(grade.message)) for grade in grades)
    return as_csv(columns, ([getattr(grade, column) for column in columns] for grade in grades))


def gradescope_json(grade: Grade, scale: Scale) -> str:
    test = {
        "name": "Regret against optimal play",
        "score": grade.score,
        "max_score": scale.points,
        "output": grade.feedback or grade.message,
        "output_format": "text",
    }
    return json.dumps({"score": grade.score, "visibility": "visible", "tests": [test]}, indent=2)
