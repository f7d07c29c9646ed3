"""`record`: wrappers that note what an env does, and change nothing."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import Env, Wrapper
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from gymnasium.wrappers import Autoreset

from scc_agents.checking.updates.history import History, copied
from scc_env.checks import InputError, whole_number
from scc_env.policies.wrappers import over_arrays, stack, unstack


def record(env: Any, keep: int | None = None) -> Any:
    """Wrap a Gymnasium env, or a vector env of Gymnasium, Stable-Baselines3 or Tianshou.

    Wrap it last, so that `check_returns` sees what the learner gets, and before its first reset.
    `keep` is how many calls of step() to remember: by default 50,000, or what fits in 256 MB.
    """
    keep = None if keep is None else whole_number("keep", keep, 1)
    if isinstance(env, Env):
        return Recorder(env, keep)
    if isinstance(env, VectorEnv):
        return VectorRecorder(env, keep)
    if hasattr(env, "get_env_attr"):
        return TianshouRecorder(env, keep)
    if hasattr(env, "step_wait") and hasattr(env, "env_method"):
        from scc_agents.checking.updates.sb3_recording import VecRecorder

        return VecRecorder(env, keep)
    raise InputError(
        f"record takes a Gymnasium env, or its, SB3's or Tianshou's vector env, not {env!r:.80}"
    )


def _layers(env: Any) -> Iterator[Any]:
    """Yield an env and each env inside it."""
    while env is not None:
        yield env
        own = getattr(env, "__dict__", {})
        env = own.get("venv", own.get("env"))


def history_of(env: Any) -> History:
    """Return what the recorder in or around this env has noted."""
    for layer in _layers(env):
        if isinstance(history := getattr(layer, "__dict__", {}).get("history"), History):
            return history
    raise InputError(
        f"this {type(env).__name__} has recorded nothing: make it with `envs = record(envs)`, "
        "before its first reset"
    )


class Recorder(Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    def __init__(self, env: Env[Any, Any], keep: int | None = None) -> None:
        RecordConstructorArgs.__init__(self, keep=keep)
        Wrapper.__init__(self, env)
        self.history = History(1, keep, any(isinstance(each, Autoreset) for each in _layers(env)))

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
        mode = getattr(env.unwrapped, "autoreset_mode", env.metadata.get("autoreset_mode"))
        next_step = AutoresetMode(mode or "NextStep") == AutoresetMode.NEXT_STEP
        self.history = History(env.num_envs, keep, next_step)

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


class TianshouRecorder:
    """Tianshou's collector resets and steps any subset of its envs, by their ids."""

    def __init__(self, venv: Any, keep: int | None = None) -> None:
        if venv.is_async:
            raise InputError("record cannot follow an asynchronous vector env: leave out wait_num")
        self.venv, self.history = venv, History(len(venv), keep)

    def __len__(self) -> int:
        return len(self.venv)

    def __getattr__(self, name: str) -> Any:
        if name == "venv":  # It is being unpickled.
            raise AttributeError(name)
        return getattr(self.venv, name)

    def reset(self, env_id: Any = None, **options: Any) -> Any:
        env_id = options.pop("id", env_id)  # Tianshou 0.5 has this name for it.
        observations, _ = outcome = self.venv.reset(env_id, **options)
        which = self._spread(env_id, [True] * len(observations))
        self.history.note_reset(self._spread(env_id, observations, self.history.current), which)
        return outcome

    def step(self, action: Any, id: Any = None) -> Any:
        observations, *rest, _ = outcome = self.venv.step(action, id)
        actions, stepped, rewards, *flags = (
            self._spread(id, x) for x in (action, [True] * len(action), *rest)
        )
        observations = self._spread(id, observations, self.history.current)
        self.history.note_step(actions, observations, rewards, flags, {}, idle=~stepped)
        return outcome

    def _spread(self, ids: Any, rows: Any, others: Any = None) -> Any:
        """Return a batch for all envs: these rows at `ids`, and `others` or zeros elsewhere."""
        rows = [copied(row) for row in rows]
        if others is None:
            every = [over_arrays(np.zeros_like, rows[0])] * len(self)
        else:
            every = unstack(others)
        for env, row in zip(range(len(self)) if ids is None else np.ravel(ids), rows, strict=True):
            every[env] = row
        return stack(every)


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
