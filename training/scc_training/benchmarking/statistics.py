"""Summaries over seeds: the interquartile mean, a stratified bootstrap, and who beats whom.

These are the statistics that the library rliable recommends. A *stratum* is one task's scores, with
seeds along the last axis. Lower scores are better.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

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


def probability_of_beating(ours: Sequence[Floats], theirs: Sequence[Floats]) -> float:
    """The probability that our run beats their run at a random task. A tie counts half."""
    pairs = zip(ours, theirs, strict=True)
    return float(
        np.mean(
            [
                0.5 - 0.5 * (1.0 * exceeds(a[:, None], b) - exceeds(b, a[:, None])).mean()
                for a, b in pairs
            ]
        )
    )


def steps_to_pass(steps: Sequence[int], regrets: Floats, level: float) -> int | None:
    """The first checkpoint from which a curve stays below a level."""
    stays_below = np.logical_and.accumulate(exceeds(level, regrets[::-1]))[::-1]
    return steps[int(stays_below.argmax())] if stays_below.any() else None
