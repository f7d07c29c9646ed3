"""A resumed run never mixes evaluations against opponents who play differently."""

import json
import random
from contextlib import nullcontext
from pathlib import Path

import pytest

from scc_training import train
from scc_training.commands.train import main

TINY = {"n_timesteps": 8, "report": False, "verbose": False}
pytestmark = pytest.mark.usefixtures("light_runs")


@pytest.mark.parametrize(
    ("env", "table"), [("pot", {"players": 2}), ("match", {"players": 3, "rounds": 1})]
)
def test_an_edited_opponent_is_refused_unless_it_plays_the_same(command, env, table):
    opponent = Path("opp.py")
    opponent.write_text("def play(o): return o.cargo >= 8")
    train("q", env, env_kwargs={**table, "opponents": "opp.py:play"}, out="a", **TINY)
    opponent.write_text("def play(obs): return obs.cargo > 7")
    with nullcontext() if env == "pot" else pytest.warns(UserWarning, match="afresh"):
        more = train(resume="a", out="b", **TINY)
    assert (more.curve[0].steps, more.curve[-1].steps) == (0 if env == "pot" else 8, 16)
    opponent.write_text("def play(o): return o.cargo >= 9")
    for run in ("a", "b"):
        assert command(main, "-i", run, "-n", 8, "--out", "c").refused("play", "has changed")
    assert not Path("c").exists()


def test_another_object_of_the_same_name_is_refused(tmp_path):
    def against(least):
        return {"players": 2, "opponents": lambda obs: obs.cargo >= least}

    train("q", env_kwargs=against(8), out=tmp_path, **TINY)
    record = json.loads((tmp_path / "run.json").read_text())
    del record["opponents_digest"], record["opponents_sha256"]  # as releases before 1.2.0 wrote it
    (tmp_path / "run.json").write_text(json.dumps(record))
    with pytest.raises(ValueError, match="has changed"):
        train(resume=tmp_path, env_kwargs=against(9), out=tmp_path / "more", **TINY)


def test_a_change_that_leaves_the_optimal_value_drops_the_old_evaluations(tmp_path):
    def against(rarely):
        def keep(obs):
            return rarely if obs.cargo == obs.point == 2 else float(obs.cargo >= 8)

        return {"players": 2, "opponents": keep}

    train("q", env_kwargs=against(0.0), out=tmp_path, **TINY)
    with pytest.warns(UserWarning, match="start afresh"):
        more = train(resume=tmp_path, env_kwargs=against(1e-6), out=tmp_path / "more", **TINY)
    assert more.curve[0].steps == 8


def test_a_random_opponent_drops_them_too(tmp_path):
    table = {"players": 2, "opponents": lambda obs: random.random() < 0.5}
    train("q", env_kwargs=table, out=tmp_path, **TINY)
    with pytest.warns(UserWarning, match="start afresh"):
        more = train(resume=tmp_path, env_kwargs=table, out=tmp_path / "more", **TINY)
    assert more.curve[0].steps == 8


def test_a_saved_model_is_known_by_its_file_at_a_table_that_is_too_large_to_list(tmp_path):
    table = {"players": 3, "rounds": 1}
    rival = train("q", "match", env_kwargs=table, out=tmp_path / "rival", **TINY).folder
    first = train("q", "match", env_kwargs=table | {"opponents": rival}, out=tmp_path / "a", **TINY)
    more = train(resume=first.folder, out=tmp_path / "b", **TINY)
    assert more.curve[: len(first.curve)] == first.curve
