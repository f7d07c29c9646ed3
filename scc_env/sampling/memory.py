"""How many games fit in memory, so that a vector env of more is refused before it is built."""

import os
from contextlib import suppress
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import Space

from scc_env.checks import InputError
from scc_env.table import Table

SINGLE_ENV_BYTES = 40_000  # once its dice are drawn in full blocks
CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def bytes_each(table: Table, space: Space[Any], native: bool) -> int:
    """The most that one more game takes. Its observations and their space are the bulk of it."""
    observation = prod(space.shape or ()) * np.dtype(space.dtype).itemsize
    shown = 7 * max(observation, 8 * len(table.layout.sizes))  # any form is made from the fields
    if not native:
        return shown + SINGLE_ENV_BYTES
    return shown + (100 if table.is_exact else 100 + 40 * table.players)


def machine_memory() -> int:
    """In bytes, or a container's limit if that is lower."""
    if not hasattr(os, "sysconf"):
        import psutil

        return psutil.virtual_memory().total
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for limit in CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # there is none, or it is "max"
            sizes.append(int(Path(limit).read_text()))
    return min(sizes)


def require_room(num_envs: int, table: Table, space: Space[Any], native: bool) -> None:
    each, memory = bytes_each(table, space, native), machine_memory()
    if num_envs > memory // each:
        raise InputError(
            f"num_envs is {num_envs:,}, and the limit is {memory // each:,}: each of these envs "
            f"takes up to {each:,} bytes, and this machine has {memory / 1e9:,.1f} GB"
        )
