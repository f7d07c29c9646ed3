"""run.json: old ones open, and damaged ones say what is wrong."""

import io
import json
import shutil
import zipfile
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest

from scc_agents.loading.archive import read_members
from scc_env.checks import InputError
from scc_training.commands import evaluate as evaluate_command
from scc_training.commands.train import main
from scc_training.runs.record import Run

FORMAT_1 = Path(__file__).parents[2] / "fixtures" / "format_1"
TEXT = (FORMAT_1 / "q" / "run.json").read_text()
GONE = object()
pytestmark = pytest.mark.usefixtures("light_runs")


def write_changed(folder, keys, value):
    record = json.loads(TEXT)
    holder = reduce(getitem, keys[:-1], record)
    holder[keys[-1]] = value
    if value is GONE:
        del holder[keys[-1]]
    Path(folder, "run.json").write_text(json.dumps(record))


def test_a_newer_format_is_refused_by_name(command):
    shutil.copytree(FORMAT_1 / "ppo", "run")
    Path("run/run.json").write_text('{"format": 2}')
    assert command(main, "-i", "run").refused("format 2", "upgrade")
    assert command(evaluate_command.main, "run").refused("format 2", "upgrade")


def test_keys_from_a_later_version_are_skipped(tmp_path):
    for keys in (["colour"], ["curve", 0, "colour"]):
        write_changed(tmp_path, keys, "red")
        assert Run.open(tmp_path) == Run.open(FORMAT_1 / "q")


def test_every_key_must_be_there_and_of_its_type(tmp_path):
    record = json.loads(TEXT)
    places = [[key] for key in record] + [["hyperparams", "n_timesteps"]]
    places += [[part, 0, key] for part in ("curve", "tables") for key in record[part][0]]
    for keys in places:
        for value in (GONE, [[]], float("nan")):
            write_changed(tmp_path, keys, value)
            with pytest.raises(InputError, match=rf"run\.json.*{keys[-1]}"):
                Run.open(tmp_path)


@pytest.mark.parametrize(
    ("keys", "value", "reason"),
    [
        (["timesteps"], "many", "Expected `int`, got `str` - at `$.timesteps`"),
        (["env"], "CartPole-v1", "not 'CartPole-v1'"),
        (["hyperparams", "gamma"], None, "gamma must be a number"),
        (["tables"], [], "length >= 1 - at `$.tables`"),
        (["curve", 3, "regret"], None, "curve[3] lacks its regret"),
        (["runs"], "seed_0", "Expected `array`, got `str` - at `$.runs`"),
        (["runs"], [], "length >= 1 - at `$.runs`"),
    ],
)
def test_resuming_a_damaged_record_says_what_is_wrong(command, keys, value, reason):
    write_changed(".", keys, value)
    assert command(main, "-i", ".").refused("run.json is damaged", reason, "model.zip")


@pytest.mark.parametrize("length", [0, 99, None])
def test_a_model_that_can_be_evaluated_but_not_resumed_is_named(command, length):
    shutil.copytree(FORMAT_1 / "ppo", "run")
    members = read_members(Path("run/model.zip"))
    optimiser = members.pop("policy.optimizer.pth")
    if length is not None:
        members["policy.optimizer.pth"] = optimiser[:length]
    write_model(members)
    assert command(main, "-i", "run", "-n", 1024).refused("cannot resume run: ")


def test_a_q_table_without_its_visit_counts_is_not_resumed(command):
    shutil.copytree(FORMAT_1 / "q", "run")
    members = read_members(Path("run/model.zip"))
    arrays, table = np.load(io.BytesIO(members["q_table.npz"])), io.BytesIO()
    np.savez(table, keys=arrays["keys"], values=arrays["values"])
    write_model(members | {"q_table.npz": table.getvalue()})
    assert command(main, "-i", "run", "-n", 1024).refused("cannot resume run: ")


def write_model(members):
    with zipfile.ZipFile("run/model.zip", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
