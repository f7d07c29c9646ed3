import json
import pickle
from dataclasses import replace

import numpy as np
import psutil
import pytest

from scc_agents.loading.code import load_object
from scc_training.benchmarking import report, sweep
from scc_training.benchmarking.task import run_algorithm
from scc_training.benchmarking.tasks import task_specs


@pytest.fixture(scope="session")
def pot():
    return task_specs("pot")[0].table


@pytest.fixture(scope="session")
def q_learning():
    """As a student writes it: with the global generator, and with ties going to action 0."""

    def learn(task):
        env = task.make(observation="index")
        q = np.zeros((env.observation_space.n, env.action_space.n))
        task.watch(q)
        while True:
            (state, _), done = env.reset(), False
            while not done:
                explores = np.random.random() < 0.5  # noqa: NPY002
                action = env.action_space.sample() if explores else q[state].argmax()
                following, reward, done, _, _ = env.step(action)
                target = reward + (not done) * task.gamma * q[following].max()
                q[state, action] += 0.1 * (target - q[state, action])
                state = following

    return learn


@pytest.fixture
def in_process(monkeypatch, tmp_path):
    """Runs need no worker, and only the tables are written. Gives the keys of the runs done."""
    done = []

    def do_runs(orders, jobs, patience):
        for order in orders:
            done.append(order.record().key)
            code, function = order.algorithm.code, order.algorithm.function
            try:
                is_live = isinstance(code, bytes)
                learn = pickle.loads(code) if is_live else load_object(f"{code}:{function}")
                yield order.record(run_algorithm(learn, order.task.table, order.seed, order.budget))
            except Exception as error:
                yield replace(order.record(), error=repr(error))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sweep, "do_runs", do_runs)
    monkeypatch.setattr(report, "files_of", lambda results, command: report.tables_of(results))
    return done


@pytest.fixture(scope="session")
def hand_in():
    """Write files by their paths. A list of texts is a notebook's cells."""

    def write(folder, files):
        for name, content in files.items():
            if isinstance(content, list):
                cells = [{"cell_type": "code", "source": c.splitlines(True)} for c in content]
                content = json.dumps({"cells": [{"cell_type": "markdown", "source": "Hi"}, *cells]})
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder

    return write


@pytest.fixture(scope="session")
def running():
    """Of the process ids in a file, those that are still at work."""

    def alive(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return lambda file: [pid for pid in map(int, file.read_text().split()) if alive(pid)]
