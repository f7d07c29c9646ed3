"""Features that let a small network see order: "cargo is above 7", not "cargo is 8".

Every feature is a weighted sum of the observation's fields, clipped to [0, 1]. Saved models
depend on them, so their meaning and order are part of format 1 and must never change.
"""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from scc_env.arrays import Floats
from scc_env.observation import FIELDS


@lru_cache(maxsize=32)
def thermometer(sizes: tuple[int, ...]) -> tuple[Floats, Floats]:
    """Weights and offsets such that the features are `clip(observation @ weights + offsets)`."""
    fields = np.eye(len(sizes))
    captured, rolls_left, cargo, point, leaders, before, after = fields[:FIELDS]
    weights: list[Floats] = []
    offsets: list[float] = []

    def above(quantity: Floats, marks: Iterable[float], width: float = 1) -> None:
        """For each mark, a feature that climbs from 0 there to 1 at `width` beyond it."""
        for mark in marks:
            weights.append(quantity / width)
            offsets.append(-mark / width)

    above(captured, range(3))
    above(rolls_left, [1])
    above(cargo, range(2, 12))
    above(point, [0, *range(2, 12)])
    above(cargo - point, [-1, 0])
    above(leaders, [1, 2])
    for players in (before, after):
        above(players, range(3))
        above(players, [3], width=3)
        above(players, [6], width=4)
        above(players, [10], width=9)
    if len(sizes) > FIELDS:
        above(fields[FIELDS], range(3))
        above(fields[FIELDS], [3], width=6)
        for lead, size in zip(fields[FIELDS + 1 :], sizes[FIELDS + 1 :], strict=True):
            level = size // 2
            above(lead, range(level - 24, level + 24, 8), width=8)
            above(lead + cargo, range(level - 24, level + 24, 4), width=4)
            above(lead + cargo, [level - 1, level])
    return np.array(weights, dtype=np.float32).T, np.array(offsets, dtype=np.float32)
