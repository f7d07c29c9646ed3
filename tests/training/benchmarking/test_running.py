"""Runs in real processes: those that fail, those that are cut short, and those on a cluster."""

import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import joblib
import psutil
import pytest

from scc_training import benchmark
from scc_training.benchmarking import report, running, sweep
from scc_training.commands.benchmark import main
from scc_training.processes import pool
from scc_training.processes.killing import is_alive

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it has other signals")
MANUAL = Path(__file__).parents[3] / "docs" / "benchmarks.md"
BUDGET = ["--steps", "10", "--checkpoints", "2", "--out", "b"]
FILE = """
import os, pathlib, signal

def works(task, bot="steady"):
    env = task.make()
    bot and task.watch(bot)
    while True:
        env.reset(), env.step(0)

def raises(task): 1 / 0
def hangs(task): signal.pause()
def dies(task): os._exit(3)
def unwatched(task): works(task, None)
def idle(task): task.watch("bar")
def edits(task): os.utime(__file__)
late = works

def waits(task):
    if task.seed == 1 and not os.path.exists("pid"):
        pathlib.Path("new").write_text(str(os.getpid()))
        os.rename("new", "pid")
        signal.pause()
    works(task)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(FILE)


@pytest.fixture
def tables_only(monkeypatch):
    monkeypatch.setattr(report, "files_of", lambda results, command: report.tables_of(results))


def test_each_failure_has_its_cause_and_the_other_runs_stand(command, tables_only):
    causes = {
        "raises": "raised ZeroDivisionError: division by zero, at line 10 of mine.py",
        "unwatched": "it never calls task.watch",
        "idle": "it never steps",
        "dies": "exited with code 3",
        "hangs": "hung: it took no step for 1 s, at line 11 of mine.py",
        "edits": "it never steps",
        "late": "mine.py was edited during the benchmark",
    }
    names = ["works (lr=1)=mine.py:works", *(f"{name}=mine.py:{name}" for name in causes)]
    outcome = command(
        main, *names, "--seeds", 1, "--patience", 1, "--jobs", 1, "--traceback", *BUDGET
    )
    assert "def raises(task): 1 / 0" in outcome.err
    printed = " ".join(outcome.out.split())
    assert outcome.code == 2 and "works (lr=1)" in printed and "0.086" in printed
    for name, cause in causes.items():
        assert f"{name} (pot, seed 0): {cause}" in printed


def test_after_kill_9_the_same_command_goes_on(command, in_process):
    words = ["mine.py:waits", "--seeds", "3", "--jobs", "1", *BUDGET]
    start = "from scc_training.commands.benchmark import main; raise SystemExit(main())"
    with subprocess.Popen([sys.executable, "-c", start, *words]) as first:
        while not Path("pid").exists():
            assert first.poll() is None
            time.sleep(0.02)
        worker = psutil.Process(int(Path("pid").read_text()))
        first.kill()
    while is_alive(worker):
        time.sleep(0.02)
    assert command(main, *words).code == 0
    assert [seed for _, _, seed in in_process] == [0, 1, 2]
    assert len(Path("b/results.csv").read_text().splitlines()) == 1 + 3 * 2


def test_after_ctrl_c_the_same_command_goes_on(command, in_process, monkeypatch):
    def interrupted(orders, *rest, do_runs=sweep.do_runs):
        yield from do_runs(orders[:2], *rest)
        if orders[2:]:
            raise KeyboardInterrupt

    monkeypatch.setattr(sweep, "do_runs", interrupted)
    codes = [command(main, "mine.py:works", "--seeds", 3, *BUDGET).code for _ in range(2)]
    assert codes == [130, 0] and [seed for _, _, seed in in_process] == [0, 1, 0, 2]


def test_jobs_default_to_every_core_or_to_joblibs_setting(monkeypatch, tables_only):
    sizes = []

    def threads(size):
        sizes.append(size)
        raise KeyboardInterrupt

    monkeypatch.setattr(pool, "ThreadPoolExecutor", threads)
    for config, jobs in ({}, None), ({"n_jobs": 5}, None), ({"n_jobs": 5}, 7):
        with joblib.parallel_config(**config), pytest.raises(KeyboardInterrupt):
            benchmark("q", jobs=jobs, out="b")
    assert sizes == [joblib.cpu_count(), 5, 7]


def test_the_manuals_dask_cluster_does_the_runs_and_keeps_to_loopback(monkeypatch, tables_only):
    distributed = pytest.importorskip("distributed")
    hosts, workers = set(), []

    def guarded(method):
        def call(self, address):
            hosts.add(address[0])
            assert address[0] == "127.0.0.1"  # before any other address is touched
            return method(self, address)

        return call

    def noting(*arguments, run=running._in_workers):
        workers.append(distributed.get_worker().address)
        return run(*arguments)

    for name in "bind", "connect", "connect_ex":
        monkeypatch.setattr(socket.socket, name, guarded(getattr(socket.socket, name)))
    monkeypatch.setattr(running, "_in_workers", noting)
    [example] = re.findall(r"```py\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.S)
    names = {"benchmark": lambda *_, **__: benchmark("mine.py:works", seeds=1, steps=20)}
    exec(example, names)
    assert hosts == {"127.0.0.1"} and len(workers) == 1
    assert round(names["result"].summary[0].iqm, 3) == 0.086 and not names["result"].failures
