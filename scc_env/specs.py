"""Keeping an env's spec fit to be saved as JSON, which is how datasets recover their env."""

from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode

from scc_env import bots


class PlainSpec:
    """A mixin for envs that stores the arguments in their `spec` as plain data."""

    _spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        kwargs = spec and {name: _plain(value) for name, value in spec.kwargs.items()}
        self._spec = replace(spec, kwargs=kwargs) if spec and kwargs else spec


def _plain(value: Any) -> Any:
    if bots.is_built_in(value):
        return value.name
    if isinstance(value, AutoresetMode):
        return value.value
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and value.size < 100):
        value = value.tolist()  # a number for each seat. A larger array is a policy.
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value
