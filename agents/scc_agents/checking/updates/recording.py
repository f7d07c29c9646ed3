"""`record`: wrappers that note what an env does, and change nothing."""

from typing import Any

import numpy as np
from gymnasium import Env, Wrapper
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper

from scc_agents.checking.updates.history import History, copied
from scc_env.checks import InputError, whole_number
from scc_env.policies.wrappers import over_arrays, unstack


def record(env: Any, keep: int | None = None) -> Any:
    """Wrap any Gymnasium env, vector env or Stable-Baselines3 `VecEnv` for `check_returns`.

    Wrap it last, so that what is noted is what the learner gets, and before its first reset.
    `keep` is how many calls of step() to remember: by default 50,000, or what fits in 256 MB.
    """
    keep = None if keep is None else whole_number("keep", keep, 1)
    if isinstance(env, Env):
        return Recorder(env, keep)
    if isinstance(env, VectorEnv):
        return VectorRecorder(env, keep)
    if any(kind.__module__.startswith("stable_baselines3.") for kind in type(env).__mro__) and (
        hasattr(env, "step_wait")
    ):
        from scc_agents.checking.updates.sb3_recording import VecRecorder

        return VecRecorder(env, keep)
    raise InputError(
        f"record takes a Gymnasium env or vector env, or an SB3 VecEnv, not {env!r:.80}"
    )


def history_of(env: Any) -> tuple[History, list[str]]:
    """What was recorded, and the names of the wrappers that lie outside the recorder."""
    outside = []
    while not isinstance(history := getattr(env, "__dict__", {}).get("history"), History):
        outside.append(type(env).__name__)
        env = getattr(env, "venv", getattr(env, "env", None))
        if env is None:
            raise InputError(
                f"this {outside[0]} has recorded nothing: make it with `envs = record(envs)`, "
                "before its first reset"
            )
    return history, outside


class Recorder(Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    def __init__(self, env: Env[Any, Any], keep: int | None = None) -> None:
        RecordConstructorArgs.__init__(self, keep=keep)
        Wrapper.__init__(self, env)
        self.history = History(1, keep)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        observation, info = self.env.reset(seed=seed, options=options)
        self.history.note_reset(_batch_of(observation))
        return observation, info

    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, _ = outcome = self.env.step(action)
        flags = terminated, truncated
        self.history.note_step(_batch_of(action), _batch_of(observation), reward, flags, {})
        return outcome


class VectorRecorder(VectorWrapper):
    def __init__(self, env: Any, keep: int | None = None) -> None:
        super().__init__(env)
        self.history = History(env.num_envs, keep)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        which = (options or {}).get("reset_mask", True)  # first, since Gymnasium's envs pop it
        observations, info = self.env.reset(seed=seed, options=options)
        self.history.note_reset(observations, which)
        return observations, info

    def step(self, actions: Any) -> Any:
        observations, rewards, terminated, truncated, info = outcome = self.env.step(actions)
        flags = terminated, truncated
        self.history.note_step(actions, observations, rewards, flags, _finals(info))
        return outcome

    def __getattr__(self, name: str) -> Any:
        """Gymnasium's vector wrappers pass nothing on, and a loop may use `envs.action_masks`."""
        if name.startswith("_") or name == "env":
            raise AttributeError(name)
        return getattr(self.env, name)


def _batch_of(one: Any) -> Any:
    return over_arrays(lambda array: array[None], copied(one))


def _finals(info: Any) -> dict[int, Any]:
    """Under SAME_STEP, the final observations of the episodes that have just ended."""
    if isinstance(info, list):  # as DictInfoToList gives it
        return {env: each["final_obs"] for env, each in enumerate(info) if "final_obs" in each}
    if "final_obs" not in info:
        return {}
    finals = unstack(info["final_obs"])
    return {int(env): finals[env] for env in np.flatnonzero(info["_final_obs"])}
