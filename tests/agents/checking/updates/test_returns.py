import json
from itertools import count

import gymnasium
import numpy as np
import pytest
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from scc_agents import check_returns, record
from scc_env.checks import InputError
from tests.agents.checking.planted.targets import ENV_ID, GAMMA, OWN, collect, gae, n_step, replay

V, CALLS = np.random.default_rng(0).random(70), count()
DROPOUT = torch.nn.Sequential(
    torch.nn.Embedding.from_pretrained(torch.ones(70, 1)), torch.nn.Dropout()
)


def one_env(env, critic, bug="", length=60, cut_at=None):
    """TD targets, with the resets done by hand."""
    env.action_space.seed(0)
    (obs, _), targets = env.reset(seed=0), []
    for step in range(length):
        after, reward, terminated, truncated, _ = env.step(env.action_space.sample())
        obs = env.reset()[0] if terminated or truncated or step == cut_at else after
        next_value = critic(obs if bug == "reset-as-next" else after)
        targets.append(reward + GAMMA * (not terminated) * next_value)
    return targets


@pytest.mark.parametrize("verdict", ["sound", "reset-as-next"])
@pytest.mark.parametrize(
    ("env_id", "settings", "critic"),
    [
        (ENV_ID, {"observation": "index"}, np.sin),
        ("CartPole-v1", {"max_episode_steps": 14}, lambda obs: 9 * obs[..., 1]),
        ("Blackjack-v1", {"max_episode_steps": 1}, lambda obs: np.sin(obs[0] + 2 * obs[1])),
    ],
)
def test_any_single_env_is_followed(env_id, settings, critic, verdict):
    env = record(gymnasium.make(env_id, **settings))
    targets = one_env(env, critic, verdict, cut_at=3)
    result = check_returns(env, targets, v=critic, gamma=GAMMA, gae_lambda=0)
    assert result.verdict == verdict


@pytest.mark.parametrize("mode", ["SameStep", "Disabled", "NextStep"])
@pytest.mark.parametrize(("bugs", "faults"), [([], ()), (["done masks"], ("truncation-as-end",))])
def test_every_autoreset_mode_is_followed(mode, bugs, faults):
    arguments = gae(1, bugs, mode=mode)
    real = [~step.filler for step in arguments["envs"].history.steps]
    assert check_returns(**arguments, mask=real).faults == faults


@pytest.mark.parametrize("blank", [0, np.nan])
def test_filler_without_a_target_is_no_fault(blank):
    arguments = gae(1, ["filler"])
    filler = np.array([step.filler for step in arguments["envs"].history.steps])
    result = check_returns(**arguments)
    assert result.faults == ("autoreset-filler",) and (result.wrong == filler).all()
    arguments["returns"][filler] = blank
    assert check_returns(**arguments).verdict == "sound"


def test_dict_observations_are_followed():
    env = gymnasium.make(ENV_ID, observation="index")
    space = gymnasium.spaces.Dict(index=env.observation_space)
    env = record(gymnasium.wrappers.TransformObservation(env, lambda obs: {"index": obs}, space))

    def critic(obs):
        return np.sin(obs["index"])

    assert (
        check_returns(env, one_env(env, critic), v=critic, gamma=GAMMA, n_step=1).verdict == "sound"
    )


def test_the_wrong_rows_are_the_truncations():
    result, truncated = check_returns(**gae(1, ["done masks"])), collect(1).truncated
    assert (result.wrong == truncated).all() and result.is_fault
    assert f"row is {np.argwhere(truncated)[0].tolist()} (truncation" in " ".join(result.evidence)
    assert json.loads(json.dumps(result.to_dict()))["faults"] == ["truncation-as-end"]
    assert "(1 - end) V(s')" in result.to_dict()["records"][0]["equation"]
    with pytest.raises(AssertionError, match=r"(?s)\(1 - end\).*cleanrl#198.*only for resetting"):
        result.raise_on_fault()


@pytest.mark.parametrize("laid_out", [np.ravel, np.transpose, lambda rows: rows.T.reshape(-1, 1)])
@pytest.mark.parametrize(("bugs", "faults"), [([], ()), (["done masks"], ("truncation-as-end",))])
def test_a_rollout_may_be_flattened_either_way(laid_out, bugs, faults):
    arguments = gae(1, bugs)
    result = check_returns(**arguments | {"returns": laid_out(arguments["returns"])})
    assert result.faults == faults and result.verdict != "inconclusive"


@pytest.mark.parametrize(
    ("change", "verdict", "words"),
    [
        (lambda ended: -2, "wrong-rewards", "negated"),
        (lambda ended: -10 * ended, "inconclusive", "rewards="),
    ],
)
def test_rewards_that_the_loop_changes(change, verdict, words):
    env, critic = record(gymnasium.make("CartPole-v1")), lambda obs: 9 * obs[..., 1]
    targets = np.array(one_env(env, critic))
    targets += change(np.array([step.terminated[0] for step in env.history.steps]))
    result = check_returns(env, targets, v=critic, gamma=GAMMA, n_step=1)
    assert result.verdict == verdict and words in " ".join(result.evidence)


def test_a_time_limit_outside_the_recorder_is_seen():
    env = gymnasium.wrappers.TimeLimit(record(gymnasium.make("CartPole-v1")), 7)
    targets = one_env(env, lambda obs: obs[..., 1], "reset-as-next")
    result = check_returns(env, targets, v=lambda obs: obs[..., 1], gamma=GAMMA, n_step=1)
    assert result.faults == ("reset-as-next",)


def test_every_row_of_a_large_rollout_is_checked():
    arguments = gae(1, [OWN], steps=10, count=512)
    arguments["returns"][0, -1] = 7
    result = check_returns(**arguments)
    assert result.verdict == "unexplained" and np.argwhere(result.wrong).tolist() == [[0, 511]]


def test_half_precision_is_allowed_for():
    arguments = gae(1)
    arguments["returns"] = torch.as_tensor(arguments["returns"]).bfloat16()
    assert check_returns(**arguments).verdict == "sound"


def test_q_alone_means_one_step_targets():
    arguments = n_step(1, n=1)
    del arguments["n_step"]
    assert check_returns(**arguments).verdict == "sound"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda a: {"v": np.zeros(70)}, "critic is 0 everywhere"),
        (lambda a: {"v": a["v"] + 1e-3}, "own values=, next_values=, rewards="),
        (lambda a: {"v": lambda obs: np.sin(obs + next(CALLS))}, "answers differently"),
        (lambda a: {"v": DROPOUT}, "answers differently"),
        (lambda a: {"gae_lambda": None}, "fit gae_lambda=0.9."),
        (lambda a: {"mask": np.arange(128).reshape(32, 4) < 3}, "So few rows"),
    ],
)
def test_a_right_learner_that_cannot_be_judged_is_told_what_to_change(change, words):
    arguments = gae(1)
    result = check_returns(**arguments | change(arguments))
    assert result.verdict == "inconclusive" and words in " ".join(result.evidence)
    with pytest.warns(UserWarning, match="inconclusive"):
        result.raise_on_fault()


def test_rewards_that_change_outside_the_recorder_are_not_blamed_on_the_learner():
    env = gymnasium.wrappers.NormalizeReward(record(gymnasium.make(ENV_ID, observation="index")))
    result = check_returns(env, one_env(env, np.sin), v=np.sin, gamma=GAMMA, gae_lambda=0)
    assert result.verdict == "inconclusive" and "rewards=" in str(result)


@pytest.mark.parametrize(
    ("learner", "change", "words"),
    [
        (gae, lambda a: {"returns": a["returns"][:, 1:]}, r"\(32, 3\), and needs \(steps, 4\)"),
        (gae, lambda a: {"v": lambda obs: (obs, obs)}, "v must give one array"),
        (gae, lambda a: {"returns": a["returns"] * np.nan}, r"NaN or infinity, first at \[0, 0\]"),
        (gae, lambda a: {"returns": np.zeros((33, 4))}, "33 steps, but only 32 are recorded"),
        (gae, lambda a: {"advantages": a["returns"]}, "either the returns or advantages"),
        (gae, lambda a: {"mask": np.ones(32)}, "mask has shape"),
        (gae, lambda a: {"v": a["returns"]}, "must be the critic itself"),
        (gae, lambda a: {"v": np.ones((70, 2))}, "Pass a Q network as q="),
        (gae, lambda a: {"v": a["v"] * np.nan}, "v gave NaN"),
        (gae, lambda a: {"v": lambda obs: obs.missing}, "v raised AttributeError"),
        (gae, lambda a: {"v": None}, "needs next_values=, v= or q="),
        (gae, lambda a: {"n_step": 3}, "gae_lambda= or n_step="),
        (gae, lambda a: {"gamma": 8}, "gamma must be"),
        (gae, lambda a: {"envs": a["envs"].env}, "has recorded nothing"),
        (gae, lambda a: {"envs": record(a["envs"].env)}, "no steps have been recorded"),
        (replay, lambda a: {"actions": None}, "pass actions= too"),
        (replay, lambda a: {"observations": None}, "a replay batch needs"),
        (gae, lambda a: {"next_values": a["returns"]}, "one of v=, q=, next_values="),
        (gae, lambda a: {"values": a["returns"]}, "needs next_values= too"),
        (replay, lambda a: {"actions": a["actions"][1:]}, "actions needs a row for each"),
    ],
)
def test_bad_input_is_refused(learner, change, words):
    arguments = learner(1)
    with pytest.raises(InputError, match=words):
        check_returns(**arguments | change(arguments))


@pytest.mark.parametrize(("bug", "scale"), [(True, 1), (False, 1), (False, 0.01)])
def test_a_learner_that_updates_after_each_episode_is_judged(bug, scale):
    env, faults = record(gymnasium.make(ENV_ID, observation="index")), set()
    for seed in range(30):
        env.reset(seed=seed)
        targets, done = [], False
        while not done:
            after, reward, terminated, truncated, _ = env.step(0)
            done = terminated or truncated
            targets.append(scale * reward + GAMMA * (not (done if bug else terminated)) * V[after])
        faults.update(check_returns(env, targets, v=V, gamma=GAMMA, n_step=1).faults)
    assert faults == ({"truncation-as-end"} if bug else set())


def test_one_row_that_was_standardised_is_explained():
    env = record(gymnasium.make(ENV_ID, observation="index"))
    one_env(env, np.sin, length=1)
    with pytest.raises(InputError, match="do not standardise"):
        check_returns(env, [np.nan], gamma=GAMMA)


def test_stepping_on_past_a_time_limit_ends_no_episode():
    env, rewards = record(gymnasium.make("Pendulum-v1", max_episode_steps=5)), []
    env.reset(seed=0)
    rewards = [env.step([0.0])[1] for _ in range(12)]
    returns = [np.polyval(rewards[t:][::-1], GAMMA) for t in range(12)]
    assert check_returns(env, returns, gamma=GAMMA).verdict == "sound"


def sb3_envs():
    return make_vec_env(ENV_ID, 4, seed=0, env_kwargs={"observation": "features"})


def test_stable_baselines3s_ppo_is_sound_by_its_critic_and_by_its_buffer():
    envs = record(VecNormalize(sb3_envs()))
    model = PPO("MlpPolicy", envs, n_steps=16, gamma=GAMMA, seed=0)
    model.train = lambda: None  # so that its buffer and its critic stay as they were
    buffer, critic = model.learn(64).rollout_buffer, model.policy.predict_values
    last = critic(torch.as_tensor(model._last_obs)).detach().T
    own = {"values": buffer.values, "next_values": np.vstack([buffer.values[1:], last])}
    for given in {"v": critic}, own | {"rewards": buffer.rewards}:
        result = check_returns(envs, buffer.returns, gamma=GAMMA, gae_lambda=0.95, **given)
        assert result.verdict == "sound" and not result.hidden


@pytest.mark.parametrize(
    ("timeouts", "normalised", "verdict"),
    [(True, False, "sound"), (False, False, "truncation-as-end"), (True, True, "inconclusive")],
)
def test_a_batch_of_stable_baselines3s_replay_buffer_is_checked(timeouts, normalised, verdict):
    envs = record(VecNormalize(sb3_envs(), norm_obs=False) if normalised else sb3_envs())
    settings = {"handle_timeout_termination": timeouts}
    model = DQN("MlpPolicy", envs, buffer_size=500, replay_buffer_kwargs=settings, seed=0).learn(80)
    batch, q = model.replay_buffer.sample(32, model.get_vec_normalize_env()), model.q_net_target
    targets = batch.rewards + GAMMA * (1 - batch.dones) * q(batch.next_observations).amax(1, True)
    sample = {"observations": batch.observations, "actions": batch.actions}
    assert check_returns(envs, targets, q=q, gamma=GAMMA, **sample).verdict == verdict
