"""The vector env in the form that Stable-Baselines3 takes."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from scc_env.arrays import Ints
from scc_env.checks import whole_number
from scc_env.unwrap import table_of
from scc_training.learners.arena import Arena


class SB3VecEnv(VecEnv):
    def __init__(self, arena: Arena) -> None:
        self.arena = arena
        self.envs = arena.envs
        first = self.envs[0]
        super().__init__(arena.size, first.single_observation_space, first.single_action_space)

    def reset(self) -> Ints:
        observations = self.arena.reset(self._seeds[0], self._options[0])
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Ints) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, over, finals = self.arena.step(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for index, final in zip(over.nonzero()[0].tolist(), finals, strict=True):
            infos[index]["terminal_observation"] = final
        return observations, rewards.astype(np.float32), over, infos

    def close(self) -> None:
        for env in self.envs:
            env.close()

    def get_images(self) -> Sequence[Any]:
        return [frame for env in self.envs for frame in env.render() or ()]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name in ("observation_space", "action_space"):
            attr_name = f"single_{attr_name}"
        values = [[getattr(env, attr_name)] * env.num_envs for env in self.envs]
        return self._chosen(values, indices)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(
            f"cannot set {attr_name!r}: the games share one table, fixed when made"
        )

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name not in ("action_masks", "render"):
            raise AttributeError(f"the games offer action_masks and render, not {method_name!r}")
        results = [getattr(env, method_name)(*args, **kwargs) for env in self.envs]
        return self._chosen(results, indices)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _chosen(self, by_env: list[Any], indices: VecEnvIndices) -> list[Any]:
        values = [value for each in by_env for value in each]
        return [values[index] for index in self._get_indices(indices)]


def make_sb3_vec_env(
    env_id: str, n_envs: int = 1, seed: int | None = None, **kwargs: Any
) -> VecEnv:
    """`n_envs` games for Stable-Baselines3. `kwargs` are the environment's own arguments."""
    render_mode = kwargs.pop("render_mode", None)
    env = SB3VecEnv(Arena([table_of(gymnasium.make(env_id, **kwargs))], n_envs, render_mode))
    if seed is not None:
        env.seed(whole_number("seed", seed, 0))
    return env
