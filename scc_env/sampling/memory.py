"""Refusing a vector env or a training run that cannot fit in memory, before it is built."""

import os
from collections.abc import Mapping
from contextlib import suppress
from math import inf, prod
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Text

from scc_env.checks import InputError
from scc_env.table import Table

SINGLE_ENV_BYTES = 40_000  # once its dice are drawn in full blocks
TEXT_BYTES = 8_000  # mostly for a space of its own
CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def bytes_each(table: Table, space: Space[Any], native: bool) -> int:
    """An upper bound on the bytes that each game adds, mainly for its observations."""
    observation = prod(space.shape or ()) * np.dtype(space.dtype).itemsize
    fields = 8 * len(table.layout.sizes)  # Any encoding is made from these.
    shown = TEXT_BYTES if isinstance(space, Text) else 7 * max(observation, fields)
    if not native:
        return shown + SINGLE_ENV_BYTES
    return shown + (100 if table.is_exact else 100 + 40 * table.players)


def machine_memory() -> float:
    """The machine's memory in bytes, or the limit of a container or of `ulimit -v` if lower."""
    if not hasattr(os, "sysconf"):  # as on Windows
        with suppress(ImportError):
            import psutil

            return psutil.virtual_memory().total
        return inf  # The light install has no psutil. Windows itself refuses too large an array.
    import resource  # Windows has none

    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    if (cap := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        sizes.append(cap)
    for limit in CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # there is none, or it is "max"
            sizes.append(int(Path(limit).read_text()))
    return min(sizes)


def require_memory(what: str, needs: Mapping[str, float], free: float = inf) -> None:
    """Refuse work that cannot fit in memory.

    `needs` are in bytes, by the setting that each grows with. `free` may lower the limit.
    """
    needed, limit = sum(needs.values()), min(free, machine_memory())
    if needed > limit:
        largest = max(needs, key=needs.__getitem__)
        raise InputError(
            f"{what} may need {gigabytes(needed)} of memory, and {gigabytes(limit)} is available: "
            f"lower {largest}"
        )


def gigabytes(size: float) -> str:
    return f"{size / 2**30:,.1f} GiB"
