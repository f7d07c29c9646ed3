import pickle
import re
from dataclasses import replace
from pathlib import Path

from scc_env.policies.unwrapping import table_of
from scc_training.report import table_sizes
from scc_training.report.blocks import Grid
from scc_training.report.data import Entry
from scc_training.report.entrants import enter
from scc_training.report.evaluating import evaluate_entrant
from scc_training.report.headline import summary
from scc_training.report.reference import Reference
from scc_training.report.roster import page_links, student_page
from scc_training.report.sections.ranking import ranks
from scc_training.report.writing import write_report


def test_a_page_says_nothing_of_anyone_else(written):
    pages = {e.name: written("class").text(e.page) for e in written("class").report.graded}
    for name, page in pages.items():
        assert set(re.findall(r"pupil-\w+", page)) <= {name}
        assert ("#1?" in page) == ("#1?" in name)
    assert "27.842%" in pages["pupil-9"] and "fixes" in pages["pupil-9"]
    assert "asks for input" in pages["pupil-0"]


def test_equal_values_share_a_rank_and_a_student_is_not_the_bot_of_that_name(written):
    report = written("class").report
    grid = next(block for block in summary(report) if isinstance(block, Grid))
    assert [row[:3] for row in grid.rows][:4] == [
        ["1", "pupil-9", "27.842"],
        ["1", "steady (student)", "27.842"],
        ["1", "<b> #1?", "27.842"],
        ["4", "pupil-7", "27.239"],
    ]
    assert "| steady | 28.074 |" in written("class").text()
    assert "(student)](students/steady.html) | 27.842 |" in written("class").text()


def test_an_entry_can_cross_processes_and_has_a_status_and_a_message(written):
    entries = {e.name: e for e in pickle.loads(pickle.dumps(written("class").report.graded))}
    assert (entries["pupil-9"].status, entries["pupil-9"].message) == ("exact", "")
    assert entries["pupil-0"].status == "broken" and "input" in entries["pupil-0"].message
    assert entries["<b> #1?"].status == "exact" and "IndexError" in entries["<b> #1?"].message


def test_file_names_are_safe_and_distinct():
    safe = ["ann", "a_b", "O'Brien (1)", "李"]
    unsafe = ["a?b", "a:b", "../a/b", "..", "con", "nul.txt", "é" * 300, "\udcff\n"]
    links = page_links([*unsafe, *safe, "Ann", "ann-2"])
    assert [links[name] for name in safe] == [f"students/{name}.html" for name in safe]
    assert len({link.lower() for link in links.values()}) == len(links) == 14
    for link in map(links.get, unsafe):
        assert re.fullmatch(r"students/(?!con\.|nul\.)\w[\w.-]*\.html", link)
        assert len(link.encode()) < 200


def test_many_policies_get_pages_and_a_later_report_removes_only_those(make, tmp_path, monkeypatch):
    monkeypatch.setattr(table_sizes, "SIZES", ())
    names = ["optimal", *(f"threshold-{least}" for least in range(5, 12))]
    report = write_report(names, make(players=2), tmp_path, episodes=100)
    assert {page.stem for page in tmp_path.glob("students/*")} == set(names)
    assert len(report.head_to_head.names) == 7
    assert "100.0%" in (tmp_path / "students" / "threshold-5.html").read_text()
    (tmp_path / "students" / "mine.html").touch()
    write_report("bar", make("solo"), tmp_path, episodes=100)
    assert [page.name for page in tmp_path.glob("students/*")] == ["mine.html"]


def test_a_lucky_estimate_takes_no_rank_from_an_exact_value(written):
    report = written("class").report
    lucky = Entry("lucky", "policy", 0.3, interval=(0.2, 0.4), page="students/lucky.html")
    [grid] = ranks(replace(report, policies=[lucky, *report.policies]))
    assert grid.rows[0][:2] == ["1", "pupil-9"]
    assert grid.rows[-1][:4] == ["-", "lucky", "30.000 ± 10.000", "estimated"]


def test_a_model_from_another_table_is_warned_of_on_its_own_page(make, monkeypatch):
    monkeypatch.setattr(table_sizes, "SIZES", ())
    reference = Reference(table_of(make(players=3)))
    [entrant] = enter([str(Path(__file__).parents[2] / "fixtures/format_1/q")], reference.table)
    page, _ = student_page(evaluate_entrant(entrant, reference), reference)
    assert "differs from the one it was trained at" in page
