"""What a release pickled opens whole: its attributes give what they gave, and its policies play.

Each release has a zip of pickles, with `facts.json`: what that release itself said of each one.
Run this file against a new release to write its zip. An existing one is never written again.
"""

import contextlib
import dataclasses
import enum
import json
import pickle
import re
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from functools import cache
from itertools import chain
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from scipy import sparse
from scipy.special import softmax

import scc_agents
import scc_env
import scc_training

FIXTURES = Path(__file__).parents[1] / "fixtures"
ARCHIVES = sorted((FIXTURES / "pickles").glob("*.zip"))
TABLES = {  # a pickle's name starts with one of these
    "pot": ("", {"players": 2}),
    "index": ("", {"players": 2, "observation": "index"}),
    "solo": ("Solo", {}),
    "match": ("Match", {"rounds": 2}),
    "race": ("Race", {"target": 4}),
    "night": ("Night", {"players": 2, "pots": 1, "luck": -1}),
    "either": ("", {"players": 2, "throws": 2, "reroll": "either", "ties": "playoff"}),
    "own": ("", {"players": 2, "opponents": lambda o: o.cargo >= 9}),
    "checkup": ("Checkup", {"observation": "index"}),
}
INTERNAL = {"action_values", "merit"}
RENAMED = {"chances": "probs"}
WORDING = {"look_at"}  # it is worded anew when it is read


@cache
def env_for(name):
    suffix, settings = TABLES[name.partition("-")[0]]
    return gymnasium.make(f"ShipCaptainCrew{suffix}-v0", **settings)


@cache
def some_observations(env):
    return scc_env.tabular(env).observations[12::41][:8]


def facts(thing, env):
    """All that can be seen of a result from outside, as plain data. Long lists are cut short."""
    if isinstance(thing, enum.Enum | Exception):
        return repr(thing)
    if isinstance(thing, Path):
        return thing.as_posix()
    if thing is None or isinstance(thing, str | int | float):
        return thing
    if isinstance(thing, np.ndarray) or sparse.issparse(thing):
        array = thing.toarray() if sparse.issparse(thing) else thing
        return [*array.shape, float(array.ravel() @ np.cos(np.arange(array.size)))]
    if isinstance(thing, dict):
        return {str(key): facts(value, env) for key, value in thing.items()}
    if hasattr(thing, "_fields"):
        return {"class": type(thing).__name__, **facts(thing._asdict(), env)}
    if isinstance(thing, list | tuple):
        return [len(thing), *(facts(each, env) for each in thing[:2])]
    if callable(thing) or hasattr(thing, "greedy"):
        return policy_facts(thing, env)
    return result_facts(thing, env)


def policy_facts(policy, env):
    found = {"name": policy.name, "value": scc_agents.evaluate(policy, env).value}
    if callable(policy):
        found["answers"] = [np.asarray(policy(o), float).tolist() for o in some_observations(env)]
    return found


def result_facts(result, env):
    names = {name for name in dir(result) if name[0] != "_"}
    if dataclasses.is_dataclass(result):  # fields added since must be there too
        names |= {field.name for field in dataclasses.fields(result) if field.name[0] != "_"}
    found = {}
    for name in sorted(names - INTERNAL):
        value = getattr(result, name)
        if name == "table" and not isinstance(value, dict):
            found[name] = scc_agents.evaluate("bold", value).value
        elif name == "seeds" and hasattr(result, "folder"):
            found[name] = len(value)
        elif name == "costliest":
            found[name] = facts(value(1), env)
        elif name == "q" and callable(value):
            found[name] = [list(value(o)) for o in some_observations(env)]
        elif name in WORDING:
            found[name] = bool(value)
        elif not hasattr(value, "__self__"):
            found[name] = facts(value, env)
    assert repr(result)
    return found


def differences(old, new, path=""):
    """Where `new` departs from `old`. It may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        old = {RENAMED.get(key, key): value for key, value in old.items()}
        pairs = [(f"{path}.{key}", old[key], new.get(key, "<missing>")) for key in old]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        pairs = [(f"{path}[{i}]", *pair) for i, pair in enumerate(zip(old, new, strict=True))]
    else:
        return [] if new == pytest.approx(old, abs=1e-7) else [f"{path}: {old!r} is now {new!r}"]
    return [each for where, one, two in pairs for each in differences(one, two, where)]


def pickled():
    for path in ARCHIVES:
        with zipfile.ZipFile(path) as archive:
            for name, old in json.loads(archive.read("facts.json")).items():
                yield pytest.param(name, archive.read(name), old, id=f"{path.stem}-{name}")


@pytest.mark.filterwarnings("ignore:.*at every choice")
@pytest.mark.parametrize(("name", "data", "old"), list(pickled()))
def test_a_pickle_opens_whole(name, data, old, monkeypatch):
    monkeypatch.chdir(FIXTURES)  # a run's folder is relative
    again = pickle.loads(pickle.dumps(pickle.loads(data)))  # and it can be saved again
    found = differences(old, facts(again, env_for(name)))
    if b"Fix" not in data:  # Fixes that were not stored are found anew, and may be worded anew.
        found = [each for each in found if not re.match(r"\.fixes\[\d\]\.(text|code):", each)]
    assert found == []


def test_pickles_open_in_a_process_that_has_imported_nothing():
    script = """
import pickle, sys, zipfile
for archive in map(zipfile.ZipFile, sys.argv[1:]):
    for name in archive.namelist():
        data = archive.read(name)
        if name != "facts.json" and b"torch" not in data and b"scc_training" not in data:
            pickle.loads(data)  # The others would spend seconds on imports.
"""
    subprocess.run([sys.executable, "-c", script, *ARCHIVES], check=True)


def solver_results():
    for table in "pot", "solo", "match", "race", "night", "either":
        env = env_for(table)
        evaluation = scc_agents.evaluate("steady", env)
        yield f"{table}-observation", some_observations(env)[-1]
        yield f"{table}-mistakes", evaluation.mistakes[:3]
        yield f"{table}-seats", evaluation.seats
        yield f"{table}-solution", scc_agents.solve(env)
    for table in TABLES:
        yield f"{table}-evaluation", scc_agents.evaluate("cautious", env_for(table), gamma=0.9)
    used = scc_agents.evaluate("bar", env_for("pot"))
    facts(used, env_for("pot"))
    yield "pot-evaluation-that-was-read", used
    yield "pot-fix", used.fixes[0]
    yield "solo-tabular", scc_env.tabular(env_for("solo"))
    yield "pot-equilibrium", scc_agents.equilibrium(2)
    yield "pot-estimate", scc_agents.simulate("bar", env_for("pot"), episodes=100)
    yield "night-moves", [scc_env.Action.KEEP, scc_env.Move.SIT_OUT]
    yield "pot-bots", [scc_env.bots.sharp, scc_env.bots.threshold(9)]
    yield "either-bots", [scc_env.bots.picky, scc_env.bots.Bot("keeper", "Keeps.", bool)]
    yield "pot-errors", [scc_env.PolicyError("broken"), scc_env.NoExactModel("too large")]
    yield "pot-warning", scc_agents.PolicyWarning("misread")


def agent_results():
    """Each kind of agent: evaluated, seated as an opponent, and alone if the class is ours."""
    env, rng = env_for("index"), np.random.default_rng(0)
    q = rng.integers(9, size=(env.observation_space.n, 2)) / 4
    outputs = {"actions": q.argmax(axis=1), "values": q, "logits": q, "probs": softmax(q, axis=1)}
    outputs["chances"] = outputs["probs"]
    ours = {f"batched-{k}": scc_agents.batched(x.__getitem__, k) for k, x in outputs.items()}
    ours["batched-greedy"] = scc_agents.batched(q.__getitem__, "logits", greedy=True)
    module = torch.nn.Embedding.from_pretrained(torch.tensor(q))
    ours["batched-torch"] = scc_agents.batched(module, "logits")
    others = {"array": q, "dict": dict(enumerate(q.tolist())), "module": module}
    for kind, agent in (ours | others).items():
        yield f"index-evaluation-of-{kind}", scc_agents.evaluate(agent, env)
        seated = gymnasium.make("ShipCaptainCrew-v0", **TABLES["index"][1], opponents=agent)
        yield f"index-evaluation-against-{kind}", scc_agents.evaluate("steady", seated)
    yield from ((f"index-{kind}", agent) for kind, agent in ours.items())

    for table, run in ("pot", "q"), ("match", "match"):
        loaded, env = scc_agents.load(f"format_1/{run}"), env_for(table)
        yield f"{table}-loaded", loaded
        yield f"{table}-loaded-for-env", scc_agents.load(f"format_1/{run}", env)
        seated = gymnasium.make(env.spec.id, **TABLES[table][1], opponents=loaded)
        yield f"{table}-evaluation-against-loaded", scc_agents.evaluate("steady", seated)
    yield "match-loaded-sampled", scc_agents.load("format_1/match").sampled
    yield "index-loaded-for-env", scc_agents.load("format_1/q", env_for("index"))
    yield "checkup-loaded-optimal", scc_agents.load("optimal", env_for("checkup"))


def check_results():
    probe = env_for("checkup")
    values = scc_agents.values("optimal", probe)
    yield "checkup-values", values
    yield "checkup-checkup", scc_agents.checkup(probe, q=values.q, gamma=0.8, steps=80_000)
    yield "checkup-check", scc_agents.check_transitions(probe, [0], [0], [3.0], [1], [False])

    env = scc_agents.record(gymnasium.make(probe.spec))
    v, targets = np.random.default_rng(0).random(70), []
    env.reset(seed=0)
    for _ in range(100):
        following, reward, terminated, truncated, _ = env.step(0)
        targets.append(reward + 0.8 * v[following])  # It bootstraps after the end.
        if terminated or truncated:
            env.reset()
    yield "checkup-returns", scc_agents.check_returns(env, targets, v=v, gamma=0.8, n_step=1)

    log_probs = torch.linspace(-2, -0.1, 16, requires_grad=True)
    advantages = torch.arange(16.0).cos()
    loss = (log_probs * advantages).mean()  # It has the wrong sign.
    yield "checkup-loss", scc_agents.check_loss(loss, log_probs=log_probs, advantages=advantages)


def training_results():
    solo = env_for("solo")
    yield (
        "race-run",
        scc_training.TrainedRun(Path("format_1/race"), env_for("race").unwrapped.table),
    )
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("handed_in").mkdir()
        Path("handed_in/ann.py").write_text("play = lambda o: o.cargo >= 9")
        Path("handed_in/bo.py").write_text("play = lambda o: 1 / 0")
        graded = scc_training.grade_class("handed_in", solo, "marks", episodes=100, points=10)
        bots = {"a": "bar", "b": "bold"}
        report = scc_training.write_report(bots, env_for("pot"), "out", episodes=100)
        compared = scc_training.benchmark(["q"], [solo], seeds=2, steps=400, checkpoints=2, out="b")
    yield "solo-class", graded
    yield "pot-report", report
    facts(compared, solo)  # Its cached tables are then pickled too.
    yield "solo-benchmark", compared


if __name__ == "__main__":
    project = Path(scc_env.__file__).parents[1] / "pyproject.toml"
    version = tomllib.loads(project.read_text())["project"]["version"]
    results = chain(solver_results(), agent_results(), check_results(), training_results())
    path, said = FIXTURES.absolute() / "pickles" / f"{version}.zip", {}
    with zipfile.ZipFile(path, "x", zipfile.ZIP_DEFLATED) as archive, contextlib.chdir(FIXTURES):
        for name, result in results:
            archive.writestr(name, data := pickle.dumps(result))
            assert bytes(project.parent) not in data, name
            said[name] = facts(result, env_for(name))
        archive.writestr("facts.json", json.dumps(said))
