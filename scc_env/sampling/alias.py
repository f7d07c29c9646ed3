"""Walker's alias method: a draw from any row of a sparse matrix in constant time."""

import numpy as np
from scipy.sparse import csr_array

from scc_env.arrays import Ints

DRAWS = 2**32
_FIVE, _LOW_FIVE = np.array(5, np.uint32), np.array(31, np.uint32)  # NumPy takes these fastest


class AliasTable:
    """A table to draw from. Each row has a power of two of equal slots, with two columns each.

    One 32-bit draw picks both: its highest bits the slot, and its size the column in the slot. So
    each probability is off by less than 1e-9. A draw's time goes into reading the tables,
    which are therefore as narrow as can be.
    """

    def __init__(self, matrix: csr_array, rows: Ints | None = None) -> None:
        """With `rows`, row i of the table is row `rows[i]` of the matrix, at no cost in memory."""
        counts = np.diff(matrix.indptr)
        powers = np.ceil(np.log2(counts.clip(min=2))).astype(np.int64)
        widths = 1 << powers
        offsets = np.cumsum(widths) - widths
        self.cuts = np.zeros(widths.sum(), dtype=np.uint32)  # below which a slot gives its own
        pairs = np.zeros((widths.sum(), 2), dtype=np.min_scalar_type(matrix.indices.max()))
        for width in np.unique(widths).tolist():
            group = np.flatnonzero(widths == width)[:, None]
            slots, full = np.arange(width), DRAWS // width
            entries = matrix.indptr[group] + np.minimum(slots, counts[group] - 1)  # (group, slots)
            sums = np.cumsum(matrix.data[entries] * (slots < counts[group]), axis=1)
            edges = np.rint(sums / sums[:, -1:] * DRAWS).astype(np.int64)
            own, partners = _pair_up(np.diff(edges, axis=1, prepend=0).ravel(), full)
            places, columns = (offsets[group] + slots).ravel(), matrix.indices[entries.ravel()]
            self.cuts[places] = (np.tile(slots, len(group)) * full + own).clip(max=DRAWS - 1)
            pairs[places, 0], pairs[places, 1] = columns[partners], columns
        self.columns = pairs.ravel()
        # A row's first slot, and in the lowest five bits the shift that takes a draw to its slot.
        words = (offsets << 5 | 32 - powers).astype(np.uint32)
        self.rows = words if rows is None else words[rows]

    def draw(self, rows: Ints, generator: np.random.Generator) -> Ints:
        bits, slots = _random_bits(generator, len(rows)), self.rows.take(rows)
        within = slots & _LOW_FIVE
        slots >>= _FIVE
        slots += np.right_shift(bits, within, out=within)
        own = bits < self.cuts.take(slots)
        slots += slots
        slots += own
        return np.asarray(self.columns.take(slots), dtype=np.intp)


def _random_bits(generator: np.random.Generator, count: int) -> Ints:
    """Uniform 32-bit integers, at a fraction of the cost of `Generator.integers`."""
    source = generator.bit_generator
    if isinstance(source, np.random.MT19937):  # the one whose raw output has only 32 bits
        return source.random_raw(count).astype(np.uint32)
    return source.random_raw((count + 1) // 2).view(np.uint32)[:count]


def _pair_up(amounts: Ints, full: int) -> tuple[Ints, Ints]:
    """For each slot, the share that its own column keeps, and the slot that fills the rest.

    The rich fill the poor in order. One who gives too much is filled by the next of the rich.
    Each row's slots average exactly `full`, so nothing passes from one row to the next.
    """
    poor, rich = np.flatnonzero(amounts < full), np.flatnonzero(amounts >= full)
    needed = np.concatenate([[0], np.cumsum(full - amounts[poor])])
    spare = np.cumsum(amounts[rich] - full)
    overdrawn = needed[needed.searchsorted(spare)] - spare
    own, partners = amounts.copy(), np.empty_like(amounts)
    partners[poor] = rich[spare.searchsorted(needed[:-1], side="right")]
    own[rich], partners[rich] = full - overdrawn, np.where(overdrawn, np.roll(rich, -1), rich)
    return own, partners
