"""The gradients of the policy losses that learners write, right and wrong.

Each is with respect to the log-probabilities, and is known up to a positive factor, so a mean, a
sum and any coefficient all match. The right ones are -A for REINFORCE and A2C, and for PPO that of
-min(ratio A, clip(ratio) A) (Schulman et al., arXiv:1707.06347).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from scc_env.arrays import Bools, Floats

EDGE = 1e-5  # so near a bound of the clip, rounding decides which side a ratio is on
DUAL_CLIP = 2.0  # from this ratio up, some right losses also clip a negative advantage


@dataclass(frozen=True)
class PolicyBatch:
    log_probs: Floats
    old_log_probs: Floats | None
    advantages: Floats
    clip: float | None


class LossForm(NamedTuple):
    faults: frozenset[str]
    gradient: Floats  # NaN where more than one value is right


def policy_forms(batch: PolicyBatch) -> list[LossForm]:
    """Those with the fewest faults first."""
    forms = []
    clips = list(_CLIPS) if batch.clip is not None else _CLIPS[:1]
    for (ratio_fault, ratio, slope), (clip_fault, clipped), sign, broadcast in product(
        _ratios(batch), clips, (1, -1), (False, True)
    ):
        names = (
            ratio_fault,
            clip_fault,
            "advantage-sign" if sign < 0 else "",
            "advantage-broadcast" if broadcast else "",
        )
        for inner_sign in {sign, 1}:  # the advantage is negated, or else the whole loss
            advantages = inner_sign * batch.advantages
            gains, losses = advantages.clip(min=0), advantages.clip(max=0)
            if broadcast:
                gains, losses = gains.mean(), losses.mean()
                if abs(gains + losses) < 1e-4 * gains:  # standardised: the rest is rounding
                    losses = -gains
            for_gains, for_losses = _live(ratio, batch.clip, clipped)
            gradient = -sign * inner_sign * slope * (gains * for_gains + losses * for_losses)
            if batch.clip is not None:
                is_open = np.abs(np.abs(ratio - 1) - batch.clip) < EDGE
                gradient = np.where(is_open | (ratio > DUAL_CLIP) & (losses < 0), np.nan, gradient)
            forms.append(LossForm(frozenset(filter(None, names)), gradient))
    return sorted(forms, key=lambda form: (len(form.faults), "advantage-sign" not in form.faults))


def _ratios(batch: PolicyBatch) -> Iterator[tuple[str, Floats, Floats]]:
    """What multiplies the advantage, and its derivative by the log-probability."""
    new, old, ones = batch.log_probs, batch.old_log_probs, np.ones_like(batch.log_probs)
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
    return np.asarray(np.exp(logs.clip(max=80)))


# Where the gradient is 0, if the advantage is positive and if it is negative.
_CLIPS = [
    ("", ("above", "below")),
    ("clip-missing", ("", "")),
    ("clip-reversed", ("below", "above")),
    ("clip-without-min", ("outside", "outside")),
    ("clip-without-min", ("above", "above")),
]


def _live(ratio: Floats, clip: float | None, clipped: tuple[str, str]) -> list[Bools]:
    bound = np.inf if clip is None else clip
    above, below = ratio > 1 + bound, ratio < 1 - bound
    regions = {"above": above, "below": below, "outside": above | below, "": above & below}
    return [~regions[name] for name in clipped]


def proportional(gradient: Floats, form: Floats, precision: float, *others: Floats) -> bool:
    """Whether the gradient is a positive multiple of the form, plus any multiples of the others."""
    rows = np.isfinite(form)
    if rows.sum() < len(form) / 2:
        return False
    gradient, columns = gradient[rows], np.column_stack([form, *others])[rows]
    weights = np.linalg.lstsq(columns, gradient, rcond=1e-9)[0]
    tolerance = precision * np.abs(gradient).max()
    if weights[0] <= 0 or np.abs(gradient - columns @ weights).max() > tolerance:
        return False
    # The form must be needed. A wrong broadcast leaves a gradient that the others may fit alone.
    rest = columns[:, 1:] @ np.linalg.lstsq(columns[:, 1:], gradient, rcond=1e-9)[0]
    return bool(np.abs(gradient - rest).max() > 10 * tolerance)
