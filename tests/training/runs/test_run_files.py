"""Folders survive each other and a full disk."""

import errno
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import pytest

from scc_agents.io.output import numbered_folder, write_atomically
from scc_training import train
from scc_training.commands import evaluate
from scc_training.commands.train import main
from scc_training.runs.folders import claim_folder
from scc_training.runs.record import Run

FORMAT_1 = Path(__file__).parents[2] / "fixtures" / "format_1"
TINY = ["--algo", "q", "--env", "solo", "-n", 8, "--out", "run"]
pytestmark = pytest.mark.usefixtures("light_runs")


def fill_disk(monkeypatch, after):
    """Let so many files be written, and no more."""
    written = count(1)

    def fsync(_):
        if next(written) > after:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_failed_write_names_the_file_and_leaves_the_old_one(tmp_path, monkeypatch):
    fill_disk(monkeypatch, after=1)
    write_atomically(tmp_path / "file", "old")
    with pytest.raises(OSError, match=r"file \(No space left on device\): make room") as failure:
        write_atomically(tmp_path / "file", "new")
    assert failure.value.errno == errno.ENOSPC
    assert files_in(tmp_path) == {tmp_path / "file": b"old"}


@pytest.mark.parametrize(
    ("words", "after"),
    [
        (TINY, 0),
        ([*TINY, "--seeds", 3], 2),
        (["-i", FORMAT_1 / "q", "-n", 1024, "--out", "run"], 2),
    ],
)
def test_a_disk_that_fills_before_training_leaves_no_file(command, monkeypatch, words, after):
    fill_disk(monkeypatch, after)
    assert command(main, *words).refused("cannot write to run", "make room")
    assert files_in("run") == {}


@pytest.mark.parametrize("after", range(1, 8))
def test_a_disk_that_fills_at_any_later_write_leaves_a_run_to_resume(command, monkeypatch, after):
    with monkeypatch.context() as patch:
        fill_disk(patch, after)
        code, _, err = command(main, *TINY)
    assert code == 2 and "cannot write to run/" in err and "To go on: scc-train -i run" in err
    more = Run.open(train(resume="run", report=False).folder)
    assert (more.status, more.timesteps) == ("finished", 8)


def test_out_refuses_a_folder_that_holds_a_run(command):
    shutil.copytree(FORMAT_1 / "ppo", "run")
    before = files_in("run")
    for entry in (main, evaluate.main):
        assert command(entry, "--out", "run").refused("already holds a run")
    assert files_in("run") == before


def test_runs_started_together_never_share_a_folder(tmp_path):
    def claim(number):
        try:
            claim_folder(tmp_path / "out", {"number": number}, ExitStack())
        except ValueError:
            return False
        return True

    with ThreadPoolExecutor(16) as pool:
        assert len(set(pool.map(lambda _: numbered_folder(tmp_path, "x"), range(64)))) == 64
        assert sum(pool.map(claim, range(64))) == 1
