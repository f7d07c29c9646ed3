import errno
import os
import signal
from itertools import count
from pathlib import Path

import pytest

from scc_agents.io.output import MANIFEST, MARK, ResultsFolder, writable_folder, write_marked_file
from scc_env.checks import InputError

OLD = {"index": "old", "pages/a": "old a", "pages/b": "old b", "logs/b": "old log"}
NEW = {"index": "new", "pages/a": "new a", "pages/c": "new c"}


@pytest.fixture
def results(tmp_path):
    (folder := ResultsFolder(tmp_path, "grades")).write(OLD)
    return folder


def held(folder):
    files = (path for path in folder.path.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {path.relative_to(folder.path).as_posix(): path.read_text() for path in files}


def test_new_results_replace_ours_and_nothing_else(results, tmp_path):
    mine = {"pages/notes": "mine", "pages/b": "with my remarks"}
    for name, text in mine.items():
        (tmp_path / name).write_text(text)
    results.write(NEW)
    assert held(results) == NEW | mine and not (tmp_path / "logs").exists()


@pytest.mark.parametrize(
    ("name", "why"), [("pages/c", "is not a file"), ("index", "changed since")]
)
def test_a_file_of_the_users_is_refused(results, tmp_path, name, why):
    (tmp_path / name).write_text("mine")
    for attempt in (results.check, results.write):
        with pytest.raises(InputError, match=why):
            attempt(NEW)
    assert held(results) == OLD | {name: "mine"}


def test_results_of_another_kind_are_refused(results, tmp_path):
    with pytest.raises(InputError, match="holds grades"):
        ResultsFolder(tmp_path, "a report").check(["index"])


@pytest.mark.parametrize("after", range(5))
def test_a_full_disk_leaves_the_old_results_whole(results, tmp_path, monkeypatch, after):
    def fsync(_):
        if next(written) == after:
            raise OSError(errno.ENOSPC, "No space left on device")

    written, before = count(), set(tmp_path.iterdir())
    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match="make room"):
        results.write(NEW)
    assert held(results) == OLD and set(tmp_path.iterdir()) == before


def test_ctrl_c_during_the_swap_leaves_the_new_results_whole(results, monkeypatch):
    replace = Path.replace
    monkeypatch.setattr(Path, "replace", lambda *x: (replace(*x), signal.raise_signal(2)))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        results.write(NEW)
    signal.signal(signal.SIGINT, handler)
    assert held(results) == NEW


def test_a_swap_that_was_cut_short_is_mended_by_the_next(results, monkeypatch):
    replace, moves = Path.replace, count(-2)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Path, "replace", lambda *x: (1 / next(moves), replace(*x)))
        results.write(NEW)
    results.write({"index": "newer", "pages/a": "newer a"})
    assert held(results) == {"index": "newer", "pages/a": "newer a"}


def test_a_file_that_cannot_be_replaced_leaves_all_the_old_results(results, monkeypatch):
    def files():
        return {path: path.read_bytes() for path in results.path.rglob("*") if path.is_file()}

    def as_on_windows(draft, file, replace=Path.replace):
        if file.name == "open.csv":
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(draft, file)

    results.write({"a": "old", "gone": "old", "open.csv": "old"})
    before = files()
    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.raises(PermissionError, match=r"open\.csv.*close it"):
        results.write({"a": "new", "added": "new", "open.csv": "new"})
    assert files() == before


def test_a_lone_file_replaces_only_one_with_the_mark(tmp_path):
    for text in ("first", "second"):
        write_marked_file(tmp_path / "new/page", f"{MARK} {text}")
    (tmp_path / "mine").write_text("mine")
    with pytest.raises(InputError, match="not a file that scc-env wrote"):
        write_marked_file(tmp_path / "mine", MARK)
    assert "second" in (tmp_path / "new/page").read_text()


def test_a_folder_that_refuses_files_is_asked_once(tmp_path, monkeypatch):
    def denied(*_, **__):
        tries.append(1)
        raise PermissionError(errno.EACCES, "Permission denied")

    assert not list(writable_folder(tmp_path).iterdir())
    tries = []
    with monkeypatch.context() as patch, pytest.raises(InputError, match="a writable folder"):
        patch.setattr(os, "open", denied)
        writable_folder(tmp_path)
    assert len(tries) == 1
