"""What each wrapper does to the game: nothing, or no more than map its observations."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium import ObservationWrapper
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import VectorObservationWrapper

from scc_env.checks import InputError, PolicyError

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
    "minari": ("DataCollector",),
}
CHECKED_OBSERVATIONS = 128
NO_GAME = {"_dealer": None, "_states": None}  # our envs, as they are before their first reset


def map_of(wrapper: Any) -> Map | None:
    """How a wrapper maps observations, or None if it does not. Raises if it may do more."""
    package, name = _package(wrapper.__class__), type(wrapper).__name__
    if name in HARMLESS.get(package, ()):
        return None
    if (package, name) == ("stable_baselines3", "VecNormalize"):
        return wrapper.normalize_obs if wrapper.norm_obs else None
    if (package, name) == ("gymnasium", "NumpyToTorch"):
        return lambda batch: over_arrays(sys.modules["torch"].as_tensor, batch)
    if isinstance(wrapper, ObservationWrapper | VectorObservationWrapper):
        # Gymnasium's own vector wrappers add only checks, and the mapping of final observations.
        trusted = "gymnasium.core", "gymnasium.vector.", "gymnasium.wrappers.vector."
        methods = type(wrapper).step, type(wrapper).reset
        if all(method.__module__.startswith(trusted) for method in methods):
            return Frozen(wrapper)
    raise InputError(
        f"the wrapper {name} may change the game, so exact values would not hold "
        "for it: pass the env without it, such as env.unwrapped"
    )


def _package(kind: type) -> str:
    return kind.__module__.partition(".")[0]


class Frozen:
    """An observation wrapper's mapping. It works on a copy of whatever the wrapper remembers."""

    def __init__(self, wrapper: Any) -> None:
        self._wrapper, self._checked = wrapper, 0
        self._memory: dict[str, Any] = {}

    def __call__(self, batch: Any) -> Any:
        wrapper, observations = self._wrapper, unstack(batch)
        self._memory = self._memory or _copied_attributes(wrapper)
        base = wrapper.unwrapped
        try:
            with _having(wrapper, self._memory), _having(base, vars(base) | NO_GAME):
                if hasattr(wrapper, "update_running_mean"):
                    wrapper.update_running_mean = False
                self._require_steady(observations)
                return stack(self._mapped(observations))
        except ResetNeeded as error:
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
            if not alike(stack(self._mapped(some)), stack(self._mapped(some[::-1])[::-1])):
                raise self._refusal("is random or has memory")
            self._checked += len(some)

    def _refusal(self, fault: str) -> PolicyError:
        return PolicyError(
            f"the wrapper {type(self._wrapper).__name__} {fault}, so grading cannot see through "
            "it: it must compute each observation from the one that it is given"
        )


def _copied_attributes(wrapper: Any) -> dict[str, Any]:
    attributes, inner = dict(vars(wrapper)), wrapper
    shared = {id(wrapper): wrapper}
    while inner is not inner.unwrapped:
        inner = inner.env
        shared[id(inner)] = inner
    for name, value in attributes.items():
        with suppress(TypeError):  # such as an open file
            attributes[name] = deepcopy(value, shared)
    return attributes


@contextmanager
def _having(target: object, attributes: dict[str, Any]) -> Iterator[None]:
    """Swap an object's attributes for a while. A copy of it would not fool its own closures."""
    own, target.__dict__ = target.__dict__, attributes
    try:
        yield
    finally:
        target.__dict__ = own


def _copy(observation: Any) -> Any:
    return observation.copy() if isinstance(observation, np.ndarray) else deepcopy(observation)


def alike(one: Any, other: Any) -> bool:
    """Whether two batches are equal but for rounding."""
    return data_equivalence(over_arrays(np.asarray, one), over_arrays(np.asarray, other))


def over_arrays(function: Map, batch: Any) -> Any:
    """Apply a function to a batch, or to each array in a batch of dicts or tuples."""
    if isinstance(batch, dict):
        return {key: over_arrays(function, part) for key, part in batch.items()}
    if isinstance(batch, tuple):
        return tuple(over_arrays(function, part) for part in batch)
    return function(batch)


def stack(observations: Sequence[Any]) -> Any:
    """Observations as one batch, in the form that vector envs give."""
    first = observations[0]
    if isinstance(first, dict):
        return {key: stack([each[key] for each in observations]) for key in first}
    if isinstance(first, tuple):
        return tuple(map(stack, zip(*observations, strict=True)))
    return np.array(observations)


def unstack(batch: Any) -> list[Any]:
    """The reverse of `stack`."""
    if isinstance(batch, dict):
        return [dict(zip(batch, each, strict=True)) for each in unstack(tuple(batch.values()))]
    if isinstance(batch, tuple):
        return list(zip(*map(unstack, batch), strict=True))
    return list(batch)
