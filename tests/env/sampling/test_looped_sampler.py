"""A night past its exact limits, against the exact model of one within them."""

import numpy as np
import pytest

from scc_agents import batched, evaluate
from scc_env import vector
from scc_env.sampling.factory import sampler_for
from scc_env.sampling.looped_sampler import LoopedSampler


@pytest.mark.parametrize(
    "settings",
    [
        {"players": 2, "pots": 1},
        {"pots": 4, "opponents": ["bold", "sharp"], "opponent_luck": [-1, -0.8], "luck": -0.9},
        {"players": 4, "pots": 3, "seat": 2, "start": "rotate", "reroll": "either"},
    ],
)
def test_it_plays_as_the_exact_model_does(make_vec, monkeypatch, settings):
    looped = lambda table: LoopedSampler(table.variant.looped_model(table))  # noqa: E731
    monkeypatch.setattr(vector, "sampler_for", looped)
    count, generator = 4000, np.random.default_rng(0)
    envs = make_vec(count, "night", throws=2, autoreset_mode="SameStep", **settings)
    obs, _ = envs.reset(seed=0)
    playing, returns, met = np.ones(count, dtype=bool), np.zeros(count), []
    while playing.any():
        met.append(obs[playing])
        obs, rewards, terminated, _, _ = envs.step(generator.integers(4, size=count))
        returns += rewards * playing
        playing &= ~terminated

    exact = evaluate(batched(lambda obs: np.full((len(obs), 4), 0.25), "probs"), envs)
    assert abs(returns.mean() - exact.value) < 4 * returns.std() / count**0.5
    states = envs.table.exact_model.states.numbers(np.vstack(met))
    assert (states >= 0).all()
    counts, expected = np.bincount(states, minlength=len(exact.visits)), count * exact.visits
    common = expected >= 10
    chi_squared = ((counts - expected)[common] ** 2 / expected[common]).sum()
    assert common.sum() > 50 and chi_squared < common.sum() + 5 * (2 * common.sum()) ** 0.5


def test_a_long_night_counts_its_pots_down_to_the_end(make_vec):
    envs = make_vec(50, "night", players=3, pots=30, throws=2)
    assert isinstance(sampler_for(envs.table), LoopedSampler)
    left, ends = envs.reset(seed=0)[0][:, 8], np.zeros(50, dtype=int)
    terminated = ends > 0
    assert (left == 29).all()
    for _ in range(90):
        was_over, before = terminated, left
        obs, rewards, terminated, _, _ = envs.step(np.full(50, 3))
        left, ends = obs[:, 8], ends + terminated
        assert (left[was_over] == 29).all() and not rewards[was_over].any()
        assert np.isin((before - left)[~was_over], (0, 1)).all() and not left[terminated].any()
    assert ends.all()
