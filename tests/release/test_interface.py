"""The names, parameters and flags that a release's manual shows are all still there.

So are the env ids and JSON keys that its users have stored.

A release's `interface.toml` is what this file printed when it was run against that release. Things
may be added to the product, but nothing in those records may go or change.
"""

import argparse
import contextlib
import csv
import inspect
import io
import json
import pickle
import pkgutil
import re
import runpy
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path
from unittest import mock

import gymnasium
import pytest
import torch

import scc_agents
import scc_env
import scc_training

RECORDS = sorted(Path(__file__).parent.glob("*/interface.toml")) if __name__ != "__main__" else []
RELEASES = {path.parent.name: tomllib.loads(path.read_text()) for path in RECORDS}
ROOT = Path(scc_env.__file__).parents[1]
COMMANDS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
SHOWN_IN = {  # The pages of the manual that show each result's attributes.
    "Benchmark": "benchmarks",
    "Bot": "api solver",
    "Checkup": "checkup",
    "Entry": "reports classes",
    "Equilibrium": "solver",
    "Estimate": "agents",
    "Evaluation": "agents",
    "Fix": "agents",
    "GradedClass": "classes",
    "LossCheck": "checkup",
    "Mistake": "agents",
    "Point": "training",
    "Report": "reports classes",
    "ReturnsCheck": "checkup",
    "Seat": "agents",
    "Solution": "solver",
    "Tabular": "solver",
    "TrainedRun": "training",
    "TransitionCheck": "checkup",
    "Values": "solver",
}
RUNS = {
    "exact": "scc-evaluate bar --players 2 --episodes 100 --out exact",
    "simulated": "scc-evaluate bar --env match --players 3 --rounds 1 --episodes 100 --out dice",
    "trained": "scc-train --algo q --players 2 --ties split -n 200 --out run",
    "nights": "scc-simulate --nights 2 --json",
}


def released(section):
    cases = [
        pytest.param(name, old, id=f"{version}-{name}")
        for version, record in RELEASES.items()
        for name, old in record[section].items()
    ]
    return pytest.mark.parametrize(("name", "old"), cases)


def parameters(name):
    """Such as ["policy", "seed=0", "*, verbose=False"]."""
    signature = inspect.signature(pkgutil.resolve_name(name))
    marks = {inspect.Parameter.KEYWORD_ONLY: "*, {}", inspect.Parameter.POSITIONAL_ONLY: "{}, /"}
    return [
        marks.get(p.kind, "{}").format(p.replace(annotation=p.empty))
        for p in signature.parameters.values()
    ]


def results(trained):
    """One of each thing that the public functions hand back."""
    env = gymnasium.make("ShipCaptainCrew-v0", players=2)
    evaluation = scc_agents.evaluate("bar", env)
    probe = gymnasium.make("ShipCaptainCrewCheckup-v0", observation="index")
    values = scc_agents.values("optimal", probe, gamma=0.8)
    report = trained["GradedClass"].report
    recorded = scc_agents.record(gymnasium.make(probe.spec))
    recorded.reset(seed=0)
    recorded.step(0)
    log_probs = torch.tensor([-1.0, -2.0], requires_grad=True)
    return trained | {
        "Bot": scc_env.bots.bar,
        "Checkup": scc_agents.checkup(probe, q=values.q, gamma=0.8),
        "Entry": report.graded[0],
        "Equilibrium": scc_agents.equilibrium(2),
        "Estimate": scc_agents.simulate("bar", env, episodes=100),
        "Evaluation": evaluation,
        "Fix": evaluation.fixes[0],
        "LossCheck": scc_agents.check_loss(
            -log_probs.mean(), log_probs=log_probs, advantages=torch.ones(2)
        ),
        "ReturnsCheck": scc_agents.check_returns(recorded, [0.0], v=values.v, gamma=0.8),
        "Mistake": evaluation.mistakes[0],
        "Report": report,
        "Seat": evaluation.seats[0],
        "Solution": scc_agents.solve(env),
        "Tabular": scc_env.tabular(env),
        "TransitionCheck": scc_agents.check_transitions(probe, [0], [0], [0.0], [1], [False]),
        "Values": values,
    }


def flags(command):
    """Each flag, with the words that it takes: "" for none, "X" for one and "X ..." for many."""
    shown = mock.patch.object(argparse.ArgumentParser, "print_help", autospec=True)
    with shown as print_help, contextlib.suppress(SystemExit):
        pkgutil.resolve_name(COMMANDS[command])(["--help"])
    words = {0: "", None: " X", 1: " X", "?": " X"}
    return [
        flag + words.get(action.nargs, " X ...")
        for action in print_help.call_args.args[0]._actions
        for flag in action.option_strings
    ]


def keys(data, path=""):
    """Every key in some JSON, such as "policies[].seats[].win"."""
    if isinstance(data, list):
        return set().union(*(keys(each, f"{path}[]") for each in data))
    if not isinstance(data, dict):
        return set()
    inner = {f"{path}.{key}".lstrip("."): value for key, value in data.items()}
    return set(inner).union(*(keys(value, name) for name, value in inner.items()))


def run_commands(folder):
    """The keys and columns that the commands write, and a result of training and of grading."""
    with contextlib.chdir(folder):
        Path("handed_in").mkdir()
        Path("handed_in/ann.py").write_text("play = lambda o: o.cargo >= 9")
        for line in RUNS.values():
            command, *words = line.split()
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                assert pkgutil.resolve_name(COMMANDS[command])(words) == 0
        found = {"scc-simulate --json": keys(json.loads(printed.getvalue()))}
        for name in "report.json", "run.json":
            found[name] = set().union(
                *(keys(json.loads(path.read_text())) for path in Path().glob(f"*/{name}"))
            )
        solo = gymnasium.make("ShipCaptainCrewSolo-v0")
        graded = scc_training.grade_class("handed_in", solo, "marks", jobs=1, episodes=100)
        columns = next(csv.reader(Path("marks/grades.csv").read_text().splitlines()))
    out = Path(folder, "solo")
    run = scc_training.train("q", "solo", n_timesteps=200, out=out, report=False, verbose=False)
    trained = {"GradedClass": graded, "Point": run.curve[0], "TrainedRun": run}
    with zipfile.ZipFile(Path(__file__).parents[1] / "fixtures/pickles/1.2.0.zip") as archive:
        trained["Benchmark"] = pickle.loads(archive.read("solo-benchmark"))  # A new one is slow.
    return found, columns, trained


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    return run_commands(tmp_path_factory.mktemp("written"))


@released("exports")
def test_a_module_exports_what_it_did(name, old):
    module = pkgutil.resolve_name(name)
    assert set(old) <= set(module.__all__)
    assert [each for each in old if not hasattr(module, each)] == []


@released("signatures")
def test_old_parameters_stay_and_new_ones_are_optional(name, old):
    new = parameters(name)
    positional = [each for each in old if not each.startswith("*")]
    assert new[: len(positional)] == positional
    assert set(old) <= set(new)
    assert [p for p in new if p not in old and "=" not in p and not p.startswith("**")] == []


@released("tuples")
def test_a_named_tuple_unpacks_as_it_did(name, old):
    assert list(pkgutil.resolve_name(name)._fields) == old


def test_results_keep_their_attributes(written):
    today = results(written[2])
    for record in RELEASES.values():
        for name, old in record["attributes"].items():
            assert [each for each in old if not hasattr(today[name], each)] == [], name
    for home in scc_agents, scc_env, scc_env.bots, scc_training:
        for name in today.keys() & home.__all__:
            assert isinstance(today[name], getattr(home, name))


def test_constants_and_errors():
    assert [(action.name, action) for action in scc_env.Action] == [("ROLL", 0), ("KEEP", 1)]
    assert [move.name for move in scc_env.Move][:4] == ["ROLL", "KEEP", "ROLL_LOW", "SIT_OUT"]
    characters = ["random", "bar", "steady", "cautious", "bold", "sharp"]
    assert [bot.name for bot in scc_env.bots.CHARACTERS][:6] == characters
    assert {*characters, "picky", *(f"threshold-{n}" for n in range(2, 13))} <= {
        *scc_env.bots.NAMES
    }
    assert isinstance(scc_env.__version__, str)
    for name in "NoExactModel", "PolicyError":
        assert getattr(scc_agents, name) is getattr(scc_env, name)
        assert issubclass(getattr(scc_env, name), ValueError)


@released("envs")
def test_an_env_is_registered_as_it_was(name, old):
    spec, env = gymnasium.spec(name), gymnasium.make(name)
    assert [spec.entry_point, spec.vector_entry_point] == old[:2]
    assert [str(env.observation_space), str(env.action_space)] == old[2:]
    assert spec.max_episode_steps is None
    assert env.metadata["render_modes"][:3] == RELEASES["1.2.0"]["other"]["render_modes"]
    # Datasets store the spec, and make their env from it.
    stored = gymnasium.envs.registration.EnvSpec.from_json(env.spec.to_json())
    assert gymnasium.make(stored).observation_space == env.observation_space
    envs = pkgutil.resolve_name(old[1])(num_envs=2, autoreset_mode="SameStep", luck=0.5)
    assert envs.reset(seed=0)[0].shape == (2, *env.observation_space.shape)


@released("flags")
def test_a_command_takes_the_flags_that_it_did(name, old):
    new = flags(name)
    assert [flag for flag in old if flag not in new and f"{flag} ..." not in new] == []


@pytest.mark.parametrize("script", ["evaluate", "train_ppo", "train_dqn", "train_q"])
def test_a_script_runs_its_command(script, monkeypatch, capsys):
    path = str(ROOT / "training" / f"{script}.py")
    monkeypatch.setattr(sys, "argv", [path, "--help"])
    with pytest.raises(SystemExit) as stop:
        runpy.run_path(path, run_name="__main__")
    command, _, algo = script.partition("_")
    shown = " ".join(capsys.readouterr().out.split())
    assert stop.value.code == 0 and shown.startswith(f"usage: scc-{command}")
    assert not algo or f"(default: {algo})" in shown


def test_the_rl_zoo_config_covers_the_released_ids():
    config = pkgutil.resolve_name("scc_training.rl_zoo:hyperparams")
    extractor = pkgutil.resolve_name("scc_agents.features:ThermometerExtractor")
    assert extractor.__module__ == "scc_agents.features"  # as it is written into saved models
    for env_id in RELEASES["1.2.0"]["other"]["rl_zoo"]:
        assert config[env_id]["policy_kwargs"]["features_extractor_class"] is extractor


@released("keys")
def test_json_keeps_its_keys(name, old, written):
    assert set(old) - written[0][name] == set()


def test_grades_csv_keeps_its_columns_in_order(written):
    old = RELEASES["1.2.0"]["other"]["grades.csv"]
    assert written[1][: len(old)] == old


def shown(pages="*"):
    """Every word in the code of these pages of the manual."""
    paths = [path for page in pages.split() for path in (ROOT / "docs").glob(f"{page}.md")]
    text = "".join(path.read_text("utf-8") for path in paths if path.stem != "architecture")
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", text, re.S))
    return set(re.findall(r"--?[a-z][\w-]*", code) + re.findall(r"\w+", code))


def unshown(result):
    """Attributes whose names those pages use only for something else, such as a file."""
    words = {"Benchmark": "curves runs tasks", "Evaluation": "gamma probs visits"}
    return {*words.get(result, "").split(), *dir(tuple)}


def record(folder):
    words = shown()
    written_keys, columns, trained = run_commands(folder)
    modules = "scc_env scc_env.bots scc_env.multiagent scc_agents scc_agents.features scc_training"
    exports = {name: pkgutil.resolve_name(name).__all__ for name in modules.split()}
    things = {
        f"{module}:{name}": pkgutil.resolve_name(f"{module}:{name}")
        for module, names in exports.items()
        for name in names
    }
    specs = [spec for name, spec in gymnasium.registry.items() if name.startswith("Ship")]
    called = [name for name, thing in things.items() if inspect.isfunction(thing)]
    called += ["scc_env.bots:Bot", "scc_env.multiagent:raw_env", "scc_training:RegretCallback"]
    called += ["scc_agents.features:ThermometerExtractor"]
    called += ["scc_agents:Evaluation.costliest", "scc_agents:Solution.q"]
    called += [f"scc_training:Task.{name}" for name in ("make", "make_vec", "make_sb3", "watch")]
    envs = {spec: gymnasium.make(spec) for spec in (each.id for each in specs)}
    signatures = {
        name: [p for p in parameters(name) if "*, " not in p or re.findall(r"\w+", p)[0] in words]
        for name in called + [spec.entry_point for spec in specs]
    }
    return {
        "exports": exports,
        "signatures": signatures,
        "tuples": {name: x._fields for name, x in things.items() if hasattr(x, "_fields")},
        "attributes": {
            name: sorted(shown(SHOWN_IN[name]).intersection(dir(result)) - unshown(name))
            for name, result in results(trained).items()
        },
        "envs": {
            spec.id: [
                *(spec.entry_point, spec.vector_entry_point),
                *(str(envs[spec.id].observation_space), str(envs[spec.id].action_space)),
            ]
            for spec in specs
        },
        "other": {
            "render_modes": envs[specs[0].id].metadata["render_modes"],
            "grades.csv": columns,
            "rl_zoo": list(pkgutil.resolve_name("scc_training.rl_zoo:hyperparams")),
        },
        "flags": {name: [f for f in flags(name) if f.split()[0] in words] for name in COMMANDS},
        "keys": {name: sorted(found) for name, found in written_keys.items()},
    }


if __name__ == "__main__":
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    print(f"# Release {version}, as test_interface.py records it. Never record it again.")
    with tempfile.TemporaryDirectory() as folder:
        sections = record(folder)
    for section, entries in sections.items():
        print(f"\n[{section}]")
        for name, words in entries.items():
            rows = [f'"{name}" = [']
            for word in map(json.dumps, words):
                if len(rows[-1]) + len(word) > 97:
                    rows.append("    ")
                rows[-1] += f"{word}, "
            print("\n".join(map(str.rstrip, rows)).removesuffix(",") + "]")
