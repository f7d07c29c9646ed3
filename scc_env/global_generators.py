"""Seeding, saving and restoring the global random generators of Python, NumPy and torch.

torch is slow to import, so its generator is included only if torch has been imported already.
"""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np


def seed_global_generators(seed: int) -> None:
    """Seed every global generator. NumPy's takes the seed's lowest 32 bits, and torch's 64."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed % 2**64)


@contextmanager
def global_generators_kept() -> Iterator[None]:
    """Restore the state of every global generator when the block ends."""
    with ExitStack() as after:
        after.callback(random.setstate, random.getstate())
        after.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            after.callback(torch.set_rng_state, torch.get_rng_state())
        yield
