"""Under house rules, in a race and in a night, every way to reach a value gives the same one."""

import pickle
import warnings

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3.common import env_checker

import scc_env
from scc_agents import evaluate, solve
from scc_agents.evaluation.monte_carlo import play_common_dice
from scc_env import Move
from scc_env.engine.table_setup import prepare
from scc_training.report.mistakes import describe_mistake

UNLIKE = {"opponents": ["bold", "random"], "opponent_luck": [0.8, -0.5]}

TABLES = [
    {"throws": 2, "ties": "playoff"},
    {"throws": 5, "reroll": "either", "opponents": "picky", "players": 3},
    {"game": "race", "target": 8, "luck": 0.3},
    {"game": "race", "target": 6, "reroll": "either", "opponents": lambda o: o.total + o.cargo > 8},
    {"game": "night", "pots": 2, "throws": 2, "luck": -0.5, **UNLIKE},
    {"game": "night", "pots": 3, "throws": 2, "players": 2, "start": "rotate", "reroll": "either"},
]


def close(samples, exact):
    """Within four standard errors."""
    return abs(np.mean(samples) - exact) <= 4 * np.std(samples) / len(samples) ** 0.5 + 1e-12


def policy(o):
    """It makes every move that a table has, on one observation or on arrays of them."""
    move = 1 * (o.cargo >= np.maximum(o.point, 8))
    if hasattr(o, "high"):
        move = np.where((o.high >= 5) & (o.cargo < 9), Move.ROLL_LOW, move)
    if hasattr(o, "rides"):
        move = np.where((o.cargo == 0) & (o.rides + o.before >= 2), Move.SIT_OUT, move)
    return move


@pytest.mark.parametrize("settings", TABLES)
def test_monte_carlo_and_the_vector_env_meet_the_exact_value(make, make_vec, settings):
    env = make(**settings)
    exact, layout = evaluate(policy, env), env.unwrapped.table.layout
    played = prepare(env.unwrapped.table, policy)
    totals, finals = [], []
    env.reset(seed=0)
    for _ in range(2500):
        (observation, _), over, total = env.reset(), False, 0
        while not over:
            observation, reward, over, *_ = env.step(int(played(observation)))
            total += reward
        totals.append(total)
        finals.append(observation)
    assert close(totals, exact.value)

    envs = make_vec(100_000, **settings)
    observations, _ = envs.reset(seed=0)
    sums, playing, last = np.zeros(envs.num_envs), np.ones(envs.num_envs, bool), observations.copy()
    while playing.any():
        observations, rewards, over, *_ = envs.step(policy(layout.named(list(observations.T))))
        sums += rewards * playing
        last[playing & over] = observations[playing & over]
        playing &= ~over
    assert close(sums, exact.value)
    for field, mean in zip(np.transpose(finals), last.mean(axis=0), strict=True):
        assert close(field, mean) or abs(field.mean() - mean) < 2e-3  # too rare to have been met

    [record] = play_common_dice([played], env.unwrapped.table, 2500, seed=0)
    for seat in exact.seats:
        here = record.seats == seat.seat
        assert close(record.rewards[here], seat.value)
        for counted, rate in ((record.wins[here], seat.win), (record.ties[here], seat.tie)):
            assert abs(counted.mean() - rate) <= 4 * (rate * (1 - rate) / len(counted)) ** 0.5


@pytest.mark.parametrize("settings", TABLES)
def test_value_iteration_on_the_tabular_form_and_the_mistakes(make, settings):
    env = make(**settings)
    mdp, best = scc_env.tabular(env), solve(env)
    values, before = np.zeros(len(mdp.observations)), 1
    while abs(values - before).max() > 1e-13:
        q = mdp.rewards + np.stack([matrix @ values for matrix in mdp.transitions], axis=1)
        values, before = q.max(axis=1), values
    np.testing.assert_allclose(q, best.q(mdp.observations), atol=1e-10)
    assert mdp.start @ values == pytest.approx(best.value, abs=1e-10)

    moves = env.action_space.n
    result = evaluate(lambda o: [1 / moves] * moves if moves > 2 else 0.5, env)
    assert sum(m.cost for m in result.mistakes) == pytest.approx(result.regret, abs=1e-12)
    texts = [describe_mistake(m, env.unwrapped.table) for m in result.mistakes]
    assert len(set(texts)) == len(texts)
    assert any("the lower" in text for text in texts) == ("reroll" in settings)
    assert any("sits out" in text for text in texts) == (moves == 4)


@pytest.mark.parametrize("settings", TABLES[1:])
def test_both_checkers_and_the_named_form(make, settings, unpaced_window):
    env = make(**settings)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env.unwrapped)
        env_checker.check_env(env.unwrapped)
    observation, _ = env.reset(seed=0)
    seen = scc_env.decode(observation, env.observation_space)
    assert (scc_env.encode(seen, env.observation_space) == observation).all()
    assert repr(pickle.loads(pickle.dumps(seen))) == repr(seen)
