"""A damaged file is refused in one line with its path, and never graded."""

import io
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from scc_agents import load
from scc_env.checks import InputError

RUN = Path(__file__).parents[2] / "fixtures" / "format_1" / "q"


def npz(**arrays):
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


KEYS, VALUES = np.arange(3), np.zeros((3, 2))
TABLES = {
    "empty": b"",
    "cut short": npz(keys=KEYS, values=VALUES)[:100],
    "no values": npz(keys=KEYS),
    "too few values": npz(keys=KEYS, values=VALUES[:2]),
    "one action": npz(keys=KEYS, values=VALUES[:, :1]),
    "keys out of order": npz(keys=KEYS[::-1], values=VALUES),
    "text keys": npz(keys=KEYS.astype(str), values=VALUES),
    "NaN": npz(keys=KEYS, values=VALUES + np.nan),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_damaged_q_table_is_refused(tmp_path, name):
    with zipfile.ZipFile(tmp_path / "q.zip", "w") as new, zipfile.ZipFile(RUN / "model.zip") as old:
        new.writestr("data", old.read("data"))
        new.writestr("q_table.npz", TABLES[name])
    with pytest.raises(InputError, match=r"q\.zip cannot be loaded"):
        load(tmp_path / "q.zip")


@pytest.mark.parametrize("text", ["", '{"format": 1, "al', "[" * 100_000], ids=len)
def test_a_damaged_record_points_to_the_model_beside_it(tmp_path, text):
    shutil.copy(RUN / "model.zip", tmp_path)
    (tmp_path / "run.json").write_text(text)
    with pytest.raises(InputError, match=r"run\.json.*model\.zip"):
        load(tmp_path)
    assert np.array_equal(load(tmp_path / "model.zip").values, load(RUN).values)
