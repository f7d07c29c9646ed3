import csv
import io

import pytest

from scc_training.classes.gradebook import Grade, Scale, as_csv, grades_csv


def rows_of(entries):
    return list(
        csv.reader(io.StringIO(grades_csv(entries, scored=False).decode("utf-8-sig"), newline=""))
    )


def test_figures_are_in_full_and_empty_where_there_is_none():
    entries = [Grade("ann", "exact", 1 / 3, 0.0, ""), Grade("bo", "broken", None, None, "no")]
    assert rows_of(entries) == [
        ["name", "status", "value", "regret", "message"],
        ["ann", "exact", repr(1 / 3), "0.0", ""],
        ["bo", "broken", "", "", "no"],
    ]


def test_text_stays_text():
    texts = {text: f"'{text}" for text in ("=1+1", "+1", "-2", "@SUM(A1)", " =A1")}
    texts |= {"\t=A1": "\\t=A1", "a\n=A1": "a =A1", "\udcff": "\\udcff", "a\u202eb": "a\\u202eb"}
    texts |= {text: text for text in ('Doe, "J"', "007", "José")}
    rows = rows_of(Grade(text, "broken", None, None, text) for text in texts)[1:]
    assert [row[0] for row in rows] == [row[4] for row in rows] == list(texts.values())


def test_excel_is_told_of_utf_8_only_where_it_matters():
    assert as_csv(["name", "x"], [["José", 1]]).startswith(b"\xef\xbb\xbfname,")
    assert as_csv(["name", "x"], [["Jo", 1]]).startswith(b"name,")


@pytest.mark.parametrize(
    ("regret", "score"), [(0, 10), (0.01, 10), (0.02, 7.5), (0.05, 0), (0.09, 0), (None, 0)]
)
def test_the_score_falls_in_a_line_from_full_marks_to_random_play(regret, score):
    assert Scale(10, full_marks=0.01).score(regret, random_regret=0.05) == score
