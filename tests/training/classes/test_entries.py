import pytest

from scc_training.classes.entries import find_entries

PLAY = "def play(o):\n    return True\n"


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
    ("prefix", "repeat", "student"),
    [
        ("li_1001_555000{}_", "-1", "li_1001"),
        ("li_7_555000{}_", "", "li_7"),
        ("李_LATE_1001_555000{}_", "-3f2a9c1e-7b4d-4e8a-9c55-0d1e2f3a4b5c", "李_1001"),
        ("LATE_anon_Xk3f9_555000{}_", "-2", "anon_Xk3f9"),
        ("team_a_1004_555000{}_", "", "team_a_1004"),
        ("team_1_10045_555000{}_", "", "team_1_10045"),
        ("Cy Wu_77_assignsubmission_file_", "", "Cy Wu_77"),
        ("Dice 1_a_moss_attempt_2026-03-03-11-00-00_", "", "Dice 1_a_moss"),
    ],
)
def test_a_students_download_is_one_entry(hand_in, tmp_path, prefix, repeat, student):
    own = {"bot.py": f"import os, fit\n{PLAY}", "fit.py": "load('q.npy')", "q.npy": "", "a.pdf": ""}
    names = {name: prefix.format(n) + name.replace(".", f"{repeat}.") for n, name in enumerate(own)}
    entries, not_graded = find_entries(hand_in(tmp_path, {names[n]: own[n] for n in own}))
    assert list(entries) == [student] and list(not_graded) == [names.pop("a.pdf")]
    assert all(entries[student].files[name] == tmp_path / names[name] for name in names)


@pytest.mark.parametrize(
    "work",
    [
        {"20260101_moss.py": PLAY, "20260102_nash.py": PLAY, "20260103_oak.ipynb": [PLAY]},
        {"20260101_moss.py": PLAY, "20260102_nash.py": "def paly(o): ...", "20260103_oak.zip": ""},
        {"20260101_moss.py": PLAY, "20260101_nash.py": PLAY, "20260102_moss.py": PLAY},
        {"20260101_moss.py": f"import random\n{PLAY}", "20260102_random.py": PLAY},
        {
            "20260101_moss.py": f"x = 'nash', 'nash.py'  # import nash\n{PLAY}",
            "20260102_nash.py": PLAY,
        },
    ],
)
@pytest.mark.parametrize("prefix", ["hw_1_", "cs_2026_"])
def test_names_that_only_look_like_canvas_lose_no_student(hand_in, tmp_path, prefix, work):
    files = {prefix + name: text for name, text in work.items()}
    entries, not_graded = find_entries(hand_in(tmp_path, files))
    assert list(entries) == [name.split(".")[0] for name in files] and not not_graded


def test_students_who_number_their_own_files_keep_their_own_helpers(hand_in, tmp_path):
    files = {f"hw_1_2026010{n}_bot.py": f"import fit\n{PLAY}" for n in (1, 2, 3)}
    files |= {f"hw_1_2026010{n}_fit.py": "" for n in (1, 2)}
    entries, _ = find_entries(hand_in(tmp_path, files))
    helpers = [entry.files.get("fit.py") for entry in entries.values()]
    assert helpers == [tmp_path / "hw_1_20260101_fit.py", tmp_path / "hw_1_20260102_fit.py", None]


def test_unused_code_and_earlier_attempts_are_listed(hand_in, tmp_path):
    unused = {"li_1001_55501_plot.py": "import bot", "li_1001_55502_starter.py": PLAY}
    unused |= {f"Dice_bo_attempt_2026-03-03-11-00-00{end}": PLAY for end in (".txt", "_old.py")}
    graded = ["Dice_bo_attempt_2026-03-04-09-00-00_new.py", "li_1001_55503_bot.py"]
    entries, not_graded = find_entries(hand_in(tmp_path, unused | dict.fromkeys(graded, PLAY)))
    assert list(entries) == ["Dice_bo", "li_1001"] and not_graded.keys() == unused.keys()
    assert [entry.path.name for entry in entries.values()] == graded
    assert list(entries["Dice_bo"].files) == ["new.py"]


def test_a_helper_is_told_from_a_student_by_the_function_that_is_graded(hand_in, tmp_path):
    files = {"ann.py": "import bo, tools\nlearn = 1", "bo.py": "learn = 2", "tools.py": PLAY}
    entries, not_graded = find_entries(hand_in(tmp_path, files), function="learn")
    assert list(entries) == ["ann", "bo"] and list(entries["ann"].shared) == ["tools.py"]
    assert "no 'learn'" in not_graded["tools.py"]
