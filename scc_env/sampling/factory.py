"""Choosing the sampler that plays a table."""

from typing import Any

from scc_env import bots
from scc_env.exact.night_models import looped_night
from scc_env.sampling.exact_samplers import exact_sampler
from scc_env.sampling.looped_sampler import LoopedSampler
from scc_env.sampling.night_sampler import NightSampler
from scc_env.sampling.playout import batched_contests
from scc_env.sampling.round_sampler import RoundSampler
from scc_env.sampling.sampler import Sampler
from scc_env.table import Table


def can_sample(table: Table) -> bool:
    return table.is_exact or batched_contests(table, 1) is not None


def sampler_for(table: Table) -> Sampler[Any]:
    """Make the sampler for a table. Raises `NoExactModel` if `can_sample` is false."""
    new = None if table.is_exact else batched_contests(table, 1)
    if new is None:
        return exact_sampler(table.exact_model)
    if (pots := table.variant.repeated_pots(table)) is None:
        return RoundSampler(table, new)
    if all(map(bots.is_built_in, table.opponents)):
        return LoopedSampler(looped_night(table, *pots))
    return NightSampler(table, *pots)
