"""The native vector env at tables with no exact model, against the single env."""

import numpy as np
import pytest

from scc_agents import evaluate
from scc_env import Move, NoExactModel, bots, vector
from scc_env.engine.table_setup import table_like
from scc_env.sampling.playout import batched_contests
from scc_env.sampling.round_sampler import RoundSampler
from scc_env.vector import NativeVectorEnv


class Model:
    """It keeps less when its last field is even, and notes the size of each batch."""

    def __init__(self):
        self.batches = []

    def predict(self, observations, deterministic):
        self.batches.append(len(observations))
        return observations[:, 2] > 3 + 6 * (observations[:, -1] % 2), None


def moves_for(observations, masks):
    """A rule for one observation or many, which makes every move that is ever legal."""
    _, _, cargo, point, _, before, *_, last = observations.T
    moves = np.where(cargo >= np.maximum(point, 7), Move.KEEP, (cargo > 5) * Move.ROLL_LOW)
    return np.where(cargo == 0, (before + last) % 2 * Move.SIT_OUT, moves) % masks.shape[-1]


def summed_by_the_dealer(env, episodes):
    """(episodes, figures): each one's reward, steps, and sums of observations and of masks."""
    sums, _ = [], env.reset(seed=0)
    for _ in range(episodes):
        (observation, info), over, steps = env.reset(), False, []
        while not over:
            move = moves_for(observation, info["action_mask"])
            observation, reward, over, _, info = env.step(move)
            steps.append([reward, 1, *observation, *info["action_mask"]])
        sums.append(np.sum(steps, axis=0))
    return np.array(sums)


def summed_in_a_batch(envs):
    """Likewise for each env's second episode, so that it has been restarted once."""
    observations, info = envs.reset(seed=0)
    sums, starts, over = 0, np.zeros(envs.num_envs), np.zeros(envs.num_envs, bool)
    while (starts + over < 2).any():
        counted, starts = (starts == 1) & ~over, starts + over
        observations, rewards, over, _, info = envs.step(
            moves_for(observations, info["action_mask"])
        )
        sums += counted * np.vstack([rewards, counted, observations.T, info["action_mask"].T])
    return sums.T


@pytest.mark.parametrize(
    "settings",
    [
        {"ties": "playoff", "opponents": ["bold", lambda o: o.cargo > 4 + 2 * o.after, "random"]},
        {
            "ties": "playoff",
            "opponent_luck": [1, -1, 0],
            "throws": 2,
            "reroll": "either",
            "seat": 2,
        },
        {"game": "match", "rounds": 2, "opponents": ["sharp", Model(), "bold"], "luck": 0.5},
        {"game": "race", "target": 10, "opponents": ["picky", "bar"], "reroll": "either"},
        {"game": "night", "pots": 2, "players": 7, "throws": 2, "opponent_luck": -1},
    ],
)
def test_it_plays_as_the_single_env_does(make, make_vec, settings):
    envs = make_vec(4000, **settings)
    assert isinstance(envs, NativeVectorEnv) and not envs.table.is_exact
    dealt, batched = summed_by_the_dealer(make(**settings).unwrapped, 800), summed_in_a_batch(envs)
    error = batched.std(axis=0) * (1 / len(dealt) + 1 / len(batched)) ** 0.5
    assert (abs(dealt.mean(axis=0) - batched.mean(axis=0)) <= 4 * error + 1e-12).all()


@pytest.mark.parametrize(
    "settings",
    [
        {"ties": "playoff", "opponents": "bold", "opponent_luck": 0.8, "throws": 2},
        {"game": "match", "rounds": 2, "opponents": Model()},
    ],
)
def test_it_meets_the_exact_model_where_there_is_one(make_vec, monkeypatch, settings):
    exact = summed_in_a_batch(make_vec(6000, **settings))
    monkeypatch.setattr(
        vector, "sampler_for", lambda table: RoundSampler(table, batched_contests(table, 1))
    )
    envs = make_vec(6000, **settings)
    batched = summed_in_a_batch(envs)
    error = batched.std(axis=0) * (2 / len(batched)) ** 0.5
    assert (abs(exact.mean(axis=0) - batched.mean(axis=0)) <= 4 * error + 1e-12).all()
    layout = envs.table.layout
    value = evaluate(
        lambda o: moves_for(layout.encode(layout.rows(o)), np.ones(layout.moves)), envs
    ).value
    assert abs(batched[:, 0].mean() - value) <= 3 * error[0]


def test_a_learned_opponent_is_asked_about_all_games_at_once(make_vec):
    model = Model()
    envs = make_vec(1000, "match", opponents=[model, "bar"], seat=2)
    model.batches.clear()
    envs.reset(seed=0)
    assert len(model.batches) == 2 and min(model.batches) > 100  # once for each throw but the last


def test_games_go_on_against_new_opponents(make_vec):
    envs = make_vec(500, "match", players=3, rounds=3, seat=0)
    envs.reset(seed=0)
    before = envs.step(np.zeros(500, int))[0]
    envs.move_to(table_like(envs.table, opponents=bots.bold, opponent_luck=1))
    after = envs.step(np.zeros(500, int))[0]
    assert (before[:, 7] == 2).all() and (after[:, 7] == 1).all()
    assert after[:, 8].mean() < before[:, 8].mean()

    calls = iter(range(10**9))
    with pytest.raises(NoExactModel):
        envs.move_to(table_like(envs.table, opponents=lambda o: next(calls) % 2))
