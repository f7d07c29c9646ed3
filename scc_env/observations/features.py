"""Features that let a small network see order: "cargo is above 7", not "cargo is 8".

Every feature is a weighted sum of the observation's fields, clipped to [0, 1]. Saved models
depend on them, so their meaning and order are part of format 1 and must never change.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from math import ceil
from typing import NamedTuple

import numpy as np

from scc_env.arrays import Floats
from scc_env.game.rules import BEST_SCORE
from scc_env.observations.layout import FIELDS, Layout

Fields = Mapping[str, Floats]  # each as the weights that pick it out of an observation


class Above(NamedTuple):
    """For each mark, a feature that climbs from 0 there to 1 at `width` beyond it."""

    quantity: Floats
    marks: Sequence[float]
    width: float = 1


@lru_cache(maxsize=32)
def thermometer(layout: Layout) -> tuple[Floats, Floats]:
    """Weights and offsets such that the features are `clip(observation @ weights + offsets)`."""
    sizes, names = layout.sizes, list(layout.kind._fields)
    names += names[-1:] * (len(sizes) - len(names) - layout.has_high)  # the last may be a tuple
    names += ["high"] * layout.has_high
    columns = list(zip(names, np.eye(len(sizes)), sizes, strict=True))
    fields = {name: field for name, field, _ in columns}
    scales = list(_round(fields, sizes[1]))
    for name, field, size in columns[FIELDS:]:
        scales += _ADDED.get(name, _plain)(field, size, fields)
    weights = [quantity / width for quantity, marks, width in scales for _ in marks]
    offsets = [-mark / width for _, marks, width in scales for mark in marks]
    return np.array(weights, dtype=np.float32).T, np.array(offsets, dtype=np.float32)


def _round(fields: Fields, rolls: int) -> Iterator[Above]:
    """The features of the fields that every table has."""
    yield Above(fields["captured"], range(3))
    yield Above(fields["rolls_left"], range(1, rolls - 1))
    yield Above(fields["cargo"], range(2, 12))
    yield Above(fields["point"], [0, *range(2, 12)])
    yield Above(fields["cargo"] - fields["point"], [-1, 0])
    yield Above(fields["leaders"], [1, 2])
    for players in (fields["before"], fields["after"]):
        yield Above(players, range(3))
        yield Above(players, [3], width=3)
        yield Above(players, [6], width=4)
        yield Above(players, [10], width=9)


def _plain(field: Floats, size: int, fields: Fields) -> Iterator[Above]:
    """The default features of a field, which cut its range into up to twelve equal stretches."""
    width = ceil(size / 12)
    yield Above(field, range(0, size - 1, width), width)


def _high(high: Floats, size: int, fields: Fields) -> Iterator[Above]:
    yield Above(high, range(1, 6))
    yield Above(fields["cargo"] - high, range(1, 6))  # the lower die
    yield Above(fields["point"] - high, range(7))  # what it would have to show


def _rounds_left(left: Floats, size: int, fields: Fields) -> Iterator[Above]:
    yield Above(left, range(3))
    yield Above(left, [3], width=6)


def _lead(lead: Floats, level: int, cargo: Floats) -> Iterator[Above]:
    yield Above(lead, range(level - 24, level + 24, 8), width=8)
    yield Above(lead + cargo, range(level - 24, level + 24, 4), width=4)
    yield Above(lead + cargo, [level - 1, level])


def _leads(lead: Floats, size: int, fields: Fields) -> Iterator[Above]:
    return _lead(lead, size // 2, fields["cargo"])


def _nearing(total: Floats, size: int) -> Iterator[Above]:
    """Features of a total's distance to a race's target, which are finest near the target."""
    target = size - BEST_SCORE
    yield Above(total, [0], width=target)
    yield Above(total, range(target - 37, target - 13, 8), width=8)
    yield Above(total, range(target - 13, target - 1, 2), width=2)
    yield Above(total, [target - 1])


def _total(total: Floats, size: int, fields: Fields) -> Iterator[Above]:
    yield from _nearing(total, size)
    yield from _nearing(total + fields["cargo"], size)


def _totals(theirs: Floats, size: int, fields: Fields) -> Iterator[Above]:
    yield from _nearing(theirs, size)
    yield from _lead(fields["total"] - theirs, 0, fields["cargo"])


def _pots_left(left: Floats, size: int, fields: Fields) -> Iterator[Above]:
    """Features of the pots to come: their value grows in a line, and only the last few differ."""
    yield Above(left, range(2))
    yield Above(left, [0], width=size)


_ADDED: dict[str, Callable[[Floats, int, Fields], Iterator[Above]]] = {
    "high": _high,
    "rounds_left": _rounds_left,
    "leads": _leads,
    "total": _total,
    "totals": _totals,
    "pots_left": _pots_left,
}
