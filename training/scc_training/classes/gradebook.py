"""Grades for other programs: grades.csv, and Gradescope's results.json."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from scc_agents.io.spreadsheets import as_csv
from scc_agents.io.terminal import one_line
from scc_agents.solving.ordering import TOLERANCE
from scc_env.checks import InputError, real_number
from scc_training.report.data import Entry

COLUMNS = ("name", "status", "value", "regret", "message")


class Graded(NamedTuple):
    """One student's entry, with what they are shown of it. That says nothing of any other."""

    entry: Entry
    page: str  # as HTML
    feedback: str  # the head of the page as plain text, which Gradescope shows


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


def grades_csv(entries: Iterable[Entry], scored: bool) -> bytes:
    columns = (*COLUMNS, "score") if scored else COLUMNS
    rows = ((e.name, e.status, e.value, e.regret, one_line(e.message), e.score) for e in entries)
    return as_csv(columns, (row[: len(columns)] for row in rows))


def gradescope_json(entry: Entry, feedback: str) -> str:
    test = {
        "name": "Regret against optimal play",
        "score": entry.score,
        "max_score": entry.points,
        "output": feedback,
        "output_format": "text",
    }
    return json.dumps({"score": entry.score, "visibility": "visible", "tests": [test]}, indent=2)
