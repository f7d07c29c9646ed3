"""Seeding a process, so that the same code gives the same result each time."""

import random
import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

import numpy as np

from scc_env.global_generators import seed_global_generators


def seed_process(seed: int) -> None:
    """Seed the global generators, torch's whenever it is imported, and NumPy's new generators."""
    seed_global_generators(seed)
    # This is where `default_rng()` with no seed gets its entropy.
    vars(np.random.bit_generator)["randbits"] = random.Random(seed).getrandbits
    sys.meta_path.insert(0, _TorchSeeder(seed))


class _TorchSeeder:
    """An import hook that seeds torch as soon as it has been imported."""

    def __init__(self, seed: int) -> None:
        self._seed = seed % 2**64

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name) if name == "torch" else None
        if spec and spec.loader:
            run = spec.loader.exec_module
            spec.loader.exec_module = lambda torch: (run(torch), torch.manual_seed(self._seed))
        return spec or None
