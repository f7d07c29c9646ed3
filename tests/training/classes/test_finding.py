import io
import zipfile

import pytest

from scc_env.checks import InputError
from scc_training.classes.finding import find_entries, policy_file
from scc_training.classes.workspace import lay_out

PLAY = "def play(o):\n    return True\n"


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def test_litter_and_reports_are_no_entries(hand_in, tmp_path):
    litter = [
        *(".DS_Store", "._ann.py", "__MACOSX/._ann.py", "Thumbs.db", "desktop.ini", "ann.py~"),
        *(".ipynb_checkpoints/bo-checkpoint.ipynb", "__pycache__/ann.pyc", "~$notes.docx"),
        *("venv/pyvenv.cfg", "ann.py:Zone.Identifier", "old/grades.csv", "old/students/ann.html"),
        *("reports/ShipCaptainCrew-v0_1/report.json", "out/notes.txt"),
    ]
    work = ["ann.py", "bo.IPYNB", "cy.zip", "j.doe/essay.pdf", "di.py.txt"]
    hand_in(tmp_path, dict.fromkeys(litter + work, ""))
    entries, others = find_entries(tmp_path, tmp_path / "out")
    assert list(entries) == ["ann", "bo", "cy", "j.doe"]
    assert others == [tmp_path / "di.py.txt"]


def test_entries_that_would_share_a_name_keep_their_suffixes(hand_in, tmp_path):
    names = ["ann", "ann.ipynb", "ann.py", "ann.py.zip"]
    hand_in(tmp_path, dict.fromkeys(["ann/bot.py", *names[1:], "bo.py"], ""))
    entries, _ = find_entries(tmp_path)
    assert entries == {name: tmp_path / name for name in names} | {"bo": tmp_path / "bo.py"}


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        ({"a.py": "from bot import play", "bot.py": PLAY, "._bot.py": PLAY}, "bot.py"),
        ({"a.py": "class A:\n    def play(self): ...", "b.py": "play = max"}, "b.py"),
        ({"base.py": PLAY, "bot.py": f"import base\n{PLAY}"}, "bot.py"),
        ({"bot.py": PLAY, "old/bot.py": PLAY, "model.zip": ""}, "bot.py"),
        ({"hw/hw/a.ipynb": ["!ls", PLAY], "__MACOSX/a.py": PLAY}, "hw/hw/a.ipynb"),
        ({"train.py": "", "best_model.zip": "", "model.zip": ""}, "model.zip"),
        ({"a.py": "", "typo.py": "def play(o)\n    return 1"}, "typo.py"),
        ({"only.py": "from somewhere import *"}, "only.py"),
    ],
)
def test_the_policy_in_a_folder(hand_in, tmp_path, files, chosen):
    assert policy_file(hand_in(tmp_path, files), "play") == tmp_path / chosen


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"a.py": PLAY, "b.ipynb": [PLAY]}, r"several policies \(a.py, b.ipynb\)"),
        ({"a.py": "", "b.py": ""}, "none of a.py, b.py defines 'play'"),
        ({"essay.pdf": ""}, "no .py file, notebook or model, only essay.pdf"),
    ],
)
def test_it_does_not_guess(hand_in, tmp_path, files, reason):
    with pytest.raises(InputError, match=reason):
        policy_file(hand_in(tmp_path, files), "play")


def test_a_lone_file_takes_along_only_what_it_names(hand_in, tmp_path):
    files = {"ann.py": "import random, shared", "shared.py": "open('the table.json')"}
    files |= dict.fromkeys(["the table.json", "ann.csv", "bo.py", "random.py"], "")
    (scratch := tmp_path / "scratch").mkdir()
    file = lay_out(hand_in(tmp_path / "class", files) / "ann.py", "play", scratch)
    assert file == scratch / "ann.py"
    assert {p.name for p in scratch.iterdir()} == files.keys() - {"bo.py", "random.py"}


def test_a_zipped_folder_is_unpacked_and_a_model_is_not(hand_in, tmp_path):
    files = {
        "ann.zip": zipped({"hw\\bot.py": PLAY, "../x.txt": ""}),
        "bo.zip": zipped({"data": ""}),
    }
    hand_in(tmp_path, files)
    assert lay_out(tmp_path / "ann.zip", "play", tmp_path / "a") == tmp_path / "a/hw/bot.py"
    assert not (tmp_path / "x.txt").exists()
    assert lay_out(tmp_path / "bo.zip", "play", tmp_path / "b") == tmp_path / "bo.zip"
