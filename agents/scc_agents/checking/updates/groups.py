"""Advantages with a group's baseline, as in GRPO (arXiv:2402.03300) and RLOO (arXiv:2402.14740).

Every step of an episode has the advantage (R - b) / d. R is the episode's return and b its group's
mean return. The divisor d is a constant, (n - 1) / n for leave-one-out, or a standard deviation.
"""

from collections.abc import Iterator

import numpy as np

from scc_agents.checking.updates.result import ReturnsCheck, inconclusive
from scc_agents.checking.updates.rollout import RecordedRollout
from scc_agents.checking.updates.target_matching import ENOUGH_ROWS, fitted
from scc_agents.checking.updates.target_verdict import Claim
from scc_env.arrays import Bools, Floats, Ints


def judge_groups(
    rollout: RecordedRollout, advantages: Floats, groups: Floats, used: Bools, claim: Claim
) -> ReturnsCheck:
    """Check advantages of (time, envs), given each row's group."""
    starts = np.concatenate([np.ones_like(used[:1]), (rollout.ended | rollout.filler)[:-1]])
    times, envs = np.indices(used.shape)
    began = np.maximum.accumulate(starts * times)
    episode_of, rows = began * used.shape[1] + envs, used & ~rollout.filler
    numbers, firsts, episodes = np.unique(episode_of[rows], return_index=True, return_inverse=True)
    given, labels = advantages[rows][firsts], groups[rows][firsts]
    own = np.unique(labels, return_inverse=True)[1]
    tolerance = claim.precision * np.abs(given).max(initial=0)
    is_steady = np.abs(advantages[rows] - given[episodes]) <= tolerance
    if not (is_steady & (groups[rows] == labels[episodes])).all():
        return inconclusive(
            "The advantage or the group changes within a recorded episode. Pass a row for each of "
            "the last steps, with its episode's advantage and group."
        )

    def returns_at(discount: float) -> Floats:
        paid = rollout.rewards * ~rollout.filler * discount ** (times - began)
        return np.asarray(np.bincount(episode_of.ravel(), paid.ravel())[numbers])

    def fits(returns: Floats, pooled: Ints, chosen: Ints) -> bool:
        """Whether each is a return less the mean of its `chosen` pool, over a usual divisor."""
        for weights in np.ones(len(own)), 1.0 * np.bincount(episodes):  # by episode, or by step
            centred = returns - _means(returns, pooled, weights)[chosen]
            divisors = _divisors(returns, pooled, weights)[:, chosen]
            for divisor in *divisors, *_divisors(returns, own, weights)[:, own]:
                scale, epsilon = fitted(centred, given * divisor, given)
                wanted = centred.round(12) / (scale * divisor + epsilon).clip(1e-30)
                # Where a group's returns are all equal, rounding is divided by epsilon alone.
                slack = np.where(centred.round(12), tolerance, 0.1 * np.abs(given).max())
                if given.any() and (np.abs(given - wanted) <= slack).all():
                    return True
        return False

    returns = returns_at(claim.rules[0].gamma)
    if np.count_nonzero(np.abs(returns - _means(returns, own)[own]) > 1e-9) < ENOUGH_ROWS / 2:
        return inconclusive("Too few episodes' returns differ within a group. Check more groups.")
    count = f"{rows.sum():,} rows match, in {len(own):,} episodes."
    if fits(returns, own, own):
        return ReturnsCheck("sound", (f"All {count}",), wrong=np.zeros_like(rows))
    candidates = [
        ("advantage-sign", "", -returns, own, own),
        ("no-discount", "", returns_at(1), own, own),
        *(("wrong-group-baseline", note, returns, a, b) for note, a, b in _wrong_groups(own)),
    ]
    for fault, note, earned, pooled, chosen in candidates if len(own) >= ENOUGH_ROWS else ():
        if fits(earned, pooled, chosen):
            return ReturnsCheck(fault, (f"With that, all {count}", note))
    reason = "They are not the episodes' returns less their groups' means, in any usual scale."
    # Within a group, any baseline and any positive scale leave a rising line of the returns.
    centred, offsets = (each - _means(each, own)[own] for each in (returns, given))
    slopes = _means(centred * offsets, own) / (_means(centred**2, own) + 1e-30)
    if np.abs(offsets - slopes[own] * centred).max() <= tolerance and slopes.min() >= 0:
        return inconclusive(reason, "Another baseline or scale may be meant.")
    return ReturnsCheck("inconclusive" if claim.missing else "unexplained", (reason, claim.missing))


def _means(numbers: Floats, groups: Ints, weights: Floats | None = None) -> Floats:
    weights = np.ones(len(groups)) if weights is None else weights
    return np.bincount(groups, numbers * weights) / np.bincount(groups, weights)


def _divisors(returns: Floats, pools: Ints, weights: Floats) -> Floats:
    """Return each pool's two standard deviations, and its factor for leaving one out."""
    deviations, n = returns - _means(returns, pools, weights)[pools], np.bincount(pools, weights)
    variance = _means(deviations**2, pools, weights)
    return np.array([np.sqrt(variance), np.sqrt(variance * n / (n - 1).clip(1)), 1 - 1 / n])


def _wrong_groups(own: Ints) -> Iterator[tuple[str, Ints, Ints]]:
    """Yield how episodes may be pooled for a mean, and which pool's mean each may be given."""
    order, count = np.arange(len(own)), own.max() + 1
    yield "The baseline is the whole batch's mean.", 0 * own, 0 * own
    for size in (size for size in range(2, len(own)) if len(own) % size == 0):
        yield f"The mean is over runs of {size} episodes.", order // size, order // size
        yield f"The mean is over episodes that are {size} apart.", order % size, order % size
    for chosen in order % count, order * count // len(own), (own + 1) % count, (own - 1) % count:
        yield "Episodes get another group's mean.", own, chosen
