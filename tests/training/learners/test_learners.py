"""All four learners learn, from the env alone, and are Stable-Baselines3's where they say so."""

import io
import sys
import zipfile
from contextlib import contextmanager

import numpy as np
import pytest
import stable_baselines3 as sb3
import torch

from scc_agents import evaluate, solve
from scc_env.game.rules import Move
from scc_training.learners import sb3_private
from scc_training.learners.decisions import TransitionBatch
from scc_training.learners.defaults import planned
from scc_training.learners.env_group import EnvGroup
from scc_training.learners.factory import make_learner
from scc_training.learners.hyperparams import ALGORITHMS
from scc_training.learners.packing import pack

QUICK = {"net_arch": [32], "learning_rate": 0.03}


def learner_at(algo, *envs, seed=0, **given):
    tables = [env.unwrapped.table for env in envs]
    settings = planned(algo, given, tables)
    return make_learner(settings, EnvGroup.at(tables, settings.n_envs), seed, "cpu")


def trained(algo, *envs, **given):
    learner = learner_at(algo, *envs, **given)
    learner.learn(learner.settings.n_timesteps, lambda: True)
    return learner


def members(learner):
    archive = zipfile.ZipFile(io.BytesIO(learner.save()))
    return {name: archive.read(name) for name in archive.namelist()}


def weights(learner):
    if hasattr(learner, "model"):
        return learner.model.policy.parameters_to_vector()
    return learner.policy().values


@pytest.mark.parametrize(
    ("algo", "given"),
    [
        ("ppo", {"n_envs": 1024, "batch_size": 512, **QUICK}),
        ("a2c", {"n_envs": 256, **QUICK}),
        ("dqn", {"n_envs": 1024, "batch_size": 256, "target_update_interval": 10_000, **QUICK}),
        ("q", {}),
    ],
)
def test_each_learner_finds_the_value_of_throwing_one_die(make, algo, given):
    """Alone, `steady` is the best that can be done without it."""
    env = make("solo", reroll="either")
    policy = trained(algo, env, n_timesteps=200_000, **given).policy()
    assert evaluate(policy, env).value > evaluate("steady", env).value + 0.01


@pytest.mark.parametrize("algo", ALGORITHMS)
def test_each_learner_finds_that_bad_dice_should_sit_out(make, algo):
    env = make("night", pots=1, players=3, luck=-1)
    given = {} if algo == "q" else {**QUICK}
    given |= {"batch_size": 256} if algo in ("ppo", "dqn") else {}
    policy = trained(
        algo, env, n_timesteps=60_000, n_envs=256 if algo == "a2c" else 1024, **given
    ).policy()
    question = np.array([[0, 3, 0, 0, 0, 1, 1, 1, 0]])  # after one tie
    assert policy.probs(question)[0, Move.SIT_OUT] == 1


def test_actions_are_sampled_by_their_probabilities(make):
    learner = learner_at("ppo", make("solo", reroll="either"), n_timesteps=100)
    probs, head = np.array([0.2, 0.5, 0.3]), learner.model.policy.action_net
    head.load_state_dict({"weight": 0 * head.weight, "bias": torch.tensor(probs).log()})
    actions, log_probs = learner.act(np.arange(20_000) % 7)
    assert np.bincount(actions) / 20_000 == pytest.approx(probs, abs=0.012)
    assert np.exp(log_probs) == pytest.approx(probs[actions])


def test_dqn_learns_the_mean_of_a_reward_that_is_seldom_large(make):
    learner = learner_at("dqn", make("solo"), n_timesteps=100, **QUICK)
    obs, zeros = np.tile([3, 1, 7, 0, 0, 0, 0], (10, 1)), np.zeros(10, dtype=int)
    obs = pack(obs, learner.envs.observation_space)
    learner.replay.add(TransitionBatch(zeros, obs, zeros, np.array([9.0] + [-1] * 9), zeros, obs))
    sb3_private.set_progress(learner.model, 0.2, 100)
    learner.model.train(gradient_steps=60, batch_size=4096)
    assert learner.model.policy.q_net(obs)[0, 0].item() == pytest.approx(0, abs=0.2)  # not -0.9


def test_a_gamma_below_1_discounts_forced_throws_too(make):
    env = make("match", rounds=2, seat=0)
    learner = trained("q", env, n_timesteps=800_000, n_envs=4096, gamma=0.7, step_size_power=0.8)
    table = env.unwrapped.table
    exact = solve(env, gamma=0.7).action_values
    rows = learner.look_up(
        pack(table.layout.encode(table.exact_model.states.rows()), learner.space)
    )
    often = learner.visits[rows] > 200
    assert often.sum() > 100 and abs(learner.values[rows] - exact)[often].mean() < 0.015


def test_one_model_for_a_range_of_tables(make):
    envs = [make(players=n) for n in (2, 3)]
    policy = trained("q", *envs, n_timesteps=1_000_000).policy()
    assert all(evaluate(policy, env).regret < 0.002 for env in envs)


@contextmanager
def calls_to_the_solver():
    """Note each function that runs in solving/ or evaluation/, by whatever name it was imported."""
    calls = set()

    def watch(frame, event, _):
        if frame.f_globals.get("__name__", "").startswith(
            ("scc_agents.solving", "scc_agents.evaluation")
        ):
            calls.add(frame.f_code.co_name)

    sys.setprofile(watch)
    try:
        yield calls
    finally:
        sys.setprofile(None)


@pytest.mark.parametrize("algo", ALGORITHMS)
def test_learners_never_consult_the_solver(make, algo):
    env, given = make(players=2), {"n_timesteps": 512, "n_envs": 64}
    learner_at(algo, env, **given)  # so that imports are over before the watch begins
    with calls_to_the_solver() as calls:
        trained(algo, env, **given)
    assert not calls
    with calls_to_the_solver() as calls:
        evaluate("bar", env)
    assert calls


@pytest.mark.parametrize("algo", ALGORITHMS)
def test_steps_count_every_throw_and_a_seed_repeats_them(make, algo, monkeypatch):
    made, step = [], EnvGroup.step
    monkeypatch.setattr(EnvGroup, "step", lambda self, x: made.append(len(x)) or step(self, x))
    env = make(players=2)
    a, b, c = (trained(algo, env, n_timesteps=1000, n_envs=128, seed=seed) for seed in (1, 1, 2))
    assert a.steps == sum(made) / 3 == 1024
    assert np.array_equal(weights(a), weights(b)) and not np.array_equal(weights(a), weights(c))


@pytest.mark.parametrize("algo", ALGORITHMS)
def test_resuming_for_one_rollout_learns(make, algo):
    env, given = make("solo"), {"n_timesteps": 2048, "n_envs": 256}
    first, second = trained(algo, env, **given), learner_at(algo, env, seed=1, **given)
    second.restore(members(first))
    assert np.array_equal(weights(first), weights(second))
    second.learn(first.steps + 1, lambda: True)
    assert second.steps == first.steps + first.settings.rollout
    assert not np.array_equal(weights(first), weights(second))


@pytest.mark.parametrize("algo", ALGORITHMS)
def test_one_game_is_enough_though_most_steps_teach_nothing(make, algo):
    learner = trained(algo, make("solo"), n_timesteps=60, n_envs=1)
    assert np.isfinite(weights(learner)).all()


@pytest.mark.parametrize("algo", ["PPO", "A2C", "DQN"])
def test_a_saved_model_goes_on_learning_in_stock_hands(make, algo):
    env = make("solo")
    ours = trained(algo.lower(), env, n_timesteps=1024, n_envs=128, **QUICK)
    stock = getattr(sb3, algo).load(io.BytesIO(ours.save()), env, device="cpu").learn(16)
    after = stock.policy.parameters_to_vector()
    assert np.isfinite(after).all() and not np.array_equal(after, weights(ours))


# The last has more observations than an int64 can number.
@pytest.mark.parametrize("settings", [{"reroll": "either"}, {"game": "match", "players": 9}])
@pytest.mark.parametrize("algo", ["PPO", "A2C", "DQN"])
def test_our_networks_give_the_stock_ones_outputs_and_gradients(make, algo, settings):
    env = make(**settings)
    ours = learner_at(algo.lower(), env, n_timesteps=100, **QUICK)
    stock = getattr(sb3, algo).load(io.BytesIO(ours.save()), device="cpu").policy
    assert type(stock).__module__.startswith("stable_baselines3")
    env.observation_space.seed(0)
    distinct = torch.tensor(np.array([env.observation_space.sample() for _ in range(8)]))
    observations = distinct[torch.arange(40) ** 2 % 7]
    actions = torch.arange(40) % int(env.action_space.n)

    def figures(policy, observations):
        if algo == "DQN":
            outputs = [policy.q_net(observations)]
        else:
            outputs = [*policy.evaluate_actions(observations, actions)]
            outputs.append(policy.predict_values(observations))
        sum((each**2).sum() for each in outputs).backward()
        return outputs, [each.grad for each in policy.parameters()]

    packed = pack(observations.numpy(), env.observation_space)
    expected = figures(stock, observations)
    torch.testing.assert_close(figures(ours.model.policy, packed), expected, atol=1e-4, rtol=1e-4)
