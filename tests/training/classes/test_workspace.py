import io
import zipfile

import pytest

from scc_env.checks import InputError
from scc_training.classes.entries import find_entries
from scc_training.classes.workspace import make_workspace

PLAY = "def play(o):\n    return True\n"


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


@pytest.fixture
def copy(hand_in, tmp_path):
    """The workspace of the entry of this name."""

    def make(files, name="ann"):
        entries, _ = find_entries(hand_in(tmp_path / "class", files))
        (tmp_path / name).mkdir()
        return make_workspace(entries[name], "play", tmp_path / name)

    return make


def beside(file):
    return {path.name for path in file.parent.iterdir()}


def test_a_lone_file_takes_along_only_what_it_names(copy):
    files = {"ann.py": "import random, shared", "shared.py": "f('the table.json', 'q_1_10000_a')"}
    files |= dict.fromkeys(
        ["the table.json", "q_1_10000_a.npy", "ann.csv", "bo.py", "random.py"], ""
    )
    assert beside(copy(files).file) == files.keys() - {"bo.py", "random.py"}


def test_a_folder_is_copied_with_what_its_links_lead_to(copy, hand_in, tmp_path):
    files = {"ann/a.py": f"open('../all.csv')\n{PLAY}", "ann/old/b.py": PLAY, "all.csv": ""}
    folder = hand_in(tmp_path / "class", files | {"ann/.venv/pyvenv.cfg": "", "q.txt": "kept"})
    (folder / "ann/q").symlink_to(folder / "q.txt")
    (folder / "ann/up").symlink_to(folder)
    file, name, notes = copy({})
    (file.parent / "q").write_text("changed")
    assert (folder / "q.txt").read_text() == "kept" and "up" not in beside(file)
    assert name == "ann/a.py" and "old/b.py" in notes[0] and "all.csv" in beside(file.parent)


def test_naming_a_classmates_work_does_not_bring_it_along(copy):
    theirs = {"bo.py": PLAY, "cy/a.py": PLAY, "di.zip": "", "li_1001_55501_q.npy": ""}
    ours = {"ann_model.zip": "", "data.zip": zipped({"q.csv": ""}), "tables/q.csv": ""}
    code = f"import bo\nfiles = {[*theirs, *ours]}\n{PLAY}"
    file = copy(theirs | ours | {"ann.py": code}).file
    assert beside(file) == {"ann.py", "ann_model.zip", "data.zip", "tables"}


def test_files_from_canvas_get_their_own_names_back(copy):
    files = {"bot-1.py": PLAY, "limits-2.py": "", "q-1.npy": "", "q-2.npy": ""}
    file, name, _ = copy({f"li_1001_5550{n}_{f}": files[f] for n, f in enumerate(files)}, "li_1001")
    assert beside(file) == {"bot.py", "limits.py", "q.npy", "q-1.npy", "q-2.npy"}
    assert name == "li_1001_55500_bot-1.py"


def test_a_zipped_folder_is_unpacked_and_a_model_is_not(copy, tmp_path):
    files = {"ann.zip": zipped({"hw\\a.py": PLAY, "../x.txt": ""}), "bo.zip": zipped({"data": ""})}
    file, name, _ = copy(files)
    assert name == "ann.zip/hw/a.py" and not (file.parents[2] / "x.txt").exists()
    assert copy(files, "bo").file == tmp_path / "class/bo.zip"


def test_code_with_a_second_suffix_is_told_the_cure(copy):
    with pytest.raises(InputError, match=r"rename it to ann\.py$"):
        copy({"ann.py.txt": PLAY})
