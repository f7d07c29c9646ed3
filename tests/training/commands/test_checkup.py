import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from scc_training.commands.checkup import main

LEARNERS = """
import gymnasium
from scc_agents import values

def right(env_id, gamma, seed):
    assert seed == 3
    env = gymnasium.make(env_id, observation="index")
    return {"env": env, "q": values("optimal", env, gamma).q.__getitem__}

def undiscounted(env_id, gamma, seed):
    return {"q": values("optimal", gymnasium.make(env_id, observation="index")).q}

def untrained(env_id, gamma, seed):
    from stable_baselines3 import A2C
    return A2C("MlpPolicy", env_id, gamma=gamma, seed=seed)

def exits(env_id, gamma, seed):
    raise SystemExit(1)

def nothing(env_id, gamma, seed):
    pass

def misspelt(env_id, gamma, seed):
    return {"Q": 0}

def chatty(env_id, gamma, seed):
    print("episode 1")
    return undiscounted(env_id, gamma, seed)

def watching(change):
    def learn(task):
        env = gymnasium.wrappers.TransformObservation(
            (bare := task.make(observation="index")),
            lambda obs: bare.observation_space.n - 1 - obs,
            bare.observation_space,
        )
        q = values("optimal", gymnasium.make("ShipCaptainCrew-v0", observation="index")).q
        task.watch(change(q[::-1]))
        while True:
            env.reset()
            env.step(0)
    return learn

solved, unmasked = watching(lambda q: q), watching(lambda q: q + 1)
preferring = watching(lambda q: 500 * (q - q.mean(axis=1, keepdims=True)))

def endless(env_id, gamma, seed):
    import multiprocessing, time
    worker = multiprocessing.Process(target=time.sleep, args=(600,))
    worker.start()
    print(worker.pid)
    while True:
        try:
            time.sleep(600)
        except BaseException:
            pass
"""


@pytest.fixture
def run(command):
    Path("mine.py").write_text(LEARNERS)
    return lambda *words: command(main, *words)


@pytest.mark.parametrize(
    ("words", "code", "verdict"),
    [
        ("mine.py:right --seed 3 --strict", 0, "sound"),
        ("mine.py:undiscounted", 1, "no-discount"),
        ("mine.py:undiscounted --gamma 1", 0, "sound"),
        ("mine.py:untrained", 0, "undertrained"),
        ("mine.py:untrained --strict", 1, "undertrained"),
    ],
)
def test_it_exits_with_1_on_a_fault(run, words, code, verdict):
    outcome = run(*words.split())
    assert (outcome.code, outcome.out.partition(":")[0]) == (code, verdict)


@pytest.mark.parametrize(
    ("name", "code", "verdict"),
    [
        ("solved", 0, "sound"),
        ("unmasked", 1, "bootstraps-past-end"),
        ("preferring", 0, "inconclusive"),
    ],
)
def test_an_algorithm_is_checked_through_its_wrappers(run, monkeypatch, name, code, verdict):
    monkeypatch.setattr("scc_agents.checking.learned.diagnosis.FEWEST_STEPS", 10)
    outcome = run(f"mine.py:{name}", "--steps", 10)
    assert (outcome.code, outcome.out.partition(":")[0]) == (code, verdict)


def test_anything_else_that_goes_wrong_exits_with_2(run):
    assert run("mine.py").refused("my_dqn.py:train")
    assert run("missing.py:train").refused("does not exist")
    assert run("mine.py:exits").refused("SystemExit", "mine.py, line 18")
    assert run("mine.py:nothing").refused("must return", "not None")
    assert run("mine.py:misspelt").refused("must return", "'Q'")
    assert run("mine.py:right", "--gamma", "2").refused("--gamma")
    assert run("mine.py:right", "--task", "pot").refused("function of a task")
    assert run("mine.py:solved", "--gamma", 1).refused("leave out --gamma")
    assert run("mine.py:right", "--time-limit", "soon").refused("--time-limit")


def test_json_is_alone_on_standard_output(run):
    code, out, err = run("mine.py:chatty", "--json", "--time-limit", 600)
    result = json.loads(out)
    assert (code, err) == (1, "episode 1\n")
    assert (result["faults"], result["is_fault"]) == (["no-discount"], True)
    assert result["bias"] > 0.1 and "gamma" in result["look_at"]


def test_the_time_limit_ends_a_learner_that_will_not_stop_and_its_workers(run):
    script = "from scc_training.commands.checkup import main; main()"
    words = [sys.executable, "-c", script, "mine.py:endless", "--time-limit", "1.5"]
    ended = subprocess.run(words, capture_output=True, text=True, timeout=120)
    assert ended.returncode == 2
    assert "time limit of 1.5 s" in ended.stderr and "mine.py, line" in ended.stderr
    with suppress(psutil.NoSuchProcess):
        assert psutil.Process(int(ended.stdout)).status() != psutil.STATUS_SLEEPING
