from functools import cache
from typing import NamedTuple

import gymnasium
import numpy as np
import pytest

CHECKUP = "ShipCaptainCrewCheckup-v0"


class Steps(NamedTuple):
    """Each is (time, envs, ...)."""

    observations: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    following: np.ndarray  # the true next observation
    terminated: np.ndarray
    truncated: np.ndarray
    returned: np.ndarray  # what step() gave, which may be the next episode's first


@cache
def _play(env_id=CHECKUP, mode="SameStep", length=200, **settings):
    """Steps of random play."""
    envs = gymnasium.make_vec(env_id, 256, autoreset_mode=mode, **settings)
    generator, (before, _), rows = np.random.default_rng(0), envs.reset(seed=0), []
    for _ in range(length):
        actions = generator.integers(envs.single_action_space.n, size=256)
        after, rewards, terminated, truncated, info = envs.step(actions)
        following, over = after.copy(), terminated | truncated
        if "final_obs" in info:
            following[over] = np.stack(info["final_obs"][over])
        rows.append((before, actions, rewards, following, terminated, truncated, after))
        before = after
    return Steps(*map(np.stack, zip(*rows, strict=True)))


@pytest.fixture(scope="session")
def play():
    return _play


@pytest.fixture(scope="session")
def env():
    return gymnasium.make(CHECKUP, observation="index")
