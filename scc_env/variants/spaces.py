"""Converting between an env's arrays and named observations, given only the observation space."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import Any

from gymnasium.spaces import MultiDiscrete

from scc_env.arrays import Ints
from scc_env.checks import InputError
from scc_env.observations.layout import FIELDS, AnyObservation, Layout
from scc_env.variants import VARIANTS
from scc_env.variants.base import Variant


@lru_cache(maxsize=64)
def layout_of(sizes: tuple[int, ...]) -> Layout:
    """The layout whose space has this `nvec`. No two layouts have the same `nvec`."""
    variant, settings = variant_behind(sizes)
    return variant.layout(settings)


def variant_behind(sizes: tuple[int, ...]) -> tuple[Variant, dict[str, Any]]:
    """The first variant whose space can have this `nvec`, and the settings that the sizes show."""
    for variant, reroll in product(VARIANTS.values(), ("both", "either")):
        added = sizes[FIELDS : len(sizes) - (reroll == "either")]
        if len(sizes) >= FIELDS and bool(added) == (len(variant.observation._fields) > FIELDS):
            house = {"throws": sizes[1] - bool(variant.question), "reroll": reroll}
            settings = house | variant.settings_behind(added)
            if variant.layout(settings).sizes == sizes and len(added) != 1:
                return variant, settings
    raise InputError(f"no Ship, Captain, and Crew env has observations of sizes {list(sizes)}")


def _layout(space: MultiDiscrete) -> Layout:
    if not isinstance(space, MultiDiscrete) or space.nvec.ndim != 1:
        raise InputError(f"expected the observation space of a single env's fields, not {space}")
    return layout_of(tuple(space.nvec.tolist()))


def decode(array: Sequence[int] | Ints, space: MultiDiscrete) -> AnyObservation:
    """Turn an environment's array into the named observation that a policy takes."""
    layout = _layout(space)
    row = layout.rows(array)
    if row.shape != space.shape:
        raise InputError(f"an observation of this space has shape {space.shape}, not {row.shape}")
    return layout.named(row.tolist())


def encode(observation: AnyObservation | Sequence[AnyObservation], space: MultiDiscrete) -> Ints:
    """Turn a named observation, or a list of them, into the array that the environment gives."""
    layout = _layout(space)
    return layout.encode(layout.rows(observation))
