import csv
import io
from itertools import product

import pytest

from scc_training.classes.gradebook import Scale, as_csv, grades_csv
from scc_training.report.data import Entry


def rows_of(entries):
    return list(
        csv.reader(io.StringIO(grades_csv(entries, scored=False).decode("utf-8-sig"), newline=""))
    )


def test_figures_are_in_full_and_empty_where_there_is_none():
    entries = [Entry("ann", "policy", 1 / 3, 0.0), Entry("bo", "policy", error="no")]
    assert rows_of(entries) == [
        ["name", "status", "value", "regret", "message"],
        ["ann", "exact", repr(1 / 3), "0.0", ""],
        ["bo", "broken", "", "", "no"],
    ]


def test_text_stays_text():
    texts = {text: f"'{text}" for text in ("=1+1", "+1", "-2", "@SUM(A1)", " =A1", "'=A1")}
    texts |= {"\t=A1": r"'\t=A1", "a\n=A1": r"'a\n=A1", "\udcff": r"'\udcff", "\u202e": r"'\u202e"}
    texts |= {text: text for text in ('Doe, "J"', "007", "José", "'t Hooft", r"$\tau$")}
    rows = rows_of(Entry(text, "policy", error="=a\n b") for text in texts)[1:]
    assert [row[0] for row in rows] == list(texts.values()) and rows[0][4] == "'=a b"


def test_two_names_never_become_one():
    names = ["".join(letters) for size in range(5) for letters in product("'=\\n\n ", repeat=size)]
    rows = rows_of(Entry(name, "policy") for name in names)[1:]
    assert len({row[0] for row in rows}) == len(names)


def test_excel_is_told_of_utf_8_only_where_it_matters():
    assert as_csv(["name", "x"], [["José", 1]]).startswith(b"\xef\xbb\xbfname,")
    assert as_csv(["name", "x"], [["Jo", 1]]).startswith(b"name,")


@pytest.mark.parametrize(
    ("regret", "score"), [(0, 10), (0.01, 10), (0.02, 7.5), (0.05, 0), (0.09, 0), (None, 0)]
)
def test_the_score_falls_in_a_line_from_full_marks_to_random_play(regret, score):
    assert Scale(10, full_marks=0.01).score(regret, random_regret=0.05) == score
