import csv
import io

from scc_training.classes.sheet import as_csv
from scc_training.report.data import Entry


def rows_of(entries):
    return list(csv.reader(io.StringIO(as_csv(entries).decode("utf-8-sig"), newline="")))


def test_figures_are_in_full_and_empty_where_there_is_none():
    entries = [Entry("ann", "policy", 1 / 3, 0.0), Entry("bo", "policy", error="no")]
    assert rows_of(entries) == [
        ["name", "status", "value", "regret", "message"],
        ["ann", "exact", repr(1 / 3), "0.0", ""],
        ["bo", "broken", "", "", "no"],
    ]


def test_text_stays_text():
    texts = {text: f"'{text}" for text in ("=1+1", "+1", "-2", "@SUM(A1)", " =A1")}
    texts |= {"\t=A1": "\\t=A1", "a\n=A1": "a =A1", "\udcff": "\\udcff"}
    texts |= {text: text for text in ('Doe, "J"', "007", "José")}
    rows = rows_of(Entry(text, "policy", error=text) for text in texts)[1:]
    assert [row[0] for row in rows] == [row[4] for row in rows] == list(texts.values())


def test_excel_is_told_of_utf_8_only_where_it_matters():
    assert as_csv([Entry("José", "policy", error="no")]).startswith(b"\xef\xbb\xbfname,")
    assert as_csv([Entry("Jo", "policy", error="no")]).startswith(b"name,")
