import gymnasium
import numpy as np
import pytest
from matplotlib.figure import Figure

from scc_agents import NoExactModel, distribution, evaluate, values
from scc_agents.evaluation.monte_carlo import play_common_dice
from scc_env import Observation, bots
from scc_env.engine.table_setup import prepare

TABLES = [
    {"game": "solo", "reroll": "either"},
    {"ties": "split", "players": 6},
    {"ties": "playoff", "players": 3},
    {"game": "match", "rounds": 2},
    {"game": "race", "target": 10},
    {"game": "night", "pots": 2, "players": 3, "throws": 2},
]


def mixed(o):
    """It keeps more as the cargo rises, and in a night it sits out a third of the time."""
    return o.cargo / 13 if o.cargo else [2 / 3, 0, 0, 1 / 3]


@pytest.mark.parametrize("settings", TABLES)
def test_it_agrees_with_the_values_and_with_dice(make, settings):
    env = make(**settings)
    result, exact, table = distribution(mixed, env), values(mixed, env), env.unwrapped.table
    assert result.mean == pytest.approx(evaluate(mixed, env).value, abs=1e-12)
    assert result.probs.sum() == pytest.approx(1) and (np.diff(result.returns) > 1e-6).all()
    for row in np.linspace(0, len(exact.v) - 1, 15, dtype=int):
        observation, action = exact.observations[row], row % exact.q.shape[1]
        assert result.at(observation).mean == pytest.approx(exact.v[row], abs=1e-12)
        assert result.at(observation, action).mean == pytest.approx(exact.q[row, action], abs=1e-12)

    rewards = play_common_dice([prepare(table, mixed)], table, 5000, seed=0)[0].rewards
    assert np.isin(rewards.round(6), result.returns.round(6)).all()
    shares = (rewards[:, None] <= result.returns + 1e-9).mean(axis=0)
    assert abs(shares - result.probs.cumsum()).max() < 0.028  # Kolmogorov's bound at p = 0.001
    assert result.std == pytest.approx(rewards.std(), rel=0.1)


def test_the_figures_of_two_dice(make):
    """A last throw of the cargo scores the sum of two dice."""
    last = distribution("steady", make("solo")).at(Observation(3, 1, 5, 0, 0, 0, 0))
    assert last.returns.tolist() == list(range(2, 13))
    assert last.probs * 36 == pytest.approx([1, 2, 3, 4, 5, 6, 5, 4, 3, 2, 1])
    assert last.std == pytest.approx((35 / 6) ** 0.5)
    assert [last.quantile(p) for p in (0, 1 / 36, 0.03, 21 / 36, 0.99, 1)] == [2, 2, 3, 7, 12, 12]
    assert [last.cvar(a) for a in (0, 0.01, 2 / 36, 1)] == pytest.approx([2, 2, 2.5, 7])
    assert len(last.plot(Figure().subplots()).collections[0].get_segments()) == 11
    with pytest.raises(ValueError, match="alpha must be a number from 0 to 1, not 5"):
        last.cvar(5)


def test_each_roll_of_the_checkup_pays():
    env = gymnasium.make("ShipCaptainCrewCheckup-v0", observation="features")
    result, exact = distribution(bots.steady, env), values(bots.steady, env)
    assert result.mean == pytest.approx(exact.start @ exact.v)
    assert [result.at(obs).mean for obs in exact.observations] == pytest.approx(exact.v)


def test_refusals(make):
    with pytest.raises(NoExactModel, match="night of 8 players and 10 pots is too large"):
        distribution("bar", make("night", players=8))
    env = make("solo")
    flipped = gymnasium.wrappers.TransformObservation(env, np.flip, env.observation_space)
    with pytest.raises(ValueError, match="pass a named one"):
        distribution("bar", flipped).at(flipped.reset(seed=0)[0])
