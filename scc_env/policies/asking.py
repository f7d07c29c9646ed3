"""Step 3, asking: calling a user's function or torch module, and leaving it as it was."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import numpy as np

from scc_env.policies.wrappers import over_arrays


def is_module(function: object) -> bool:
    """Whether this is a torch module. If torch has not been imported, nothing is."""
    return "torch" in sys.modules and isinstance(function, sys.modules["torch"].nn.Module)


def with_tensors(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Make a torch module, or a method of one, take arrays. Other functions stay as they are."""
    owner = getattr(function, "__self__", function)
    return partial(_call_module, function, owner) if is_module(owner) else function


def _call_module(function: Callable[[Any], Any], module: Any, observations: Any) -> Any:
    """Call it in evaluation mode, on tensors if it takes them.

    An embedding needs whole numbers, a linear layer needs floats, and some modules convert arrays
    themselves. The module's `train` and `eval` are not called, since users redefine them.
    """
    torch = sys.modules["torch"]
    weights = (each for each in torch.nn.Module.parameters(module) if each.is_floating_point())
    like = next(weights, torch.zeros(0))

    def tensor(floats: bool, array: Any) -> Any:
        given = torch.as_tensor(array, device=like.device)
        return given.to(like.dtype) if floats or given.is_floating_point() else given

    with modes_kept([module]) as parts, torch.no_grad():
        for part in parts:
            part.training = False
        if hasattr(observations, "_fields") or not _is_numeric(observations):
            return function(observations)
        with suppress(Exception):
            return function(over_arrays(partial(tensor, False), observations))
        try:
            return function(over_arrays(partial(tensor, True), observations))
        except Exception:
            with suppress(Exception):
                return function(observations)
            raise


def _is_numeric(observations: Any) -> bool:
    if isinstance(observations, np.ndarray):
        return observations.dtype.kind in "biuf"
    is_tensor = hasattr(observations, "detach")
    return is_tensor or isinstance(observations, int | float | np.generic | dict | tuple)


@contextmanager
def modes_kept(things: list[Any]) -> Iterator[list[Any]]:
    """Give the parts of any torch modules among these, and restore their `training` flags after."""
    parts = [
        part
        for module in filter(is_module, things)
        for part in sys.modules["torch"].nn.Module.modules(module)
        if hasattr(part, "training")  # A frozen module has no mode.
    ]
    modes = [part.training for part in parts]
    try:
        yield parts
    finally:
        for part, mode in zip(parts, modes, strict=True):
            part.training = mode


def without_state(answer: Any) -> tuple[Any, Any]:
    """Split what a `predict` in the manner of Stable-Baselines3 returns into actions and state."""
    is_pair = isinstance(answer, tuple) or (isinstance(answer, list) and answer[-1:] == [None])
    actions, state, *_ = (*answer, None) if is_pair else (answer, None)
    return actions, state
