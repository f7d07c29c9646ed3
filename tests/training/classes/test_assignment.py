import os
import signal
import sys
import time

import psutil
import pytest

from scc_training.classes.assignment import Assignment

HANGS = """
import os, subprocess
child = subprocess.Popen(["sleep", "600"], start_new_session=True)
with open({!r}, "a") as file:
    print(os.getpid(), child.pid, file=file)
child.wait()
"""


def assignment(folder, jobs):
    options = {"function": "f", "jobs": jobs, "confined": False}
    return Assignment(folder, folder / "out", kind="", default_out="", **options)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no sleep command")
def test_workers_grade_side_by_side_and_all_end_on_ctrl_c(hand_in, running, tmp_path):
    pids, caller = tmp_path / ".git", os.getpid()
    hand_in(tmp_path, {"a.py": HANGS.format(str(pids)), "b.py": "", "c.py": "", ".git": ""})

    def grade(submission):
        if submission.name == "b" and not submission.error:
            os.abort()
        if submission.name == "c":
            while not pids.read_text():
                time.sleep(0.05)
            os.kill(caller, signal.SIGINT)
        return submission.error or submission.code.apply(print, 0)

    before = psutil.Process().children(recursive=True)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            assignment(tmp_path, jobs=2).grade_each(grade)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert len(pids.read_text().split()) == 2 and not running(pids)
    assert psutil.Process().children(recursive=True) == before


def test_a_bug_of_ours_breaks_only_the_entry_that_meets_it(hand_in, tmp_path):
    hand_in(tmp_path, {"0.py": "", "1.py": ""})
    results = assignment(tmp_path, jobs=1).grade_each(lambda s: s.error or 1 / int(s.name))
    assert "scc-env failed" in results["0"] and results["1"] == 1
