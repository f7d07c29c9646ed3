"""The check-up env: what it pays and when it truncates, the same in each of its forms."""

import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

import scc_env
from scc_agents import evaluate, simulate, solve

CHECKUP = "ShipCaptainCrewCheckup-v0"


def test_it_passes_gymnasiums_checks():
    with warnings.catch_warnings(action="error"):
        check_env(gymnasium.make(CHECKUP).unwrapped, skip_render_check=True)


@pytest.mark.parametrize(
    ("dice", "action", "reward"),
    [
        ([6, 5, 4, 6, 3], 1, 9 / 12),
        ([6, 5, 4, 6, 3, 1, 2], 0, 0.25 + 3 / 12),
        ([6, 5, 1, 1, 1, 4, 6, 6], 1, 0.25 + 1),  # without a crew, KEEP is a throw
    ],
)
def test_a_throw_pays_a_quarter_and_the_end_a_twelfth_of_the_score(dice, action, reward):
    env = gymnasium.make(CHECKUP, throws=2)
    env.reset(seed=0, options={"dice": dice})
    assert env.step(action)[1:4] == (pytest.approx(reward), True, False)


def test_a_truncated_episode_shows_the_live_turn_and_takes_no_more_steps():
    env = gymnasium.make(CHECKUP)
    env.reset(seed=0)
    truncated = False
    while not truncated:
        env.reset()
        observation, reward, terminated, truncated, _ = env.step(0)
    assert (observation[1], reward, terminated) == (3, 0.25, False)
    with pytest.raises(ResetNeeded):
        env.step(0)


@pytest.mark.parametrize("how", ["vector_entry_point", "sync"])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_vector_envs_take_only_the_steps_of_p(mode, how):
    settings = {"autoreset_mode": mode}
    settings = {"vector_kwargs": settings} if how == "sync" else settings
    envs = gymnasium.make_vec(CHECKUP, 16, how, observation="index", **settings)
    steps = gymnasium.make(CHECKUP, observation="index").unwrapped.P
    generator, filler, cuts = np.random.default_rng(0), np.zeros(16, bool), []
    before, _ = envs.reset(seed=0)
    for _ in range(100):
        actions = generator.integers(2, size=16)
        after, rewards, terminated, truncated, info = envs.step(actions)
        over = terminated | truncated
        assert not (terminated & truncated).any()
        assert not over[filler].any() and not rewards[filler].any()
        for i in np.flatnonzero(~filler):
            following = info["final_obs"][i] if "final_obs" in info and over[i] else after[i]
            outcomes = {(s, round(r, 9), end) for _, s, r, end in steps[before[i]][actions[i]]}
            assert (following, round(rewards[i], 9), terminated[i]) in outcomes
        cuts += truncated[~terminated & ~filler].tolist()
        before, filler = after, over & (mode is AutoresetMode.NEXT_STEP)
        if mode is AutoresetMode.DISABLED and over.any():
            before, _ = envs.reset(options={"reset_mask": over})
    assert np.mean(cuts) == pytest.approx(0.4, abs=0.05)


@pytest.mark.parametrize("settings", [{}, {"reroll": "either", "luck": 0.5}])
def test_the_solver_agrees_with_value_iteration(settings):
    env = gymnasium.make(CHECKUP, **settings)
    model = scc_env.tabular(env)
    v = np.zeros(len(model.start))
    for _ in range(4):
        q = model.rewards + 0.8 * np.stack([each @ v for each in model.transitions], axis=1)
        v = q.max(axis=1)
    best = solve(env, gamma=0.8)
    assert best.action_values == pytest.approx(q)
    assert evaluate(best.policy, env, gamma=0.8).value == pytest.approx(model.start @ v)


def test_values_count_the_throws_and_ignore_truncation():
    env, solo = gymnasium.make(CHECKUP), gymnasium.make("ShipCaptainCrewSolo-v0", throws=5)
    value = evaluate(lambda seen: 0, env).value
    assert value == pytest.approx(4 * 0.25 + evaluate(lambda seen: 0, solo).value / 12)
    dice = simulate("steady", env, episodes=4000)
    assert abs(dice.value - evaluate("steady", env).value) < dice.high - dice.low
