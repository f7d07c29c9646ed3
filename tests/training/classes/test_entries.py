import pytest

from scc_training.classes.entries import find_entries


def test_every_item_is_an_entry_or_has_a_reason_but_for_system_files(hand_in, tmp_path):
    system = [
        *(".DS_Store", "._ann.py", "__MACOSX/._ann.py", "Thumbs.db", "desktop.ini"),
        *(
            ".ipynb_checkpoints/bo-checkpoint.ipynb",
            "__pycache__/ann.pyc",
            "ann.py:Zone.Identifier",
        ),
    ]
    others = [
        *("ann.py~", ".gus.py", "~$notes.docx", "hal.rar", "__init__.py", "out/notes.txt"),
        *("venv/pyvenv.cfg", "venv/bin/a.py", "old/grades.csv", "old/students/ann.html"),
        "reports/ShipCaptainCrew-v0_1/report.json",
    ]
    work = ["ann.py", "bo.IPYNB", "cy.zip", "di.py.txt", "j.doe/essay.pdf", "Team C#/a.py"]
    work += ["eve/pyvenv.cfg", "eve/bot.py", "fay/.scc-env.json", "fay/bot.py"]
    hand_in(tmp_path, dict.fromkeys(system + others + work, ""))
    entries, not_graded = find_entries(tmp_path, tmp_path / "out")
    assert list(entries) == ["Team C#", "ann", "bo", "cy", "di", "eve", "fay", "j.doe"]
    assert not_graded.keys() == {name.split("/")[0] for name in others}
    assert "virtual environment" in not_graded["venv"] and "backup" in not_graded["ann.py~"]


def test_entries_that_would_share_a_name_keep_their_suffixes(hand_in, tmp_path):
    names = ["ann", "ann.ipynb", "ann.py", "ann.py.zip"]
    hand_in(tmp_path, dict.fromkeys(["ann/bot.py", *names[1:], "bo.py"], ""))
    paths = {name: entry.path for name, entry in find_entries(tmp_path)[0].items()}
    assert paths == {name: tmp_path / name for name in names} | {"bo": tmp_path / "bo.py"}


@pytest.mark.parametrize(
    ("files", "students"),
    [
        (["li_7_55501_bot.py", "li_LATE_7_55502_q_1.npy"], {"li_7": ["bot.py", "q_1.npy"]}),
        (["li_7_55501_a.py", "li_8_55502_a.py"], {"li_7": ["a.py"], "li_8": ["a.py"]}),
        (["hw_1_2_ann.py", "hw_1_2_bo.py"], {"hw_1_2_ann": [], "hw_1_2_bo": []}),
    ],
)
def test_files_that_canvas_renamed_are_one_students(hand_in, tmp_path, files, students):
    entries, _ = find_entries(hand_in(tmp_path, dict.fromkeys(files, "")))
    assert {name: list(entry.canvas_files) for name, entry in entries.items()} == students
