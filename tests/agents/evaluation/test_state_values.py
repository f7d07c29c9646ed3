import numpy as np
import pytest

from scc_agents import evaluate, solve, values


def test_values_obey_the_steps_of_p(make):
    env = make("night", players=2, pots=1, throws=2, observation="index")
    exact, steps = values("bar", env, gamma=0.9), env.unwrapped.P
    assert exact.observations.tolist() == list(steps)
    for state in range(0, len(steps), 37):
        for action, outcomes in steps[state].items():
            backed_up = sum(p * (r + 0.9 * exact.v[s] * (not end)) for p, s, r, end in outcomes)
            assert exact.q[state, action] == pytest.approx(backed_up)
    start = env.unwrapped.initial_state_distrib
    assert start @ exact.v == pytest.approx(evaluate("bar", env, gamma=0.9).value)


def test_optimal_is_the_best_at_that_discount(make):
    env = make("solo")
    exact = values("optimal", env, gamma=0.5)
    assert exact.observations.shape == (28, 7)
    assert exact.q == pytest.approx(solve(env, gamma=0.5).q(exact.observations))
    assert exact.v == pytest.approx(exact.q.max(axis=1))


def test_visits_are_those_of_real_episodes(env, play):
    steps = play(observation="index")
    episodes = (steps.terminated | steps.truncated).sum()
    counted = np.bincount(steps.observations.ravel(), minlength=70) / episodes
    assert values(lambda obs: 0.5, env, gamma=0.8).visits == pytest.approx(counted, abs=0.01)


def test_advantages_differ_from_zero_only_at_real_choices(env):
    exact = values(lambda obs: 0.25, env, gamma=0.8)
    shown = [env.unwrapped.decode(state) for state in exact.observations]
    assert exact.is_choice.tolist() == [obs.cargo > 0 and obs.rolls_left > 0 for obs in shown]
    assert exact.advantages @ [0.75, 0.25] == pytest.approx(0)
    assert exact.advantages[exact.is_choice].any() and not exact.advantages[~exact.is_choice].any()


@pytest.mark.parametrize("settings", [{"observation": "index"}, {"game": "night", "pots": 2}])
def test_the_policy_and_the_start_give_the_values(make, settings):
    env = make(**settings, players=2)
    exact = values("random", env)
    assert exact.probs.sum(axis=1) == pytest.approx(np.ones(len(exact.v)))
    assert (exact.probs * exact.q).sum(axis=1) == pytest.approx(exact.v)
    assert exact.start.sum() == pytest.approx(1)
    assert exact.start @ exact.v == pytest.approx(evaluate("random", env).value)
