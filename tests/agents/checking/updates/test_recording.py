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
