"""`record` for Stable-Baselines3's vector envs. It is apart since that library is optional."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper

from scc_agents.checking.updates.history import History


class VecRecorder(VecEnvWrapper):
    def __init__(self, venv: VecEnv, keep: int | None = None) -> None:
        super().__init__(venv)
        self.history = History(venv.num_envs, keep)
        self._actions: Any = None

    def reset(self) -> Any:
        observations = self.venv.reset()
        self.history.note_reset(observations)
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions
        self.venv.step_async(actions)

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = outcome = self.venv.step_wait()
        truncated = np.array([info.get("TimeLimit.truncated", False) for info in infos]) & dones
        finals = {int(env): infos[env]["terminal_observation"] for env in np.flatnonzero(dones)}
        flags = dones & ~truncated, truncated
        self.history.note_step(self._actions, observations, rewards, flags, finals)
        return outcome
