"""Walker's alias method: a draw from any row of a sparse matrix in constant time."""

import numpy as np
from scipy.sparse import csr_array

from scc_env.arrays import Floats, Ints


class AliasTable:
    """Each row is cut into equal slots, a power of two of them, that hold two columns each.

    One 32-bit draw picks both: its lowest bits the slot, and its size the column in the slot. So
    the chance of each slot and column is off by less than 1e-9.
    """

    def __init__(self, matrix: csr_array, rows: Ints | None = None) -> None:
        """With `rows`, row i of the table is row `rows[i]` of the matrix, at no cost in memory."""
        counts = np.diff(matrix.indptr)
        widths = 1 << np.ceil(np.log2(counts)).astype(np.int64)
        offsets = 2 * (np.cumsum(widths) - widths)
        self._cuts = np.zeros(2 * widths.sum(), dtype=np.int32)
        self._columns = np.zeros(2 * widths.sum(), dtype=np.int64)
        for width in np.unique(widths):
            group = np.flatnonzero(widths == width)[:, None]
            slots = np.arange(width)
            entries = matrix.indptr[group] + np.minimum(slots, counts[group] - 1)
            own, partners = _pair_up(matrix.data[entries] * (slots < counts[group]))
            cells = offsets[group] + 2 * slots
            self._cuts[cells] = (np.clip(own, 0, 1 - 2**-32) - 0.5) * 2**32
            self._columns[cells] = np.take_along_axis(matrix.indices[entries], partners, axis=1)
            self._columns[cells + 1] = matrix.indices[entries]
        chosen = slice(None) if rows is None else rows
        self._offsets = offsets[chosen]
        self._slot_bits = (2 * (widths - 1)).astype(np.int32)[chosen]

    def draw(self, rows: Ints, generator: np.random.Generator) -> Ints:
        bits = _random_bits(generator, len(rows))
        cells: Ints = self._offsets[rows]
        cells += self._slot_bits[rows] & bits
        cells += bits < self._cuts[cells]
        return self._columns[cells]


def _random_bits(generator: np.random.Generator, count: int) -> Ints:
    """Uniform 32-bit integers, at a fraction of the cost of `Generator.integers`."""
    source = generator.bit_generator
    if isinstance(source, np.random.MT19937):  # the one whose raw output has only 32 bits
        return source.random_raw(count).astype(np.int32)
    return source.random_raw((count + 1) // 2).view(np.int32)[:count]


def _pair_up(chances: Floats) -> tuple[Floats, Ints]:
    """For each slot, the share that stays its own and the slot that fills the rest."""
    count, width = chances.shape
    rows = np.arange(count)
    own = chances * width / chances.sum(axis=1, keepdims=True)
    partners = np.tile(np.arange(width), (count, 1))
    settled = np.zeros(own.shape, dtype=bool)
    for _ in range(width - 1):
        poorest = np.where(settled, np.inf, own).argmin(axis=1)
        settled[rows, poorest] = True
        richest = np.where(settled, -np.inf, own).argmax(axis=1)
        partners[rows, poorest] = richest
        own[rows, richest] -= 1 - own[rows, poorest]
    return own, partners
