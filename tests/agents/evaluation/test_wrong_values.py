"""Ways to get a figure that is wrong without a warning. Each must give the truth, or refuse."""

import copy
import pickle
import random
from itertools import count

import gymnasium
import numpy as np
import pytest

import scc_env
from scc_agents import NoExactModel, PolicyError, evaluate, load, simulate, solve
from scc_env import bots
from scc_env.bots import Bot


def coin(seed=0, chance=0.5):
    generator = random.Random(seed)
    return lambda o: generator.random() < 0.5 if generator.random() < chance * 2 else o.cargo >= 8


def alternating():
    calls = count()
    return lambda o: next(calls) % 2


def remembering():
    last = [0]
    return lambda o: (o.cargo > last[0], last.__setitem__(0, o.cargo))[0]


class Sampling:
    generator = np.random.default_rng(0)

    def predict(self, observations, deterministic):
        return self.generator.integers(2, size=len(observations)), None


class Recurrent:
    """It keeps only if it has seen a forced throw in this game, which takes its state."""

    def predict(self, observations, state=None, deterministic=False):
        forced = (observations[:, 0] < 3) | (False if state is None else state)
        return forced.astype(int), forced


@pytest.mark.parametrize(
    "policy", [coin(), coin(chance=0.002), alternating(), remembering(), Sampling(), Recurrent()]
)
@pytest.mark.parametrize("game", ["pot", "solo"])
def test_a_policy_that_is_random_or_has_memory_has_no_exact_value(make, game, policy):
    with pytest.raises(PolicyError, match=r"random or has memory.*probability of KEEP.*simulate"):
        evaluate(policy, make(game))


def test_a_rare_draw_from_a_global_generator_is_noticed(make):
    random.seed(0)
    with pytest.raises(PolicyError, match="random"):
        evaluate(lambda o: o.cargo >= 8 or random.random() < 1e-4, make())


@pytest.mark.parametrize("policy", [coin(1), Sampling()])
def test_simulate_plays_a_coin_as_it_really_plays(make, policy):
    env = make("solo", luck=1)
    value, low, high = simulate(policy, env, 6000)
    assert abs(value - evaluate("random", env).value) < high - low


def test_simulate_hands_a_recurrent_model_its_state_for_one_game_at_a_time(make):
    env = make("solo", luck=1, throws=5)
    rewards = []
    env.reset(seed=0)
    for _ in range(4000):
        (observation, _), state, over = env.reset(), None, False
        while not over:
            [action], state = Recurrent().predict(observation[None], state)
            observation, reward, over, *_ = env.step(action)
        rewards.append(reward)
    asked = []
    model = Recurrent()
    model.predict = lambda o, state=None, deterministic=False: (
        asked.append((o[0, 1], state is None)) or Recurrent().predict(o, state)
    )
    value, low, high = simulate(model, env, 4000)
    assert abs(value - np.mean(rewards)) < high - low
    assert {first for left, first in asked if left == 4} == {True}
    assert {first for left, first in asked if left < 4} == {False}


def test_a_random_opponent_plays_live_at_a_table_with_no_exact_model(make):
    env = make(opponents=coin(), players=2, ties="split", opponent_luck=1)
    with pytest.raises(NoExactModel, match="random or has memory"):
        evaluate("bar", env)
    value, low, high = simulate("bar", env, 6000)
    exact = evaluate("bar", make(opponents="random", players=2, ties="split", opponent_luck=1))
    assert abs(value - exact.value) < high - low


def test_helper_packages_of_one_name_are_not_shared(make, tmp_path):
    for least, init in ((5, True), (9, True), (7, False), (11, False)):
        helpers = tmp_path / str(least) / "helpers"
        helpers.mkdir(parents=True)
        if init:
            (helpers / "__init__.py").touch()
        (helpers / "limits.py").write_text(f"LEAST = {least}")
        bot = helpers.parent / "bot.py"
        bot.write_text("from helpers.limits import LEAST\nplay = lambda o: o.cargo >= LEAST")
        env = make()
        assert (
            evaluate(load(f"{bot}:play"), env).value == evaluate(bots.threshold(least), env).value
        )


def test_two_bots_of_one_name_are_two_bots(make):
    low, high = (Bot("mine", "", lambda o, least=least: o.cargo >= least) for least in (4, 10))
    assert low != high and Bot("steady", "", low.rule) != bots.steady
    env = make(opponents=[low, high, low])
    same = make(opponents=["threshold-4", "threshold-10", "threshold-4"])
    assert evaluate("steady", env).value == pytest.approx(evaluate("steady", same).value, abs=1e-12)
    with pytest.raises(NoExactModel):
        solve(make(opponents=[low, high], ties="playoff"))


def test_a_users_bot_is_checked_and_can_be_copied(make):
    with pytest.raises(PolicyError, match="returned 7"):
        make(opponents=Bot("bar", "", lambda o: 7))
    mine = Bot("steady", "Not ours.", lambda o: o.cargo >= 3)
    assert copy.deepcopy(mine) == mine
    env = copy.deepcopy(make(opponents=mine))
    assert solve(env).value == solve(make(opponents="threshold-3")).value


def test_a_vector_of_envs_is_one_table_only_if_the_opponents_play_alike(make):
    def vector(*leasts):
        makers = [lambda n=n: make(opponents=lambda o: o.cargo >= n) for n in leasts]
        return gymnasium.vector.SyncVectorEnv(makers)

    assert solve(vector(8, 8)).value == solve(make(opponents="steady")).value
    with pytest.raises(ValueError, match="differ"):
        solve(vector(8, 9))


def test_q_takes_raw_observations_and_batches(make):
    env = make("match", rounds=2)
    best, raw = solve(env), np.array([env.reset(seed=seed)[0] for seed in range(30)])
    named = [scc_env.decode(row, env.observation_space) for row in raw]
    expected = [best.q(seen) for seen in named]
    assert [best.q(row) for row in raw] == [best.q(row.tolist()) for row in raw] == expected
    assert best.q(raw).tolist() == best.q(named).tolist() == [list(pair) for pair in expected]
    assert [best.policy(row) for row in raw] == [best.policy(seen) for seen in named]
    assert (scc_env.encode(named, env.observation_space) == raw).all()
    with pytest.raises(ValueError, match="9 whole numbers"):
        best.q(raw[0, :7])


def test_an_evaluation_can_be_pickled(make):
    result = evaluate(lambda o: o.cargo > 8, make(opponents=lambda o: o.cargo > 5, reroll="either"))
    twin = pickle.loads(pickle.dumps(result))
    assert (twin.regret, twin.seats, twin.mistakes) == (
        result.regret,
        result.seats,
        result.mistakes,
    )
    assert pickle.loads(pickle.dumps(result)).mistakes == result.mistakes
