"""Summaries over seeds: the interquartile mean, a stratified bootstrap, and who beats whom.

These are the statistics that the library rliable recommends. A *stratum* is one task's scores, with
seeds along the last axis. Lower scores are better.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from scc_agents.evaluation.monte_carlo import Z_95
from scc_agents.solving.ordering import exceeds
from scc_env.arrays import Floats

RESAMPLES = 4000
TAIL = 0.025  # on each side of a 95% interval


def iqm(*strata: Floats, axis: int = -1) -> Any:
    """The interquartile mean: the mean of all scores but the lowest and highest quarters."""
    from scipy import stats  # slow to import

    return stats.trim_mean(np.concatenate(strata, axis=axis), 0.25, axis=axis)


def interval(strata: Sequence[Floats]) -> tuple[Any, Any] | None:
    """A 95% interval for `iqm`, by resampling each task's seeds. None if a task has one seed.

    A percentile interval from few seeds is too narrow. Its level is raised to make up for that,
    as Student's t widens a normal interval: this is the expanded percentile interval.
    """
    seeds = min(stratum.shape[-1] for stratum in strata)
    if seeds < 2:
        return None
    from scipy import stats  # slow to import

    tail = stats.norm.cdf(np.sqrt(seeds / (seeds - 1)) * stats.t.ppf(TAIL, seeds - 1))
    low, high = stats.bootstrap(
        strata,
        iqm,
        n_resamples=RESAMPLES,
        axis=-1,
        confidence_level=1 - 2 * max(tail, 1 / RESAMPLES),
        method="percentile",
        random_state=np.random.default_rng(0),
    ).confidence_interval
    return low, high


class Comparison(NamedTuple):
    """A probability of beating another algorithm, with its 95% interval."""

    probability: float
    low: float
    high: float
    runs: int  # the number of independent comparisons that the interval counts


def probability_of_beating(ours: Sequence[Floats], theirs: Sequence[Floats]) -> Comparison:
    """Estimate the probability p that our run beats their run at a random task. A tie counts half.

    The estimate is the Mann-Whitney statistic, averaged over tasks. Whatever the distributions of
    the scores, its variance is at most p (1 - p) / n, where n is the number of tasks times the
    fewest seeds. The interval is Wilson's for that variance. A bootstrap would give it no width
    whenever each of our runs beats each of theirs.
    """
    pairs = zip(ours, theirs, strict=True)
    leads = [np.mean(1.0 * exceeds(b, a[:, None]) - exceeds(a[:, None], b)) for a, b in pairs]
    p, runs = float(1 + np.mean(leads)) / 2, len(ours) * min(map(len, [*ours, *theirs]))
    k = Z_95**2 / runs
    centre, reach = (p + k / 2) / (1 + k), math.sqrt(k * p * (1 - p) + k**2 / 4) / (1 + k)
    return Comparison(p, max(centre - reach, 0), min(centre + reach, 1), runs)


def steps_to_pass(steps: Sequence[int], regrets: Floats, level: float) -> int | None:
    """The first checkpoint from which a curve stays below a level."""
    stays_below = np.logical_and.accumulate(exceeds(level, regrets[::-1]))[::-1]
    return steps[int(stays_below.argmax())] if stays_below.any() else None
