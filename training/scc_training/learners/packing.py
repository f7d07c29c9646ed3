"""Observations packed into one integer each, which are quick to copy and to tell apart."""

import math

import numpy as np
from gymnasium.spaces import MultiDiscrete

from scc_env.arrays import Ints

GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # times 2**64, for Fibonacci hashing
MOST_HASH_BITS = 14  # so that the table stays in the cache


def can_pack(space: MultiDiscrete) -> bool:
    return math.prod(space.nvec.tolist()) < 2**63


def pack(observations: Ints, space: MultiDiscrete) -> Ints:
    """Number observations as `np.ravel_multi_index` does. If int64 is too small, keep them."""
    if not can_pack(space):
        return observations
    return np.asarray(observations @ (space.nvec.prod() // space.nvec.cumprod()))


def unpack_distinct(packed: Ints, space: MultiDiscrete) -> tuple[Ints, Ints]:
    """The distinct observations, and the row among them of each entry of `packed`."""
    if packed.ndim == 2:
        return packed, np.arange(len(packed))
    keys, rows = deduplicate(packed)
    return np.column_stack(np.unravel_index(keys, space.nvec.tolist())), rows


def deduplicate(keys: Ints) -> tuple[Ints, Ints]:
    """`np.unique(keys, return_inverse=True)` in another order: hashing is faster than sorting.

    Each slot of the hash table keeps one key. The few keys that lose their slot go to `np.unique`.
    """
    bits = min(len(keys).bit_length() + 2, MOST_HASH_BITS)
    slots = (keys.view(np.uint64) * GOLDEN_RATIO >> np.uint64(64 - bits)).view(np.int64)
    table = np.full(2**bits, -1)
    table[slots] = keys
    lost = (table.take(slots) != keys).nonzero()[0]
    filled = (table >= 0).nonzero()[0]
    kept = table.take(filled)
    table[filled] = np.arange(len(filled))
    rows = table.take(slots)
    others, rows_among_others = np.unique(keys.take(lost), return_inverse=True)
    rows[lost] = len(kept) + rows_among_others
    return np.concatenate([kept, others]), rows
