"""Comparing computed values, so that rounding never decides what is chosen, ranked or printed.

Values that differ by no more than `TOLERANCE` are tied, and a tie goes to the one that is listed
first. Callers therefore list their candidates in order of preference.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from scc_env.arrays import Floats, Ints

TOLERANCE = 1e-12  # Processors round the solver's values differently by about 1e-15.

T = TypeVar("T")


def exceeds(value: float | Floats, other: float | Floats) -> Any:
    """Return whether `value` is greater than `other` and not tied with it, elementwise."""
    return value - other > TOLERANCE


def first_best(values: ArrayLike) -> Any:
    """Return the index, along the last axis, of the first value that ties with the greatest."""
    array = np.asarray(values, dtype=float)
    return exceeds(array.max(axis=-1, keepdims=True), array).argmin(axis=-1)


def places(values: ArrayLike) -> Ints:
    """Return each value's place, counted from 0 for the greatest. Tied values share a place.

    A place is shared by the greatest value that has none yet and all that tie with that value, so
    a long run of small steps does not become one tie.
    """
    negated = -np.asarray(values, dtype=float)
    order = negated.argsort()
    ends = negated[order].searchsorted(negated[order] + TOLERANCE, side="right")
    sorted_places, end = np.arange(len(order)), 0
    for start in np.flatnonzero(ends > sorted_places + 1).tolist():
        if start >= end:
            end = ends[start]
            sorted_places[start:end] = start
    found = np.empty_like(sorted_places)
    found[order] = sorted_places
    return found


def best_first(values: ArrayLike) -> Ints:
    """Return the indices of the values from greatest to least. Tied values keep their order."""
    return places(values).argsort(kind="stable")


def sorted_best_first(items: Iterable[T], value: Callable[[T], float]) -> list[T]:
    """Return the items from greatest value to least. Tied items keep their order."""
    listed = list(items)
    return [listed[index] for index in best_first([value(item) for item in listed])]


def rounded(values: Floats, decimals: int = 0) -> Floats:
    """Round to so many decimals. A value that ties with a half is rounded up."""
    return np.asarray(np.round(values + TOLERANCE, decimals))
