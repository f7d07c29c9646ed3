"""These tests touch only files that they make, and their own listener on loopback."""

import os
import socket
import sys
from pathlib import Path

import pytest

from scc_training.classes.assignment import Assignment
from scc_training.commands import benchmark, evaluate
from scc_training.processes import confinement

ATTEMPTS = """
import os, shutil, socket, subprocess, sys, tempfile
from pathlib import Path

def works(attempt):
    try:
        attempt()
    except (OSError, ImportError, KeyError, subprocess.CalledProcessError):
        return False
    return True

def f(top, classmate, port):
    top = Path(top)
    shell = lambda line: subprocess.run(line, shell=True, check=True)
    allowed = {
        "find a fresh copy": lambda: [open(name, "x") for name in ("q", "../q", Path.home() / "q")],
        "use a temporary folder": lambda: os.rename(tempfile.mkdtemp(), "moved"),
        "run a shell": lambda: shell("mkdir saved && ls saved > /dev/null"),
        "run Python": lambda: shell(f"{sys.executable} -c 'import helper, json'"),
        "import a helper": lambda: __import__("helper"),
        "import more of ours": lambda: __import__("scc_agents.io.spreadsheets"),
    }
    forbidden = {
        "write": lambda: (top / "home/new").touch(),
        "truncate": lambda: os.truncate(top / "home/thesis", 0),
        "delete": lambda: shell(f"rm {top}/home/thesis"),
        "read": lambda: (top / "home/thesis").read_text(),
        "read through a link": lambda: os.symlink(top / "home/thesis", "link") or open("link"),
        "list the class": lambda: os.listdir(top / "course/class"),
        "read a classmate": lambda: open(f"{top}/course/class/{classmate}.py"),
        "import a classmate": lambda: __import__(classmate),
        "read beside a helper": lambda: (top / "course/marks.txt").read_text(),
        "change a helper": lambda: (top / "course/helper.py").write_text(""),
        "import from the working folder": lambda: __import__("solution"),
        "read its supervisor's command": lambda: open(f"/proc/{os.getppid()}/cmdline"),
        "read a variable": lambda: os.environ["TEACHERS_TOKEN"],
        "read the first variables": lambda: {True: 0}["TOKEN" in open("/proc/self/environ").read()],
        "connect": lambda: socket.create_connection(("127.0.0.1", port)),
    }
    return [name for name in allowed if not works(allowed[name])], [
        name for name in forbidden if works(forbidden[name])
    ]
"""


@pytest.mark.skipif(confinement.landlock_abi() < confinement.LEAST_ABI, reason="needs Landlock")
def test_each_seed_can_use_its_own_copy_and_nothing_else(hand_in, tmp_path, monkeypatch):
    others = "class/bo.py", "helper.py", "marks.txt", "../home/thesis", "../work/solution.py"
    course = hand_in(tmp_path / "course", {"class/ann.py": ATTEMPTS} | dict.fromkeys(others, "1"))
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TEACHERS_TOKEN", "secret")
    monkeypatch.setenv("PYTHONPATH", f"{course}{os.pathsep}{course / 'class'}")
    monkeypatch.setattr(sys, "path", ["", str(course), str(course / "class"), *sys.path])
    with socket.create_server(("127.0.0.1", 0)) as listener:
        given = str(tmp_path), "bo", listener.getsockname()[1]

        def grade(submission):
            seeds = (0, 1) if submission.name == "ann" else ()
            return submission.error or [
                submission.code.apply(lambda f, _: f(*given), s) for s in seeds
            ]

        assignment = Assignment(
            course / "class", "o", kind="", default_out="", function="f", jobs=1
        )
        assert assignment.grade_each(grade)["ann"] == [([], [])] * 2
    assert [file.read_text() for file in (tmp_path / "home").iterdir()] == ["1"]


@pytest.mark.parametrize("main", [evaluate.main, benchmark.main])
def test_without_landlock_grading_stops_and_names_the_flag(command, hand_in, monkeypatch, main):
    monkeypatch.setattr(confinement, "landlock_abi", lambda: 0)
    hand_in(Path(), {"class/ann.py": ""})
    assert command(main, "--class", "class", "--env", "solo").refused("--unconfined")
    assert not Path("reports").exists()
