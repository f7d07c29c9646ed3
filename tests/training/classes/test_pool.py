import sys
import time

import psutil
import pytest

from scc_env.policies.unwrapping import table_of
from scc_training.classes import grader
from scc_training.classes.hosting import Host
from scc_training.classes.job import Limits
from scc_training.classes.pool import mark_all
from scc_training.report.reference import Reference

HANGS = """
import os, subprocess
child = subprocess.Popen(["sleep", "600"], start_new_session=True)
with open({!r}, "a") as file:
    print(os.getpid(), child.pid, file=file)
child.wait()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it has no sleep command")
def test_graders_work_side_by_side_and_all_end_on_ctrl_c(hand_in, running, make, tmp_path):
    pids = tmp_path / "pids"
    hangs = HANGS.format(str(pids))
    hand_in(tmp_path, {"a.py": hangs, "b.py": "play = lambda o: o.cargo >= 8", "c.py": hangs})
    pids.touch()
    entries = {name: tmp_path / f"{name}.py" for name in "abc"}
    before = psutil.Process().children(recursive=True)
    results = mark_all(entries, "play", Limits(60), Reference(table_of(make("solo"))), jobs=2)

    entry, page, _ = next(results)
    assert (entry.name, entry.value) == ("b", pytest.approx(4.084579617)) and "<html" in page
    deadline = time.monotonic() + 50
    while len(running(pids)) < 4 and time.monotonic() < deadline:
        time.sleep(0.05)
    family = set(psutil.Process().children(recursive=True)) - set(before)
    assert len(family) >= 8
    with pytest.raises(KeyboardInterrupt):
        results.throw(KeyboardInterrupt())
    assert not [each for each in family if each.is_running()]


def test_a_bug_of_ours_breaks_only_the_entry_that_meets_it(make, tmp_path, monkeypatch):
    monkeypatch.setattr(grader, "lay_out", lambda *_: 1 / 0)
    with Host(Limits()) as host:
        reference = Reference(table_of(make("solo")))
        entry, _, printed = grader.mark("a", tmp_path, "play", host, reference)
    assert "scc-env failed" in entry.error and "Traceback" in printed
