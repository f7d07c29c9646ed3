import io
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from scc_agents import evaluate
from scc_env.policies.unwrapping import table_of
from scc_training.report.build import build_report
from scc_training.report.entrants import enter

RUN = Path(__file__).parents[2] / "fixtures" / "format_1" / "q"
RECORD = json.loads((RUN / "run.json").read_text())


@pytest.fixture
def run(tmp_path):
    return Path(shutil.copytree(RUN, tmp_path / "run"))


def arrays(**named):
    np.savez(data := io.BytesIO(), **named)
    return data.getvalue()


@pytest.mark.filterwarnings("ignore:.*plays KEEP at every choice")  # it has hardly been trained
@pytest.mark.parametrize(
    "record",
    ["", "[]", '{"format": 1}', {"curve": 3}, {"hyperparams": None}, {"tables": [1]}, {"env": 4}],
)
def test_a_damaged_record_does_not_block_its_model(run, make, record):
    (run / "run.json").write_text(
        record if isinstance(record, str) else json.dumps(RECORD | record)
    )
    table = table_of(make())
    damaged, whole = enter([str(run / "model.zip"), str(RUN)], table)
    assert evaluate(damaged.policy, table).value == evaluate(whole.policy, table).value
    assert "run.json" in damaged.notes[0] and damaged.run is None
    assert whole.run and not whole.notes


@pytest.mark.parametrize(
    "table",
    [b"", b"PK", arrays(keys=[1]), arrays(keys=[1, 2], values=[1]), arrays(keys="a", values="b")],
    ids=["empty", "cut short", "no values", "wrong shape", "text"],
)
def test_a_damaged_model_does_not_stop_the_others(run, make, table):
    with zipfile.ZipFile(RUN / "model.zip") as old, zipfile.ZipFile(run / "model.zip", "w") as new:
        new.writestr("data", old.read("data"))
        new.writestr("q_table.npz", table)
    solo = table_of(make("solo"))
    broken, steady = build_report(enter([str(run), "steady"], solo), solo, "", 0, 100).graded
    assert broken.error and steady.regret == pytest.approx(0)


def test_a_file_alone_means_its_function_play(tmp_path, make):
    (tmp_path / "a.py").write_text("play = lambda o: o.cargo >= 8")
    [entrant] = enter([str(tmp_path / "a.py")], table_of(make()))
    assert evaluate(entrant.policy, make()).value == pytest.approx(0.280736598)
