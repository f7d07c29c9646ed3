"""`checkup` on learners that are right, though their values are not the exact ones."""

from itertools import islice

import gymnasium
import numpy as np
import pytest
from scipy.special import logsumexp

from scc_agents import batched, checkup, evaluate, values
from scc_env.checks import InputError
from tests.agents.checking.planted.plans import train

CHECKUP = "ShipCaptainCrewCheckup-v0"


@pytest.fixture(scope="module")
def exact(env):
    return values("optimal", env, gamma=0.8)


def value_iteration(env, sweeps, v_of=lambda q: q.max(axis=1)):
    table, q = env.unwrapped.P, np.zeros((70, 2))
    for _ in range(sweeps):
        v = v_of(q)
        for s, a in np.ndindex(q.shape):
            q[s, a] = sum(p * (r + 0.8 * (not ended) * v[to]) for p, to, r, ended in table[s][a])
    return q


def test_value_iteration_that_stopped_early_is_told_to_sweep(env):
    result = checkup(env, q=value_iteration(env, 2), gamma=0.8)
    assert result.verdict == "undertrained"
    assert "stopped early" in str(result) and "rate" not in str(result)


def test_a_network_whose_level_wanders_is_not_accused(env):
    for learned in islice(train("dqn", [], seed=215, careless=True), 18, 24):
        assert not checkup(env, gamma=0.8, **learned).is_fault


def test_forced_throws_need_not_be_trained(env, exact):
    q = np.where(exact.is_choice[:, None], exact.q, 0.1)
    result = checkup(env, q=q, gamma=0.8, steps=100_000)
    assert result.verdict == "sound" and "Forced throws are left out" in result.reason


@pytest.mark.parametrize("scale", [0.01, 0.6, 10])
def test_scaled_rewards_are_suggested_and_then_sound(env, exact, scale):
    result = checkup(env, q=scale * exact.q, gamma=0.8)
    assert (result.verdict, result.is_fault) == ("inconclusive", False)
    assert f"times {scale}." in result.reason and "reward_scale=" in result.reason
    assert checkup(env, q=scale * exact.q, gamma=0.8, reward_scale=scale).error < 1e-9


def test_soft_values_are_suggested_and_then_sound(env):
    q = value_iteration(env, 4, lambda q: 0.3 * logsumexp(q / 0.3, axis=1))
    result = checkup(env, q=q, gamma=0.8)
    assert result.verdict == "inconclusive" and "a temperature of 0.30" in result.reason
    assert checkup(env, q=q, gamma=0.8, temperature=0.3).error < 1e-9


def test_sarsa_is_asked_for_its_policy(env, exact):
    probs = 0.3 + 0.4 * np.eye(2)[exact.q.argmax(axis=1)]
    q = values(batched(probs.__getitem__, "probs"), env, gamma=0.8).q
    result = checkup(env, q=q, gamma=0.8)
    assert result.verdict == "inconclusive" and "pass that policy" in result.reason


def reinforce(play, sign):
    """One long step along the policy gradient of random play, and a policy's Monte Carlo V."""
    steps = play(observation="index")
    returns = steps.rewards.astype(float)
    for t in reversed(range(len(returns) - 1)):
        returns[t] += 0.8 * ~(steps.terminated[t] | steps.truncated[t]) * returns[t + 1]
    pairs = (2 * steps.observations + steps.actions)[:-4].ravel()
    q = np.bincount(pairs, returns[:-4].ravel(), 140) / np.bincount(pairs, minlength=140).clip(1)
    return batched((sign * 30 * q.reshape(70, 2)).__getitem__, "logits")


def test_reinforce_with_a_baseline(env, play):
    def verdicts(sign):
        policy = reinforce(play, sign)
        v = values(policy, env, gamma=0.8 * 0.6).v  # a return outlives 60% of steps
        return [
            checkup(env, policy, v=v, gamma=0.8, steps=90_000, bootstraps=each)
            for each in (True, False)
        ]

    untold, told = verdicts(+1)
    assert told.verdict == "sound" and "bootstraps=False" in untold.reason
    assert [each.verdict for each in verdicts(-1)] == ["policy-reversed"] * 2


def test_reinforce_with_no_critic(env, play):
    policy = reinforce(play, +1)
    result = checkup(env, policy, gamma=0.8, bootstraps=False)
    assert (result.verdict, result.error, result.to_dict()["slope"]) == ("sound", None, None)
    assert result.regret == pytest.approx(evaluate(policy, env, gamma=0.48).regret)
    assert "only the policy" in result._repr_html_()
    with pytest.raises(InputError, match="no values to plot"):
        result.plot()
    assert checkup(env, reinforce(play, 0), gamma=0.8).verdict == "undertrained"
    verdicts = [
        checkup(env, reinforce(play, -1), gamma=0.8, steps=n).verdict for n in (None, 9_000, 40_000)
    ]
    assert verdicts == ["undertrained", "undertrained", "policy-reversed"]


def normalised():
    env = gymnasium.wrappers.NormalizeReward(gymnasium.make(CHECKUP, observation="index"))
    env.return_rms.var = np.float64(9)
    return env


@pytest.mark.parametrize("kind", [gymnasium.vector.SyncVectorEnv, gymnasium.vector.AsyncVectorEnv])
def test_a_normaliser_is_found_inside_a_vector_env(exact, kind):
    envs = kind([normalised])
    result = checkup(envs, q=exact.q / 3, gamma=0.8)
    envs.close()
    assert result.error < 1e-6 and "scaled by 0.333" in result.reason


def test_a_normaliser_whose_variance_is_nan_is_refused(exact):
    env = normalised()
    env.return_rms.var = np.float64("nan")
    with pytest.raises(InputError, match="variance of nan"):
        checkup(env, q=exact.q, gamma=0.8)
