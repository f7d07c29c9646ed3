"""The samplers of a night past its exact limits, against the exact model of one within them."""

import numpy as np
import pytest

from scc_agents import batched, evaluate
from scc_env import vector
from scc_env.exact.night_models import looped_night
from scc_env.sampling import opponent_turns
from scc_env.sampling.factory import sampler_for
from scc_env.sampling.looped_sampler import LoopedSampler
from scc_env.sampling.night_sampler import NightSampler

# It keeps anything in some pots and rounds, and next to nothing in the others.
MOODY = batched(lambda obs: obs[:, 2] >= 2 + 10 * (obs[:, 5:].sum(axis=1) % 2), "actions")


def looped(table):
    return LoopedSampler(looped_night(table, *table.variant.repeated_pots(table)))


def by_place(table):
    return NightSampler(table, *table.variant.repeated_pots(table))


@pytest.mark.parametrize(
    ("sampler", "settings"),
    [
        (looped, {"players": 2, "pots": 1}),
        (looped, {"pots": 4, "opponents": ["bold", "sharp"], "opponent_luck": [-1, -0.8]}),
        (looped, {"players": 4, "pots": 3, "seat": 2, "start": "rotate", "reroll": "either"}),
        (by_place, {"players": 2, "pots": 1, "seat": 1, "reroll": "either", "luck": -0.9}),
        (by_place, {"pots": 3, "opponents": [MOODY, "bold", MOODY], "opponent_luck": [-1, 1, -1]}),
    ],
)
def test_it_plays_as_the_exact_model_does(make_vec, monkeypatch, sampler, settings):
    monkeypatch.setattr(vector, "sampler_for", sampler)
    count, generator = 4000, np.random.default_rng(1)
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


def test_how_much_is_remembered_of_the_opponents_changes_no_game(make_vec, monkeypatch):
    def play():
        envs = make_vec(400, "night", players=7, pots=2, throws=2, opponents=MOODY)
        envs.reset(seed=0)
        return [envs.step(np.full(400, 3))[0] for _ in range(6)]

    with_room = play()
    monkeypatch.setattr(opponent_turns, "MOST_REMEMBERED", 101)
    assert np.array_equal(play(), with_room)


@pytest.mark.parametrize(("opponents", "kind"), [("bar", LoopedSampler), (MOODY, NightSampler)])
def test_a_long_night_counts_its_pots_down_to_the_end(make_vec, opponents, kind):
    envs = make_vec(50, "night", players=3, pots=30, throws=2, opponents=opponents)
    assert isinstance(sampler_for(envs.table), kind)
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
