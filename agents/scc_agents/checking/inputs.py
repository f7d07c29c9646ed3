"""Reading what a user hands in: arrays, and functions of a batch of observations."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import ArrayLike, NDArray

from scc_env.arrays import Floats
from scc_env.checks import InputError, PolicyError
from scc_env.policies import answers
from scc_env.policies.asking import with_tensors
from scc_env.policies.pipeline import blaming
from scc_env.policies.showing import View
from scc_env.policies.unwrapping import AnyEnv, view_of
from scc_env.policies.wrappers import over_arrays
from scc_env.words import name_of

Learned = ArrayLike | Callable[[Any], Any]
"""Values as an array with a row for each observation, or as a function of a batch of them."""


def view_with_own_rewards(env: AnyEnv) -> View:
    """An env's view. Raises if a wrapper changes its rewards, which the checks take as known."""
    if (view := view_of(env)).reshaper:
        raise InputError(
            "changes the rewards, so the exact values would not be the learner's",
            subject=f"the wrapper {view.reshaper}",
            advice="train and check without it",
        )
    return view


def numbers_in(name: str, given: Any, finite: bool = True) -> NDArray[Any]:
    try:
        array = np.asarray(answers.without_gradient(given))
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{name} is not an array of numbers: {error}") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must be an array of numbers, not {given!r:.60}")
    if finite and not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinity")
    return array


def call(function: Callable[[Any], Any], observations: Any) -> NDArray[Any]:
    """Call a user's function or torch module on a batch, and get an array of numbers back."""
    with blaming(name_of(function)):
        return answers.numbers_in(with_tensors(function)(observations))


def outputs_of(name: str, critic: Callable[[Any], Any], batch: Any) -> NDArray[Any]:
    """Ask a critic about a batch, as the env gives it or else as tensors."""
    conversions: list[Callable[[Any], Any]] = [lambda part: part]
    if torch := sys.modules.get("torch"):  # A lambda around a network needs tensors.
        conversions += [lambda part: torch.as_tensor(part).float(), torch.as_tensor]
    errors = []
    for convert in conversions:
        try:
            return call(critic, over_arrays(convert, batch))
        except PolicyError as error:
            raise InputError(
                f"{name} must give one array of numbers. If your network gives more, pass "
                f"something like {name}=lambda obs: network(obs)[1]"
            ) from error
        except Exception as error:
            errors.append(error)
    cause = f"{name} raised {type(errors[0]).__name__}: {errors[0]}"
    raise InputError(f"{cause}. It was given the env's observations in one batch") from errors[0]


def shown(view: View, which: Any = slice(None)) -> Any:
    """Some of the table's observations, by their index, as the env gives them."""
    return view.show(view.table.layout.encode(view.table.index.rows[which]))


def learned_values(name: str, given: Learned, view: View, width: int) -> tuple[Floats, Floats]:
    """(live observations, width) and (final observations, width), each in the index's order."""
    live = view.table.index.live
    final: Floats = np.zeros((np.count_nonzero(~live), width))
    if callable(given):
        values = _shaped(name, outputs_of(name, given, shown(view, live)), live.sum(), width)
        with suppress(InputError):  # A right learner need know nothing of final observations.
            final = _shaped(name, outputs_of(name, given, shown(view, ~live)), len(final), width)
        return values, final
    array = numbers_in(name, given, finite=False)
    if isinstance(view.space, Discrete) and array.shape[:1] == (view.space.n,):
        array = array[shown(view) - view.space.start]  # a wrapper may number them its own way
    if array.shape[:1] == (np.count_nonzero(live),):
        return _shaped(name, array, len(array), width), final
    array = _shaped(name, array, len(live), width)
    return array[live], array[~live]


def _shaped(name: str, array: NDArray[Any], count: int, width: int) -> Floats:
    wanted = (count, width) if width > 1 else (count,)
    if array.shape not in (wanted, (count, width)):
        each = "a value for each action in each" if width > 1 else "one value for each"
        raise InputError(f"{name} has shape {array.shape}, and needs {wanted}: {each} observation")
    return array.reshape(count, width).astype(np.float64)
