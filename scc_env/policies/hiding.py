"""Hiding an env's game from its wrappers, to see whether they need more than an observation."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import numpy as np

from scc_env.arrays import Ints

# While this thread hides games, it holds a list, of the mask that envs are to give or of nothing.
_MASKS: ContextVar[list[Ints] | None] = ContextVar("masks", default=None)


class GameHidden(Exception):
    """Something has looked at a game while it was hidden."""


@contextmanager
def game_hidden(wrapper: Any, mask: Ints | None = None) -> Iterator[None]:
    """Within the block, this thread cannot see the games inside a wrapper. Other threads can.

    Looking at one raises `GameHidden`, except that `action_masks()` gives `mask` if there is one.
    """
    inner = wrapper.unwrapped
    with ExitStack() as after:
        after.callback(_MASKS.reset, _MASKS.set([] if mask is None else [mask]))
        for env in [each.unwrapped for each in vars(inner).get("envs", [inner])]:
            if "table" in vars(env) and not isinstance(env, _Hiding):
                after.callback(setattr, env, "__class__", type(env))
                env.__class__ = _hiding(env.__class__)
        yield


class _Hiding:
    """What an env's class gains while its game is hidden."""

    def __getattribute__(self, name: str) -> Any:
        masks = _MASKS.get()
        if masks and name == "action_masks":
            return lambda: np.tile(masks[0], (self.num_envs, 1) if "num_envs" in vars(self) else 1)
        if masks is not None and name.lstrip("_") in ("dealer", "states"):
            raise GameHidden
        return super().__getattribute__(name)


@cache
def _hiding(kind: type) -> type:
    return type(kind.__name__, (kind, _Hiding), {})
