"""What each wrapper does to the game: nothing, or no more than map its observations."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import cached_property, partial
from inspect import getattr_static
from itertools import product
from typing import Any

import numpy as np
from gymnasium import ObservationWrapper, RewardWrapper
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import VectorObservationWrapper, VectorRewardWrapper

from scc_env.checks import InputError, PolicyError
from scc_env.policies.hiding import GameHidden, game_hidden

Map = Callable[[Any], Any]  # from one batch of observations to another

# By package and class name, so that nothing need be imported. A subclass may do anything, and so
# does not count. Those that scale rewards are here since values are in the env's own.
HARMLESS = {
    "gymnasium": (
        *("OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics", "DictInfoToList"),
        *("RecordVideo", "RenderCollection", "HumanRendering", "NormalizeReward", "Autoreset"),
    ),
    "stable_baselines3": ("Monitor", "VecMonitor", "VecCheckNan", "VecVideoRecorder"),
    "sb3_contrib": ("ActionMasker",),
    "scc_agents": ("Recorder", "VectorRecorder", "VecRecorder"),
    "minari": ("DataCollector",),
}
CHECKED_OBSERVATIONS = 128


def map_of(wrapper: Any) -> Map | None:
    """How a wrapper maps observations, or None if it does not. Raises if it may change the game."""
    package, name = wrapper.__class__.__module__.partition(".")[0], type(wrapper).__name__
    if name in HARMLESS.get(package, ()) or only_maps_rewards(wrapper):
        return None
    if (package, name) == ("stable_baselines3", "VecNormalize"):
        return partial(_normalised, wrapper) if wrapper.norm_obs else None
    if (package, name) == ("gymnasium", "NumpyToTorch"):
        return lambda batch: over_arrays(sys.modules["torch"].as_tensor, batch)
    maps_observations = isinstance(wrapper, ObservationWrapper | VectorObservationWrapper)
    if maps_observations and _steps_as_base(wrapper):
        return Frozen(wrapper)
    raise InputError(
        "may change the game, so exact values would not hold for it",
        subject=f"the wrapper {name}",
        advice="pass the env without it, such as env.unwrapped",
    )


def only_maps_rewards(wrapper: Any) -> bool:
    """Whether a wrapper changes rewards, and can change nothing else."""
    return isinstance(wrapper, RewardWrapper | VectorRewardWrapper) and _steps_as_base(wrapper)


def _steps_as_base(wrapper: Any) -> bool:
    """Whether its `step` and `reset` are Gymnasium's, which do no more than apply its mapping."""
    trusted = "gymnasium.core", "gymnasium.vector.", "gymnasium.wrappers.vector."
    methods = type(wrapper).step, type(wrapper).reset
    return all(method.__module__.startswith(trusted) for method in methods)


def _normalised(wrapper: Any, batch: Any) -> Any:
    return require_finite(wrapper.normalize_obs(batch), wrapper)


def require_finite(batch: Any, wrapper: object) -> Any:
    def check(array: Any) -> None:
        if (array := np.asarray(array)).dtype.kind == "f" and not np.isfinite(array).all():
            raise PolicyError(
                "gives observations of NaN or infinity",
                subject=f"the wrapper {type(wrapper).__name__}",
                advice="look at its statistics",
            )

    over_arrays(check, batch)
    return batch


def passes_masks_on(wrapper: Any, moves: int) -> bool:
    """Whether its action masks, if it has any of its own, are just those of the env inside."""
    if getattr_static(wrapper, "action_masks", None) is None:
        return True
    for others in product((0, 1), repeat=moves - 1):
        mask = np.array([1, *others], np.int8)
        try:
            with game_hidden(wrapper, mask):
                given = np.asarray(wrapper.action_masks(), dtype=bool)
        except Exception:  # it looks at the game itself
            return False
        if given.shape[-1:] != mask.shape or (given != mask).any():
            return False
    return True


class Frozen:
    """An observation wrapper's mapping. It works on a copy, and leaves the wrapper as it is."""

    def __init__(self, wrapper: Any) -> None:
        self._original, self._checked = wrapper, 0

    @cached_property
    def _wrapper(self) -> Any:
        """Its own attributes are copied, and the envs inside it are not."""
        original = inner = self._original
        copy = object.__new__(type(original))
        shared = {id(original): copy}
        while inner is not inner.unwrapped:
            inner = inner.env
            shared[id(inner)] = inner
        for name, value in dict(vars(original)).items():
            with suppress(TypeError):  # such as an open file
                value = deepcopy(value, shared)
            vars(copy)[name] = value
        if hasattr(copy, "update_running_mean"):
            copy.update_running_mean = False
        return copy

    def __call__(self, batch: Any) -> Any:
        return stack(self.each(unstack(batch)))

    def each(self, observations: Sequence[Any]) -> list[Any]:
        """What the wrapper makes of each of these observations."""
        try:
            with game_hidden(self._original):
                self._require_steady(observations)
                return self._mapped(observations)
        except GameHidden as error:
            raise self._refusal("looks at the game itself") from error

    def _mapped(self, observations: Sequence[Any]) -> list[Any]:
        # Copies go both ways, since a wrapper may write in place, or use one buffer for all.
        wrapper = self._wrapper
        if isinstance(wrapper, ObservationWrapper):
            return [_copy(wrapper.observation(_copy(each))) for each in observations]
        size = wrapper.num_envs  # it may take batches of no other size
        padded = [*observations, *[observations[0]] * (-len(observations) % size)]
        batches = (stack(padded[i : i + size]) for i in range(0, len(padded), size))
        mapped = [each for batch in batches for each in unstack(_copy(wrapper.observations(batch)))]
        return mapped[: len(observations)]

    def _require_steady(self, observations: Sequence[Any]) -> None:
        if self._checked < CHECKED_OBSERVATIONS:
            some = observations[:: -(-len(observations) // CHECKED_OBSERVATIONS)]
            forward = require_finite(stack(self._mapped(some)), self._wrapper)
            if not alike(forward, stack(self._mapped(some[::-1])[::-1])):
                raise self._refusal("is random or has memory")
            self._checked += len(some)

    def _refusal(self, fault: str) -> PolicyError:
        return PolicyError(
            f"{fault}, so evaluation cannot see through it",
            subject=f"the wrapper {type(self._wrapper).__name__}",
            advice="it must compute each observation from the one that it is given",
        )


def _copy(observation: Any) -> Any:
    return observation.copy() if isinstance(observation, np.ndarray) else deepcopy(observation)


def alike(one: Any, other: Any) -> bool:
    """Whether two batches are equal but for rounding."""

    def comparable(part: Any) -> Any:
        array = np.asarray(part)
        return array if array.dtype.kind in "biuf" else tuple(array.tolist())

    return data_equivalence(over_arrays(comparable, one), over_arrays(comparable, other))


def over_arrays(function: Map, batch: Any) -> Any:
    """Apply a function to a batch, or to each array in a batch of dicts or tuples."""
    if isinstance(batch, dict):
        return {key: over_arrays(function, part) for key, part in batch.items()}
    if isinstance(batch, tuple):
        return tuple(over_arrays(function, part) for part in batch)
    return function(batch)


def stack(observations: Sequence[Any]) -> Any:
    """Observations as one batch, as vector envs give it."""
    first = observations[0]
    if isinstance(first, dict):
        return {key: stack([each[key] for each in observations]) for key in first}
    if isinstance(first, tuple):
        return tuple(map(stack, zip(*observations, strict=True)))
    try:
        return np.array(observations)
    except ValueError:  # They differ in length, as lists of tokens do.
        return np.fromiter(observations, dtype=object)


def unstack(batch: Any) -> list[Any]:
    """The observations in a batch. One that is a number or a string is a plain Python one."""
    if isinstance(batch, dict):
        return [dict(zip(batch, each, strict=True)) for each in unstack(tuple(batch.values()))]
    if isinstance(batch, tuple) and not isinstance(batch[0], str):
        return list(zip(*map(unstack, batch), strict=True))
    return batch.tolist() if isinstance(batch, np.ndarray) and batch.ndim == 1 else list(batch)
