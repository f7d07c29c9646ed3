"""Walker's alias method: a draw from any row of a sparse matrix in constant time."""

import numpy as np
from scipy.sparse import csr_array

from scc_env.arrays import Ints

FULL = 2**32  # what a slot holds
MOST_PADDED = 2**14  # slots in a table whose rows are all made as wide as the widest


class AliasTable:
    """Each row is cut into equal slots, a power of two of them, that hold two columns each.

    One 32-bit draw picks both: its lowest bits the slot, and its size the column in the slot. So
    the chance of each slot and column is off by less than 1e-9.
    """

    def __init__(self, matrix: csr_array, rows: Ints | None = None) -> None:
        """With `rows`, row i of the table is row `rows[i]` of the matrix, at no cost in memory."""
        counts = np.diff(matrix.indptr)
        widths = 1 << np.ceil(np.log2(counts)).astype(np.int64)
        if widths.max() * len(widths) <= MOST_PADDED:
            widths[:] = widths.max()
        offsets = 2 * (np.cumsum(widths) - widths)
        # A slot is two cells: one with its cut and its partner's column, and one with its own.
        self._cuts = np.zeros(2 * widths.sum(), dtype=np.int32)
        self._columns = np.zeros(2 * widths.sum(), dtype=np.intp)
        for width in np.unique(widths):
            group = np.flatnonzero(widths == width)[:, None]
            slots = np.arange(width)
            entries = matrix.indptr[group] + np.minimum(slots, counts[group] - 1)  # (group, slots)
            sums = np.cumsum(matrix.data[entries] * (slots < counts[group]), axis=1)
            edges = np.rint(sums / sums[:, -1:] * (width * FULL)).astype(np.int64)
            own, partners = _pair_up(np.diff(edges, axis=1, prepend=0).ravel())
            cells, columns = (offsets[group] + 2 * slots).ravel(), matrix.indices[entries.ravel()]
            self._cuts[cells] = own.clip(max=FULL - 1) - FULL // 2
            self._columns[cells], self._columns[cells + 1] = columns[partners], columns
        chosen = slice(None) if rows is None else rows
        self._offsets = offsets[chosen]
        self._slot_bits = (2 * (widths - 1)).astype(np.int32)[chosen]
        self._even = widths.min() == widths.max()

    def draw(self, rows: Ints, generator: np.random.Generator) -> Ints:
        bits = _random_bits(generator, len(rows))
        cells: Ints = self._offsets.take(rows)
        cells += bits & (self._slot_bits[0] if self._even else self._slot_bits.take(rows))
        cells += bits < self._cuts.take(cells)
        return self._columns.take(cells)


def _random_bits(generator: np.random.Generator, count: int) -> Ints:
    """Uniform 32-bit integers, at a fraction of the cost of `Generator.integers`."""
    source = generator.bit_generator
    if isinstance(source, np.random.MT19937):  # the one whose raw output has only 32 bits
        return source.random_raw(count).astype(np.int32)
    return source.random_raw((count + 1) // 2).view(np.int32)[:count]


def _pair_up(amounts: Ints) -> tuple[Ints, Ints]:
    """For each slot, how much stays its own and the slot that fills the rest.

    The rich fill the poor in order. One who gives too much is filled by the next of the rich.
    Each row's slots average exactly FULL, so nothing passes from one row to the next.
    """
    poor, rich = np.flatnonzero(amounts < FULL), np.flatnonzero(amounts >= FULL)
    needed = np.concatenate([[0], np.cumsum(FULL - amounts[poor])])
    spare = np.cumsum(amounts[rich] - FULL)
    overdrawn = needed[needed.searchsorted(spare)] - spare
    own, partners = amounts.copy(), np.empty_like(amounts)
    partners[poor] = rich[spare.searchsorted(needed[:-1], side="right")]
    own[rich], partners[rich] = FULL - overdrawn, np.where(overdrawn, np.roll(rich, -1), rich)
    return own, partners
