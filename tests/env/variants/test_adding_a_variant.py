"""A variant that the project has never heard of is played, solved and trained."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from scc_agents import evaluate, simulate, solve
from scc_env.base_env import TableEnv
from scc_env.engine.table_setup import seat_opponents
from scc_env.game.rules import BEST_SCORE, Tally, highest
from scc_env.observations.layout import Field, Observation
from scc_env.settings import Setting, number
from scc_env.variants import VARIANTS
from scc_env.variants.tally import TallyVariant
from scc_env.vector import make_vector
from scc_training import train

MARGIN = Setting("margin", 3, "that wins", "a tug of war to {}".format, number(1, 20))
FIELDS = [(name, int) for name in (*Observation._fields, "lead", "margin")]
TugObservation = NamedTuple("TugObservation", FIELDS)


@dataclass(frozen=True)
class Tug(Tally):
    """Rounds until one of two players leads by the margin."""

    margin: int = 0

    def with_totals(self, totals):
        totals = tuple(total - min(totals) for total in totals)
        winners = highest(self.order, totals) if max(totals) >= self.margin else ()
        return replace(self, totals=totals, winners=winners)

    def shown(self, round_):
        own, other = self.totals_from_thrower(round_)
        return own - other, self.margin


class TugVariant(TallyVariant):
    name, env_id = "tug", "TugOfWar-v0"
    settings = (MARGIN, *TallyVariant.seating)
    observation, achievement = TugObservation, "wins {} of tugs"

    def contest(self, table, order):
        return Tug(order, (0, 0), table[MARGIN])

    def fields(self, values):
        most = values["margin"] + BEST_SCORE
        return Field(2 * most + 1, -most), Field(values["margin"] + 1)

    def settings_behind(self, sizes):
        return {"margin": sizes[-1] - 1}


TUG = TugVariant()


class TugEnv(TableEnv):
    def __init__(self, render_mode=None, observation="fields", **settings):
        super().__init__(seat_opponents(TUG, observation, **settings), render_mode, observation)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(VARIANTS, TUG.name, TUG)
    gymnasium.register(TUG.env_id, TugEnv, vector_entry_point=partial(make_vector, TugEnv))
    yield
    del gymnasium.registry[TUG.env_id]


@pytest.mark.parametrize("observation", ["fields", "features", "index"])
def test_it_is_played(observation):
    check_env(gymnasium.make(TUG.env_id, observation=observation).unwrapped, skip_render_check=True)
    envs = gymnasium.make_vec(TUG.env_id, 64, observation=observation)
    envs.reset(seed=0)
    for _ in range(10):
        assert envs.step([1] * 64)[0] in envs.observation_space


def test_it_is_solved():
    env = gymnasium.make(TUG.env_id)
    assert evaluate("steady", env).value == pytest.approx(0.5)  # against itself
    best = solve(env)
    value, low, high = simulate(best.policy, env, 4000)
    assert best.value > 0.5 and abs(value - best.value) < high - low


def test_it_is_trained(tmp_path):
    run = train(algo="q", env="tug", n_timesteps=300_000, out=tmp_path / "run")
    env = gymnasium.make(TUG.env_id)
    assert evaluate(run.policy, env).regret < evaluate("random", env).regret / 2
    assert (tmp_path / "run" / "report.html").exists()
