"""What `checkup` reads out of a Stable-Baselines3 model. The benchmark trains some in full."""

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import QRDQN, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from scc_agents import batched, checkup, evaluate, values
from scc_env.checks import InputError

CHECKUP = "ShipCaptainCrewCheckup-v0"
EVERY = torch.arange(70)


def figures(result):
    return pytest.approx((result.error, result.bias, result.slope, result.regret), abs=1e-5)


@pytest.mark.parametrize("kind", [DQN, QRDQN])
def test_a_dqn_gives_its_q_and_its_gamma(env, kind):
    model = kind("MlpPolicy", env, gamma=0.7, buffer_size=1, seed=0)
    q = model.q_net(EVERY) if kind is DQN else model.quantile_net(EVERY).mean(dim=1)
    assert figures(checkup(env, model)).expected == figures(checkup(env, q=q, gamma=0.7))


@pytest.mark.parametrize("kind", [A2C, MaskablePPO])
def test_an_actor_is_valued_with_its_randomness_in_the_form_that_it_learned(env, kind):
    model = kind("MlpPolicy", env, gamma=0.8, seed=0)
    logits = model.policy.get_distribution(EVERY).distribution.logits
    actor, v = batched(lambda s: logits[s], "logits"), model.policy.predict_values(EVERY)
    result = checkup(gymnasium.make(CHECKUP), model)
    assert figures(result).expected == figures(checkup(env, actor, v=v, gamma=0.8))
    assert result.regret == pytest.approx(evaluate(actor, env, gamma=0.8).regret)


def test_values_are_scaled_back_from_normalised_rewards(env):
    envs = VecNormalize(DummyVecEnv([lambda: env]), norm_obs=False)
    single = gymnasium.wrappers.NormalizeReward(env)
    envs.ret_rms.var = single.return_rms.var = np.float64(9)
    model = A2C("MlpPolicy", envs, gamma=0.8, seed=0)
    v = model.policy.predict_values(EVERY)
    plain = checkup(env, v=v, gamma=0.8).learned
    for result in checkup(envs, model), checkup(env, model), checkup(single, v=v, gamma=0.8):
        assert result.learned == pytest.approx(3 * plain, abs=1e-5)


def test_a_normaliser_that_is_switched_off_may_have_been_on_in_training(env):
    envs = VecNormalize(DummyVecEnv([lambda: env]), norm_obs=False, norm_reward=False)
    envs.ret_rms.var = np.float64(9)
    q = values("optimal", env, gamma=0.8).q
    assert [checkup(envs, q=q / x, gamma=0.8).verdict for x in (1, 3)] == ["sound"] * 2


def test_what_cannot_be_valued_is_refused(env):
    with pytest.raises(InputError, match="has no critic that takes an observation alone"):
        checkup(env, RecurrentPPO("MlpLstmPolicy", env, policy_kwargs={"lstm_hidden_size": 2}))
    with pytest.raises(InputError, match=r"batched\(actor"):
        checkup(env, torch.nn.Embedding(70, 2), v=np.zeros(70), gamma=0.8)
