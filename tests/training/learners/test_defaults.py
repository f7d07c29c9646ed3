from types import SimpleNamespace

import gymnasium
import joblib
import psutil
import pytest

from scc_env.checks import InputError
from scc_training.learners.defaults import planned
from scc_training.learners.env_group import EnvGroup
from scc_training.learners.factory import make_learner
from scc_training.learners.footprint import saved_bytes
from scc_training.learners.hyperparams import ALGORITHMS, checked


@pytest.fixture
def plan(make, monkeypatch):
    """On a machine with 8 cores and 2 GiB free."""
    monkeypatch.setattr(joblib, "cpu_count", lambda: 8)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=2**31))
    return lambda algo, seeds=1, table={}, **given: planned(
        algo, given, [make(**table).unwrapped.table], seeds
    )


@pytest.mark.parametrize("algo", ALGORITHMS)
def test_a_run_of_any_length_is_hardly_rounded_up(plan, algo):
    assert plan(algo) == ALGORITHMS[algo]()
    for steps in (500, 20_000, 10**6, 10**9):
        assert plan(algo, n_timesteps=steps).rollout <= steps / 50


def test_a_table_whose_reward_rests_on_many_rounds_gets_a_longer_run(plan):
    tables = [{}, {"game": "night", "pots": 2}, {"game": "match", "rounds": 2}]
    pot, night, match = (plan("ppo", table=table).n_timesteps for table in tables)
    assert pot == night == match / 2


def test_a_table_that_truncates_is_refused():
    table = gymnasium.make("ShipCaptainCrewCheckup-v0").unwrapped.table
    with pytest.raises(InputError, match="cuts episodes short"):
        planned("q", {}, [table])


def test_an_entropy_bonus_that_is_given_alone_stays_put():
    """As in Stable-Baselines3, and in the runs of release 1.0.0."""
    assert checked("ppo", {"ent_coef": 0}).final_ent_coef == 0
    assert checked("a2c", {"ent_coef": 0.5, "final_ent_coef": 0.1}).final_ent_coef == 0.1


@pytest.mark.parametrize(
    ("algo", "given", "reason"),
    [
        ("ppo", {"net_arch": [4096] * 16}, "model of 5.6 GiB, and the limit for one is 1.0 GiB"),
        ("a2c", {"net_arch": [4096] * 3}, "2.0 GiB is available: lower net_arch"),
        ("dqn", {"buffer_size": 2e7}, "lower buffer_size"),
        ("dqn", {"batch_size": 2e7}, "lower batch_size"),
        ("ppo", {"n_envs": 1e6}, "lower n_envs or n_steps"),
        ("q", {"n_envs": 1e6, "seeds": 20}, "8 such runs at once may need .* lower n_envs"),
        ("q", {"table": {"game": "match", "players": 9}}, "too many observations"),
    ],
)
def test_what_cannot_fit_is_refused(plan, algo, given, reason):
    with pytest.raises(InputError, match=reason):
        plan(algo, **given)


@pytest.mark.parametrize("algo", ["ppo", "dqn"])
def test_the_size_of_a_model_is_foreseen(make, plan, algo):
    table = make("solo").unwrapped.table
    settings = plan(algo, net_arch=[256, 256], n_envs=256)
    learner = make_learner(settings, EnvGroup.at([table], 256), 0, "cpu")
    learner.learn(1, lambda: True)
    assert len(learner.save()) == pytest.approx(saved_bytes(settings, table.layout), rel=0.03)
