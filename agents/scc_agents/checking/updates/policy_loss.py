"""A verdict on a loss's policy term, from its gradient with respect to the log-probabilities.

Each form's gradient is known up to a positive factor, so a mean, a sum and any coefficient all
match. The right ones are -A for REINFORCE and A2C, and for PPO that of -min(ratio A, clip(ratio) A)
(Schulman et al., arXiv:1707.06347).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from scc_agents.checking.updates.result import Term
from scc_env.arrays import Bools, Floats

EDGE = 1e-5  # So near a bound of the clip, rounding decides which side a ratio is on.
DUAL_CLIP = 2.0  # From this ratio up, some right losses also clip a negative advantage.
FEWEST_ROWS = 3  # Fewer rows get no verdict.
ENOUGH_ROWS = 12  # With fewer, no penalty is fitted, and the rows' order proves no fault.
# Where each way of clipping leaves no gradient, for a positive advantage and for a negative one.
_CLIPS = [
    ("", "above", "below"),
    ("clip-missing", "never", "never"),
    ("clip-reversed", "below", "above"),
    ("clip-without-min", "outside", "outside"),
    ("clip-without-min", "above", "above"),
]


@dataclass(frozen=True)
class PolicyBatch:
    """Flat arrays, with an entry for each log-probability."""

    new: Floats
    old: Floats | None
    reference: Floats | None
    advantages: Floats
    weights: Floats
    clip: tuple[float, float] | None


class LossForm(NamedTuple):
    faults: frozenset[str]
    gradient: Floats
    optional: Bools  # where a gradient of 0 is right too


def policy_term(gradient: Floats, readings: list[PolicyBatch], precision: float) -> Term:
    """Name the form with the fewest faults that has this gradient. Of several, it is the first."""
    batch = readings[0]
    if np.count_nonzero(batch.weights) < FEWEST_ROWS or np.ptp(batch.advantages) == 0:
        return Term.doubting(f"It takes at least {FEWEST_ROWS} rows, whose advantages differ.")
    if not gradient.any() and not next(_forms(batch)).gradient.any():
        return Term.doubting("Every ratio is clipped. Check an earlier minibatch.")
    mean = np.average(batch.advantages, weights=batch.weights)
    size = np.abs(batch.advantages).mean()
    readings = [*readings, *(replace(x, advantages=x.advantages - mean) for x in readings)]
    has_room = len(np.unique(gradient)) >= ENOUGH_ROWS
    attempts = [
        (form, each, penalties)
        for each in readings
        for form in _forms(each)
        for penalties in (_penalties(each) if has_room else [[]])
    ]
    # Standardised advantages have a mean of 0, and a wrong broadcast multiplies by that mean.
    is_flat = abs(mean) < 1e-4 * size and np.abs(gradient).sum() < 1e-5 * size
    for form, each, penalties in sorted(attempts, key=lambda x: (len(x[0].faults), len(x[2]))):
        if form.faults and is_flat:
            reason = "The policy's gradient is 0 but for rounding, as the advantages' mean is."
            return Term.naming("advantage-broadcast", reason)
        factors = factors_of(gradient, form.gradient, precision, *penalties, optional=form.optional)
        if factors is not None and _is_telling(form, factors[0], each):
            return _matched(form, each, factors[1:], precision)
    if not gradient.any():
        return Term.naming("no-gradient", "The policy's gradient is 0 in every row.")
    named = {"old_log_probs=": batch.old, "clip=": batch.clip, "ref_log_probs=": batch.reference}
    lacking = ", ".join([*(name for name in named if named[name] is None), "mask="])
    return Term.doubting(
        f"The policy's gradient has no known form. Pass any of {lacking} that the loss uses. "
        "A loss that differentiates Q, as SAC's and TD3's actors' do, cannot be checked."
    )


def _is_telling(form: LossForm, factor: float, batch: PolicyBatch) -> bool:
    """Whether a match proves anything. One number for all rows does so only by its exact size."""
    rows = batch.weights != 0
    if np.ptp(each := form.gradient[rows] / batch.weights[rows]) > 1e-9 * np.abs(each).max():
        return True
    return len(form.faults) == 1 and any(np.isclose(factor, [1 / rows.sum(), 1, rows.sum()]))


def _matched(form: LossForm, batch: PolicyBatch, penalties: Floats, precision: float) -> Term:
    right, *others = _forms(batch)
    reason = f"The policy's gradient is {'that form' if form.faults else 'right'} in all "
    reason += f"{len(batch.new):,} rows" + (", but for a penalty term." if len(penalties) else ".")
    singles = {min(x.faults): x.gradient for x in reversed(others) if len(x.faults) == 1}

    def alike(one: LossForm) -> list[str]:
        same = (x for x in singles if factors_of(one.gradient, singles[x], precision) is not None)
        return sorted(set(same) - form.faults)

    if form.faults and alike(form):
        reason += f" On this batch, {' or '.join(alike(form))} would give the same."
    if batch.old is not None:
        ratio = _exp(batch.new - batch.old)[batch.weights != 0]
        reason += f" The ratios run from {ratio.min():.3g} to {ratio.max():.3g}."
    if "clip-missing" in alike(right):
        reason += " No ratio is clipped yet: check a later minibatch too."
    has_kl = len(penalties) == 3 and batch.reference is not None
    if has_kl and penalties[0] < -precision * np.abs(penalties).max():
        reason += " But the KL term pushes the policy away from the reference."
        return Term(reason, form.faults, doubt="unexplained")
    return Term(reason, form.faults, tuple(alike(right)))


def _penalties(batch: PolicyBatch) -> list[list[Floats]]:
    """Return the sets of gradients that estimates of an entropy or a KL divergence may add."""
    ones = np.ones_like(batch.new)
    log_ratio = 0 * ones if batch.old is None else batch.new - batch.old
    ratio, entropy = _exp(log_ratio), [ones, batch.new]
    sets = [[], entropy]
    if batch.reference is not None:  # Schulman's k3 and k2, and k3 weighted by the ratio.
        gap = batch.new - batch.reference
        sets += [[each, *entropy] for each in (1 - _exp(-gap), gap, ratio * gap)]
    if batch.old is not None:
        sets.append([*entropy, log_ratio, ratio, 1 / ratio, ratio * log_ratio])
    return [[batch.weights * column for column in each] for each in sets]


def _forms(batch: PolicyBatch) -> Iterator[LossForm]:
    """Yield the right form, and then each combination of faults."""
    low, high = batch.clip or (np.inf, np.inf)
    for broadcast, (ratio_fault, ratio, slope), (clip_fault, *clipped), signs in product(
        (False, True),
        _ratios(batch),
        _CLIPS if batch.clip else _CLIPS[:1],
        ((1, 1), (-1, 1), (1, -1)),
    ):
        inner, outer = signs  # The advantage may be negated, or else the whole loss.
        advantages = inner * batch.advantages
        gains, losses = advantages.clip(min=0), advantages.clip(max=0)
        if broadcast:
            gains, losses = gains.mean(), losses.mean()
            if abs(gains + losses) < 1e-4 * gains:  # They are standardised.
                losses = -gains
        above, below = ratio > 1 + high, ratio < 1 - low
        live = {"above": ~above, "below": ~below, "outside": ~above & ~below, "never": True}
        optional = np.minimum(abs(ratio - 1 - high), abs(ratio - 1 + low)) < EDGE
        gradient = gains * (live[clipped[0]] | optional) + losses * (live[clipped[1]] | optional)
        optional |= (ratio > DUAL_CLIP) & (losses < 0) & bool(batch.clip)
        names = "advantage-sign" * (inner != outer), "advantage-broadcast" * broadcast
        faults = frozenset(filter(None, (ratio_fault, clip_fault, *names)))
        yield LossForm(faults, -outer * slope * gradient * batch.weights, optional)


def _ratios(batch: PolicyBatch) -> Iterator[tuple[str, Floats, Floats]]:
    """Yield what may multiply the advantage, and its derivative by the log-probability."""
    new, old, ones = batch.new, batch.old, np.ones_like(batch.new)
    if old is None:
        yield "", ones, ones
        yield "probs-as-log-probs", ones, _exp(new)
        return
    yield "", _exp(new - old), _exp(new - old)
    yield "ratio-inverted", _exp(old - new), -_exp(old - new)
    yield "ratio-without-exp", new - old, ones
    if (np.abs(old) > 1e-12).all():
        yield "ratio-without-exp", new / old, 1 / old
    ratio = _exp(_exp(new) - _exp(old))
    yield "probs-as-log-probs", ratio, ratio * _exp(new)


def _exp(logs: Floats) -> Floats:
    return np.asarray(np.exp(logs.clip(-80, 80)))


def factors_of(
    gradient: Floats, form: Floats, precision: float, *others: Floats, optional: Bools | None = None
) -> Floats | None:
    """Return the factors by which the form and the others add up to the gradient, if they do.

    The form's factor is positive, and the others alone do not fit. An `optional` row may lack it.
    """
    rows = np.ones(len(form), dtype=bool) if optional is None else ~optional
    columns, tolerance = np.column_stack([form, *others]), precision * np.abs(gradient).max()
    factors = np.linalg.lstsq(columns[rows], gradient[rows], rcond=1e-9)[0]
    errors = gradient - columns @ factors
    errors = np.minimum(np.abs(errors), np.abs(errors + ~rows * factors[0] * form))
    if factors[0] <= 0 or errors.max() > tolerance:
        return None
    rest = columns[:, 1:] @ np.linalg.lstsq(columns[:, 1:], gradient, rcond=1e-9)[0]
    return factors if np.abs(gradient - rest).max() > 10 * tolerance else None
