import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from scc_agents import check_returns, evaluate, record
from scc_env.checks import InputError
from tests.agents.checking.planted.targets import ENV_ID, collect


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_recording_changes_nothing(mode):
    plain, recorded = (gymnasium.make_vec(ENV_ID, 4, autoreset_mode=mode) for _ in range(2))
    recorded = record(recorded)
    assert data_equivalence(plain.reset(seed=0), recorded.reset(seed=0))
    for actions in np.random.default_rng(0).integers(2, size=(20, 4)):
        assert data_equivalence(plain.step(actions), recorded.step(actions))
    assert (plain.action_masks() == recorded.action_masks()).all()


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_a_recorded_env_is_still_that_env():
    env = gymnasium.make(ENV_ID)
    check_env(record(env), skip_render_check=True)
    assert evaluate("optimal", record(env)).value == evaluate("optimal", env).value


def test_only_recent_steps_are_kept():
    envs = record(gymnasium.make_vec(ENV_ID, 2), keep=10)
    envs.reset(seed=0)
    for _ in range(30):
        envs.step(np.zeros(2, dtype=int))
    with pytest.raises(InputError, match=r"only 10 are recorded: pass record\(\) keep=11"):
        check_returns(envs, np.zeros((11, 2)), gamma=0.8)


def test_what_the_learner_overwrites_is_kept():
    data = collect(0, "NextStep", steps=1)
    obs, rewards, *_ = data.envs.step(np.zeros(4, dtype=int))
    wanted = obs.tolist(), rewards.tolist()
    obs[:], rewards[:] = 0, 9
    step = data.envs.history.steps[-1]
    assert (step.final.tolist(), step.rewards.tolist()) == wanted


def test_only_envs_are_recorded():
    with pytest.raises(InputError, match="record takes a Gymnasium env"):
        record(ENV_ID)


class Pool:
    """The part of Tianshou's vector env that its collector uses."""

    is_async, get_env_attr = False, None

    def __init__(self, count):
        self.envs = [gymnasium.make(ENV_ID, observation="index") for _ in range(count)]
        for seed, env in enumerate(self.envs):
            env.reset(seed=seed)

    def __len__(self):
        return len(self.envs)

    def reset(self, env_id=None):
        ids = range(len(self)) if env_id is None else env_id
        return tuple(map(np.array, zip(*(self.envs[i].reset() for i in ids), strict=True)))

    def step(self, action, id):
        steps = (self.envs[i].step(each) for i, each in zip(id, action, strict=True))
        return tuple(map(np.array, zip(*steps, strict=True)))


@pytest.mark.parametrize("verdict", ["sound", "reset-as-next"])
def test_tianshou_may_step_and_reset_any_of_its_envs(verdict):
    envs, v, rows = record(Pool(3)), np.random.default_rng(0).random(70), []
    obs, _ = envs.reset()
    for step in range(30):
        ids = np.arange(step % 2, 3)
        before, actions = obs[ids], 0 * ids
        obs[ids], rewards, terminated, truncated, _ = envs.step(actions, ids)
        final = obs[ids]
        if len(ended := ids[terminated | truncated]):
            obs[ended], _ = envs.reset(env_id=ended)
        following = final if verdict == "sound" else obs[ids]
        rows.append((rewards + 0.8 * ~terminated * v[following], before, actions))
    targets, observations, actions = map(np.concatenate, zip(*rows, strict=True))
    batch = {"observations": observations, "actions": actions}
    assert check_returns(envs, targets, v=v, gamma=0.8, **batch).verdict == verdict


def test_filler_is_known_whatever_it_pays():
    envs = gymnasium.make_vec(ENV_ID, 4)
    envs = record(gymnasium.wrappers.vector.TransformReward(envs, lambda reward: reward - 1))
    envs.reset(seed=0)
    ended = [np.logical_or(*envs.step(np.zeros(4, int))[2:4]) for _ in range(9)]
    assert np.array_equal([step.filler for step in envs.history.steps][1:], ended[:-1])
