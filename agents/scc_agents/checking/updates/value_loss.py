"""A verdict on a loss's value term, from its gradient with respect to the values."""

import numpy as np

from scc_agents.checking.updates.policy_loss import ENOUGH_ROWS, FEWEST_ROWS, factors_of
from scc_agents.checking.updates.result import Term
from scc_env.arrays import Bools, Floats


def value_term(
    gradient: Floats,
    values: Floats,
    returns: Floats,
    old_values: Floats | None,
    weights: Floats,
    scores: Floats,
    precision: float,
) -> Term | None:
    """Name the form that has this gradient, if any has. `scores` multiply the advantages."""
    errors, moved = values - returns, gradient != 0
    if np.count_nonzero(weights) < FEWEST_ROWS or np.ptp(returns) == 0:
        return Term.doubting(f"The critic's term takes {FEWEST_ROWS} rows, whose targets differ.")
    # Subtracting in float32 leaves a small error uncertain in proportion to the values.
    precision += 1e-6 * np.abs(values).max() / max(np.abs(errors).max(), 1e-30)
    if not moved.any() or is_regression(gradient, errors, weights, precision):
        still = ~moved & (weights != 0) & (np.abs(errors) > precision * np.abs(errors).max())
        if not still.any():
            return Term("The critic's gradient is right.")
        return _clipping(values, returns, old_values, still, moved)
    if is_regression(-gradient, errors, weights, precision):
        return Term.naming("value-sign", "The critic's gradient is the right one's negative.")
    # Under a broadcast, any convex loss gives a gradient that only rises with the row's own value.
    rises = np.diff(gradient[np.argsort(values, kind="stable")])
    only_rises = rises.min() >= -precision * np.abs(gradient).max()
    if len(values) >= ENOUGH_ROWS and gradient.all() and only_rises:
        reason = "A value's gradient does not depend on its own target."
        return Term.naming("value-broadcast", reason)
    slopes = weights * errors, weights * errors.clip(-1, 1)  # of a squared and a Huber loss
    is_alike = len(scores) == len(values) >= ENOUGH_ROWS
    if is_alike and factors_of(gradient, weights * scores, precision, *slopes) is not None:
        return Term.naming("target-attached", "The policy term's gradient reaches the values.")
    return None


def _clipping(
    values: Floats, returns: Floats, old: Floats | None, still: Bools, moved: Bools
) -> Term:
    """Explain the `still` rows, which have an error but no gradient."""
    if old is not None:
        # At a range c, the clipped loss is the larger where c is below both `change` and `turn`.
        change = np.abs(values - old)
        turn = 2 * np.sign(values - old) * (returns - old) - change
        # Stable-Baselines3 uses the clipped loss alone, and others the larger of the two.
        if any(_is_one_range(0 * x, x, still, moved) for x in (change, np.minimum(change, turn))):
            return Term(f"The critic's gradient is right, with {still.sum():,} values clipped.")
        if _is_one_range(turn.clip(min=0), change, still, moved):
            reason = f"{still.sum():,} values that have moved the wrong way have no gradient."
            return Term.naming("value-clip-reversed", reason)
    sizes = np.abs(values - returns)
    is_split = min(len(np.unique(sizes[rows])) for rows in (still, moved)) >= ENOUGH_ROWS
    if is_split and sizes[still].min() > sizes[moved].max():
        reason = f"No value that is over {sizes[moved].max():.3g} from its target has a gradient."
        return Term.naming("value-loss-clamped", reason)
    return Term.doubting(
        f"{still.sum():,} values have no gradient. Pass the "
        f"{'old_values= that clip them, or the ' * (old is None)}mask= that leaves them out."
    )


def _is_one_range(low: Floats, high: Floats, still: Bools, moved: Bools) -> bool:
    """Whether some number lies between `low` and `high` in each still row, and in no moved row."""
    reach, end, slack = low[still].max(), high[still].min(), 1e-6 * np.abs(high).max()
    for start, stop in sorted(zip(low[moved], high[moved], strict=True)):
        if start <= reach - slack or start <= 0:
            reach = max(reach, stop)
    return bool(reach < end + slack and end > 0)


def is_regression(gradient: Floats, errors: Floats, weights: Floats, precision: float) -> bool:
    """Whether this is the gradient of a squared, Huber or absolute error, wherever it is not 0."""
    rows = (gradient != 0) & (weights != 0)
    if not rows.any():
        return False
    gradient, errors = gradient[rows] / weights[rows], errors[rows]
    largest = np.abs(gradient).max()
    inner = (np.abs(gradient) < largest * (1 - precision)) & (errors != 0)
    if not inner.any():
        return bool((gradient * errors > 0).all())
    slope = gradient[inner] @ errors[inner] / (errors[inner] @ errors[inner])
    huber = (slope * errors).clip(-largest, largest)
    return bool(slope > 0 and np.abs(gradient - huber).max() <= precision * largest)
