"""Published designs are sound by the learner's own numbers, and their faults are named."""

import gymnasium
import numpy as np
import pytest

from scc_agents import check_returns, record
from tests.agents.checking.planted.targets import ENV_ID, GAMMA, LAMBDA, OWN, collect, gae, replay


def play(env, length=60):
    """Return the columns obs, action, reward, next obs, terminated and truncated."""
    env.action_space.seed(0)
    (obs, _), rows = env.reset(seed=0), []
    for _ in range(length):
        rows.append((obs, action := env.action_space.sample(), *env.step(action)[:4]))
        obs = env.reset()[0] if any(rows[-1][-2:]) else rows[-1][2]
    obs, actions, after, rewards, terminated, truncated = map(np.array, zip(*rows, strict=True))
    return obs, actions, rewards, after, terminated, truncated


def lambda_returns(rewards, next_values, masks, cuts, decay=LAMBDA):
    returns = rewards + GAMMA * next_values * ~masks
    for t in reversed(range(len(returns) - 1)):
        returns[t] += GAMMA * decay * ~cuts[t] * (returns[t + 1] - next_values[t])
    return returns


def recurrent(data):
    """Values and next values that no function of an observation gives."""
    values, finals = np.random.default_rng(0).random((2, *data.rewards.shape))
    ended = data.terminated | data.truncated
    return values, np.where(ended, finals, np.vstack([values[1:], finals[-1:]])), ended


@pytest.mark.parametrize("shaping", [0, 0.03])
@pytest.mark.parametrize(
    ("bootstrap", "faults"),
    [("next", ()), ("own", ("bootstraps-own-state",)), ("none", ("truncation-as-end",))],
)
def test_a_bootstrap_may_be_added_to_a_truncated_steps_reward(shaping, bootstrap, faults):
    values, finals, ended = recurrent(data := collect(1))
    added = {"next": finals, "own": values, "none": 0}[bootstrap]
    rewards = 3 * data.rewards + shaping * np.sin(data.obs) + GAMMA * data.truncated * added
    next_values = np.vstack([values[1:], finals[-1:]])
    returns = lambda_returns(rewards, next_values, ended, ended)
    own = {"values": values, "next_values": next_values, "rewards": rewards}
    result = check_returns(data.envs, returns, gamma=GAMMA, gae_lambda=LAMBDA, **own)
    is_blurred = shaping and bootstrap == "own"  # Unknown shaping hides whose value was added.
    assert result.faults == (() if is_blurred else faults) and result.verdict != "inconclusive"


def test_a_table_that_is_mostly_unvisited_borrows_no_value():
    data, v = collect(1), np.where(np.arange(70) % 9, 1.0, np.sin(np.arange(70)))
    returns = data.rewards + GAMMA * ~data.terminated * v[data.final_obs]
    own = {"values": v[data.obs], "next_values": v[data.final_obs]}
    assert check_returns(data.envs, returns, gamma=GAMMA, **own).verdict == "sound"


@pytest.mark.parametrize(("decay", "faults"), [(1, ()), (0, ()), (0.5, ("wrong-lambda",))])
def test_a_critic_may_have_a_lambda_of_0_or_1_but_advantages_may_not(decay, faults):
    values, next_values, ended = recurrent(data := collect(1))
    returns = lambda_returns(data.rewards, next_values, data.terminated, ended, decay)
    given = {"values": values, "next_values": next_values, "gamma": GAMMA, "gae_lambda": LAMBDA}
    assert check_returns(data.envs, returns, **given).faults == faults
    assert check_returns(data.envs, advantages=returns - values, **given).verdict == "wrong-lambda"


def test_monte_carlo_returns_less_a_baseline_need_not_bootstrap():
    values, next_values, ended = recurrent(data := collect(1))
    advantages = lambda_returns(data.rewards, 0 * values, ended, ended, 1) - values
    own = {"values": values, "next_values": next_values, "rewards": data.rewards}
    result = check_returns(data.envs, advantages=advantages, gamma=GAMMA, **own)
    assert result.verdict == "sound" and "Monte Carlo" in str(result)


@pytest.mark.parametrize(
    ("change", "verdict", "words"),
    [
        (lambda a: {"returns": (a["returns"] - 0.5) / 0.3}, "sound", "shifted"),
        (lambda a: {x: (a[x] - 2) / 3 for x in ("values", "next_values")}, "inconclusive", "units"),
        (
            lambda a: {"returns": a["returns"] + 1e-3 * np.sin(a["values"] * 99)},
            "inconclusive",
            "1%",
        ),
        (lambda a: {"returns": a["returns"] + 0.1 * np.sin(a["values"] * 99)}, "unexplained", ""),
        (lambda a: {"returns": a["returns"] - a["returns"].mean(axis=0)}, "inconclusive", "centr"),
        (lambda a: {x: a[x][:-1] for x in a if np.ndim(a[x]) == 2}, "inconclusive", "in order"),
        (lambda a: {x: a[x][::-1] for x in a if np.ndim(a[x]) == 2}, "inconclusive", "in order"),
    ],
)
def test_targets_are_unexplained_only_if_nothing_else_can_be_meant(change, verdict, words):
    arguments = gae(1, [OWN])
    result = check_returns(**arguments | change(arguments))
    assert result.verdict == verdict and words in " ".join(result.evidence)


@pytest.mark.parametrize(
    ("finite_horizon", "stops", "verdict"),
    [
        (None, True, "inconclusive"),
        (True, True, "sound"),
        (False, True, "truncation-as-end"),
        (True, False, "bootstraps-past-end"),
        (None, False, "sound"),
    ],
)
def test_a_time_limit_may_end_a_task_that_shows_the_time(finite_horizon, stops, verdict):
    limited = gymnasium.make("Pendulum-v1", max_episode_steps=25)
    env = record(gymnasium.wrappers.TimeAwareObservation(limited))
    _, _, rewards, after, _, truncated = play(env)
    targets = rewards + GAMMA * ~(truncated & stops) * after[:, 1]
    given = {"next_values": after[:, 1], "finite_horizon": finite_horizon}
    assert check_returns(env, targets, gamma=GAMMA, **given).verdict == verdict


@pytest.mark.parametrize(
    ("target", "verdict"),
    [
        (lambda r, cut, v: r + GAMMA * v, "sound"),
        (lambda r, cut, v: r + GAMMA * ~cut * v, "truncation-as-end"),
        (lambda r, cut, v: r + 0.99 * v, "wrong-discount"),
        (lambda r, cut, v: r + GAMMA * v + np.sin(99 * v), "unexplained"),
    ],
)
def test_a_sampled_soft_target_is_found_by_its_observation(target, verdict):
    env, rng = record(gymnasium.make("Pendulum-v1", max_episode_steps=6)), np.random.default_rng(0)
    rows = rng.integers(60, size=40)
    obs, _, rewards, _, _, truncated = (column[rows] for column in play(env))
    own = {"rewards": (rewards + 8) / 8, "next_values": rng.normal(size=40)}
    targets = target(own["rewards"], truncated, own["next_values"])
    assert check_returns(env, targets, gamma=GAMMA, observations=obs, **own).verdict == verdict


@pytest.mark.parametrize("adds_to_rewards", [False, True])
@pytest.mark.parametrize("limit_wins", [False, True])
def test_a_step_that_terminates_at_the_time_limit_may_count_as_either(limit_wins, adds_to_rewards):
    env = record(gymnasium.make("CartPole-v1", max_episode_steps=14))
    obs, _, rewards, after, terminated, truncated = play(env, 200)
    assert (terminated & truncated).any() and (terminated > truncated).any()
    cut = truncated & (limit_wins | ~terminated)
    masks, next_values = terminated & ~cut, after[:, 1]
    if adds_to_rewards:
        rewards, masks = rewards + GAMMA * cut * next_values, terminated | truncated
    own = {"values": obs[:, 1], "next_values": next_values, "rewards": rewards}
    targets = rewards + GAMMA * ~masks * next_values
    assert check_returns(env, targets, gamma=GAMMA, n_step=1, **own).verdict == "sound"


def test_rows_of_an_env_that_was_not_recorded_are_not_accused():
    env = record(gymnasium.make(ENV_ID, observation="index"))
    play(env, 40)
    result = check_returns(**replay(1, [OWN]) | {"envs": env})
    assert result.verdict == "inconclusive" and "not recorded" in " ".join(result.evidence)


def test_a_replay_batch_without_its_observations_is_not_accused():
    env = record(gymnasium.make("CartPole-v1"))
    _, _, rewards, after, terminated, _ = play(env)
    own = {"rewards": rewards[~terminated], "next_values": after[~terminated, 1]}
    result = check_returns(env, 1 + GAMMA * own["next_values"], gamma=GAMMA, **own)
    assert result.verdict == "inconclusive" and "observations=" in str(result)
