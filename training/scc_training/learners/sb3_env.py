"""The vector env in the form that Stable-Baselines3 takes."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from scc_env.arrays import Ints
from scc_env.checks import whole_number
from scc_env.policies.unwrapping import table_of
from scc_env.vector import derive_seeds, vector_env

Info = dict[str, Any]


class SB3VecEnv(VecEnv):
    """Adapts the vector env `games`. `single` makes one such env, for reset options."""

    def __init__(self, games: Any, single: Callable[[], gymnasium.Env[Any, Any]]) -> None:
        self.envs = [games]  # where `table_of` and `RegretCallback` find the table
        self._games = games
        self._single = single
        self._seeder = np.random.default_rng()
        self._started = time.monotonic()
        self._returns = np.zeros(games.num_envs)
        self._lengths = np.zeros(games.num_envs, dtype=np.int64)
        super().__init__(games.num_envs, games.single_observation_space, games.single_action_space)

    def reset(self) -> Any:
        if (seed := self._seeds[0]) is not None:
            self._seeder = np.random.default_rng(seed)
        self._games = self.envs[0]
        observations, info = self._games.reset(seed=seed)
        self._masks: Ints = info["action_mask"]
        if any(self._options):
            observations = self._reset_one_by_one()
        self.reset_infos = [{"action_mask": mask} for mask in self._masks.copy()]
        self._returns[:], self._lengths[:] = 0, 0
        self._reset_seeds()
        self._reset_options()
        return observations

    def _reset_one_by_one(self) -> Any:
        """Switch to single envs until the next reset, since only their dice can be scripted."""
        games = SyncVectorEnv(
            [self._single] * self.num_envs, autoreset_mode=AutoresetMode.SAME_STEP
        )
        seeds = derive_seeds(int(self._seeder.integers(2**63)), self.num_envs)
        starts = [
            env.reset(seed=seed, options=options)
            for env, seed, options in zip(games.envs, seeds, self._options, strict=True)
        ]
        self._games, self._masks = games, np.stack([info["action_mask"] for _, info in starts])
        return np.stack([observation for observation, _ in starts])

    def step_async(self, actions: Ints) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self._games.step(self._actions)
        self._masks = info["action_mask"]
        self._returns += rewards
        self._lengths += 1
        infos: list[Info] = [{"action_mask": mask} for mask in self._masks.copy()]
        over = terminated | truncated
        if len(ended := over.nonzero()[0]):
            seconds = round(time.monotonic() - self._started, 6)
            columns = ended, self._returns[ended], self._lengths[ended], ~terminated[ended]
            rows = zip(info["final_obs"][ended], *(each.tolist() for each in columns), strict=True)
            for final, game, total, length, cut_short in rows:
                infos[game]["terminal_observation"] = final
                infos[game]["TimeLimit.truncated"] = cut_short
                infos[game]["episode"] = {"r": total, "l": length, "t": seconds}
            self._returns[ended], self._lengths[ended] = 0, 0
        return observations, rewards.astype(np.float32), over, infos

    def close(self) -> None:
        for games in {self._games, *self.envs}:
            games.close()

    def get_images(self) -> Sequence[Any]:
        return list(self._games.render() or ())

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name in ("observation_space", "action_space"):
            attr_name = f"single_{attr_name}"
        value = getattr(self.envs[0], attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(
            f"cannot set {attr_name!r}: the games share one table, fixed when made"
        )

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name not in ("action_masks", "render"):
            raise AttributeError(f"the games offer action_masks and render, not {method_name!r}")
        values = self.get_images() if method_name == "render" else list(self._masks.copy())
        return [values[index] for index in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


def make_sb3_vec_env(
    env_id: str, n_envs: int = 1, seed: int | None = None, **kwargs: Any
) -> VecEnv:
    """Make `n_envs` games for Stable-Baselines3. `kwargs` are the environment's own arguments.

    Each info has `action_mask`, for the observation that comes with it. Where a game has ended, it
    also has `episode`, as under `Monitor`, `terminal_observation` and `TimeLimit.truncated`.
    `set_options` gives each game its own reset options, at the speed of single envs.
    """
    count = whole_number("n_envs", n_envs, 1)
    make = partial(gymnasium.make, env_id, **kwargs)
    single = make()
    spec: Any = single.unwrapped.spec
    games = vector_env(
        table_of(single.unwrapped),
        count,
        AutoresetMode.SAME_STEP,
        single.render_mode,
        spec.kwargs.get("observation", "fields"),
        kwargs.get("max_episode_steps"),
    )
    env = SB3VecEnv(games, make)
    if seed is not None:
        env.seed(whole_number("seed", seed, 0))
    return env
