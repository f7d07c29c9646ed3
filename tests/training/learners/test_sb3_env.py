"""The env and its adapter, in the hands of stock Stable-Baselines3."""

import warnings

import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from scc_agents import NoExactModel, evaluate, load
from scc_training import RegretCallback, make_sb3_vec_env, rl_zoo

POT = "ShipCaptainCrew-v0"
NO_MODEL = {"ties": "playoff", "opponents": ["bar", "bold"]}


@pytest.mark.parametrize("game", ["pot", "solo", "match", "race", "night"])
def test_sb3s_checker_has_no_warning(make, game):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(make(game))


@pytest.mark.parametrize("source", ["make", "match", "make_vec_env", "adapter"])
@pytest.mark.parametrize("algorithm", [PPO, A2C, DQN, MaskablePPO])
def test_stock_learners_train(make, algorithm, source):
    env = {
        "make": make,
        "match": lambda: make("match"),
        "make_vec_env": lambda: make_vec_env(POT, 2),  # which asks for rgb_array
        "adapter": lambda: VecMonitor(make_sb3_vec_env(POT, 2, seed=0)),
    }[source]()
    options = {"learning_starts": 8} if algorithm is DQN else {"n_steps": 64}
    options |= {"n_epochs": 1} if "PPO" in algorithm.__name__ else {}
    model = algorithm("MlpPolicy", env, seed=0, **options)
    before = model.policy.parameters_to_vector()
    after = model.learn(64).policy.parameters_to_vector()
    assert np.isfinite(after).all() and not np.array_equal(before, after)
    assert {0, 1} <= {episode["r"] for episode in model.ep_info_buffer} <= {0, 0.5, 1}


@pytest.mark.parametrize("settings", [{}, NO_MODEL])
def test_the_adapter_keeps_sb3s_conventions(settings):
    env = make_sb3_vec_env(POT, 64, seed=0, **settings)
    first = env.reset()
    observations, rewards, over, infos = env.step(np.ones(64, dtype=int))
    assert rewards.dtype == np.float32 and over.any() and observations[:, 1].all()
    assert ["terminal_observation" in info for info in infos] == over.tolist()
    for index in np.flatnonzero(over):
        final = infos[index]["terminal_observation"]
        assert final.tolist() == [3, 0, *first[index, 2:]]
    assert len({id(info) for info in infos}) == 64
    assert np.array_equal(np.stack(env.env_method("action_masks"))[:, 1], observations[:, 0] == 3)
    assert env.get_attr("render_mode", [0, 5]) == [None, None]
    with pytest.raises(AttributeError):
        env.get_attr("nonsense")
    assert np.array_equal(first, make_sb3_vec_env(POT, 64, seed=0, **settings).reset())
    neighbour = make_sb3_vec_env(POT, 64, seed=1, **settings).reset()
    assert (first[1:] == neighbour[:-1]).all(axis=1).mean() < 0.3


def test_the_adapter_tells_of_episodes_and_masks():
    env = make_sb3_vec_env("ShipCaptainCrewMatch-v0", 8, seed=0, rounds=2)
    model = A2C("MlpPolicy", env, seed=0)
    env.reset()
    totals, lengths, episodes = np.zeros(8), np.zeros(8), 0
    for _ in range(20):
        observations, rewards, over, infos = env.step(np.ones(8, dtype=int))
        totals, lengths = totals + rewards, lengths + 1
        assert [info["action_mask"][1] for info in infos] == list(observations[:, 0] == 3)
        told = [[info["episode"][key] for key in "rl"] for info in infos if "episode" in info]
        assert told == np.column_stack([totals, lengths])[over].tolist()
        totals[over], lengths[over], episodes = 0, 0, episodes + len(told)
    assert episodes > 20 and model.learn(80).ep_info_buffer  # what rollout/ep_rew_mean is read from


def test_each_game_of_the_adapter_takes_its_own_options():
    env = make_sb3_vec_env("ShipCaptainCrewSolo-v0", 3, seed=0)
    env.set_options([{}, {"dice": [6, 5, 4, 1, 2]}, {"dice": [6, 5, 4, 6, 6]}])
    assert env.reset()[1:, 2].tolist() == [3, 12]
    assert np.stack(env.env_method("action_masks", indices=[1, 2])).all()
    _, rewards, _, infos = env.step(np.ones(3, dtype=int))
    assert rewards[1:].tolist() == [3, 12] and infos[2]["terminal_observation"][2] == 12
    env.seed(1)
    assert np.array_equal(env.reset(), make_sb3_vec_env("ShipCaptainCrewSolo-v0", 3, 1).reset())


@pytest.mark.parametrize("form", ["features", "index"])
def test_the_adapter_gives_each_form_of_observation(make, form):
    env, single = make_sb3_vec_env(POT, 8, 0, observation=form), make(observation=form)
    assert env.observation_space == single.observation_space
    callback = RegretCallback()
    model = A2C("MlpPolicy", env, seed=0, policy_kwargs={"net_arch": []}).learn(40, callback)
    assert callback.history[-1].value == evaluate(model, single).value
    env.set_options({"dice": [6, 5, 4, 6, 6] * 9})
    assert env.reset().shape == (8, *single.observation_space.shape)


def test_the_adapter_tells_a_game_that_was_cut_short_from_one_that_ended():
    env = make_sb3_vec_env("ShipCaptainCrewSolo-v0", 200, seed=0, max_episode_steps=1)
    could_keep = env.reset()[:, 0] == 3
    *_, over, infos = env.step(np.ones(200, dtype=int))
    assert over.all() and could_keep.any()
    assert [not info["TimeLimit.truncated"] for info in infos] == could_keep.tolist()


def test_the_callback_grades_through_a_normaliser():
    env = VecNormalize(make_sb3_vec_env(POT, 8, seed=0, players=2, observation="features"))
    callback = RegretCallback()
    model = A2C("MlpPolicy", env, seed=0).learn(80, callback)
    assert callback.history[-1].value == evaluate(model, env).value


def test_the_adapter_renders():
    env = make_sb3_vec_env(POT, 2, seed=0, render_mode="rgb_array")
    env.reset()
    top, bottom = env.render().reshape(2, 400, 640, 3)
    assert top.std() > 0 and bottom.std() > 0 and not np.array_equal(top, bottom)


def test_the_callback_counts_timesteps_and_reaches_tensorboard(make, tmp_path):
    callback = RegretCallback(eval_freq=512, best_model_save_path=tmp_path)
    env = make_sb3_vec_env(POT, 32, players=3)
    model = PPO("MlpPolicy", env, n_steps=16, n_epochs=1, seed=0, tensorboard_log=str(tmp_path))
    model.learn(2048, callback)
    assert [point.steps for point in callback.history] == [0, 512, 1024, 1536, 2048]
    assert callback.history[-1].regret == evaluate(model, make(players=3)).regret
    best = evaluate(load(tmp_path / "best_model.zip"), make(players=3)).value
    assert best >= max(point.value for point in callback.history) - 1e-12
    events = EventAccumulator(str(tmp_path / "PPO_1")).Reload().Scalars("eval/regret")
    assert events[-1].value == pytest.approx(callback.history[-1].regret)


def test_the_callback_fails_before_training_where_it_cannot_grade(make):
    model = PPO("MlpPolicy", make(**NO_MODEL))
    with pytest.raises(NoExactModel):
        model.learn(64, RegretCallback())
    assert model.num_timesteps == 0


@pytest.mark.parametrize("game", ["pot", "solo", "match"])
def test_the_rl_zoo_config_makes_a_model_that_load_can_grade(make, game, tmp_path):
    settings = {"rounds": 2} if game == "match" else {}
    env = make(game, **settings)
    options = dict(rl_zoo.hyperparams[env.spec.id])
    del options["n_timesteps"]  # these three are read by RL Zoo itself
    games = make_sb3_vec_env(env.spec.id, options.pop("n_envs") // 16, **settings)
    rate = float(options.pop("learning_rate").removeprefix("lin_"))
    model = PPO(env=games, learning_rate=rate, seed=0, **options).learn(1)
    model.save(tmp_path / f"{env.spec.id}.zip")
    assert evaluate(load(tmp_path), env).value == pytest.approx(evaluate(model, env).value)
