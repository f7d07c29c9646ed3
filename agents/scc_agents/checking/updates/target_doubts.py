"""What a right learner may have done, if no rule gives its targets."""

from copy import copy
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.sparse.linalg import lsmr

from scc_agents.checking.updates.target_matching import (
    ENOUGH_ROWS,
    HALF,
    InOrder,
    Targets,
    gaps_to_nearest,
    is_centred,
)
from scc_agents.checking.updates.target_rules import TargetRule, equations
from scc_env.arrays import Floats, Ints

BONUSES = 3  # errors of so few sizes may be a learner's own changes to the rewards
_DRIFTING = (
    "They could be right for observations and rewards that are normalised by running statistics. "
    "Turn that off, or do it in a wrapper inside record()."
)


def doubt_about(targets: Targets, right: TargetRule, precision: float) -> str:
    """Why these targets may be right after all, and what to change. Empty if they cannot be."""
    tolerance = precision * targets.size()
    if targets.rollout.outputs.shape[1] > 1 and _fits_other_actions(targets, right, tolerance):
        return (
            "They do not always follow the greedy next action, as is right for double Q-learning, "
            "SARSA and Watkins's Q(lambda). To check double Q, pass the value that it takes as v=."
        )
    if targets.match(right, HALF):
        return (
            "They are within 1% of the right ones, but further than float32 rounds. Check in full "
            "precision, and before the critic is updated."
        )
    errors = np.sort(targets.errors(right)[targets.rows])
    if np.isfinite(errors).all() and np.count_nonzero(np.diff(errors) > tolerance) < BONUSES:
        return (
            "They could be right for rewards with a fixed bonus or penalty. If your loop adds one, "
            "add it in a wrapper inside record(). If not, check more steps."
        )
    if not isinstance(targets, InOrder) or not targets.given.any():  # no setting gives all zeros
        return ""
    columns = zip(targets.given.T, targets.rows.T, strict=True)
    if targets.given.shape[1] > 1 and all(
        is_centred(column) or is_centred(column[rows]) for column, rows in columns
    ):
        return "Each env's are centred apart. Pass them as they were before that."
    if _fits_drifting_rewards(targets, right, tolerance):
        return (
            "They could be right for rewards that are divided by a running statistic. Turn that "
            "off, or do it in a wrapper inside record()."
        )
    if np.abs(_left_by_another_critic(targets, right)).max() > 10 * tolerance:
        return _DRIFTING if _nearly_fits_another_critic(targets, right, tolerance) else ""
    if not targets.rollout.values.any():
        return "They could be right for a learner that bootstraps. Pass its critic as v= or q=."
    return (
        "They are not those of this critic, but could be right for another. Pass the one that they "
        "bootstrap from, such as the target network, before it is updated. It must take "
        "observations as the recorded env gives them."
    )


def are_of_other_steps(
    numbers: Floats, recent: InOrder, right: TargetRule, precision: float
) -> bool:
    """Whether nearly all of these are the right targets of some of the recent steps."""
    _, rewards, bootstrap, ones = recent.terms(right)
    wanted = rewards + bootstrap
    for time in reversed(range(len(wanted) - 1)):
        wanted[time] += (1 - ones[time]) * wanted[time + 1]
    gaps = np.abs(gaps_to_nearest(numbers, wanted.ravel()))
    is_found = gaps <= precision / 10 * np.abs(wanted).max()  # among so many, some are near
    return len(np.unique(numbers)) >= ENOUGH_ROWS and bool(is_found.mean() > 0.8)


def _fits_drifting_rewards(targets: InOrder, right: TargetRule, tolerance: float) -> bool:
    """Whether the rewards that the targets imply are the real ones, by a slowly changing factor."""
    left, rewards, values, _ = targets.terms(right)[:, targets.rows]
    implied, paid = left - values, rewards != 0
    if paid.sum() < ENOUGH_ROWS or np.abs(implied[~paid]).max(initial=0) > tolerance:
        return False
    factors = implied[paid] / rewards[paid]
    is_steady = np.abs(implied - np.median(factors) * rewards)[paid] <= tolerance
    is_slow = np.abs(np.diff(factors)) < 0.05 * factors[1:]
    return bool(is_slow.mean() > 0.8 and is_steady.mean() < 0.25)


def _nearly_fits_another_critic(targets: InOrder, right: TargetRule, tolerance: float) -> bool:
    """Running statistics move nearly every row, and by nearly the same all through a rollout."""
    errors = targets.errors(right)[targets.rows]
    left = _left_by_another_critic(targets, right, targets.rollout.rewards[targets.rows])
    is_close = np.linalg.norm(left) < 0.15 * np.linalg.norm(errors)
    return bool(is_close and np.mean(np.abs(errors) > tolerance) > 0.5)


def _left_by_another_critic(targets: InOrder, right: TargetRule, *others: Floats) -> Floats:
    """The errors that no other values of the same observations, or multiples of these, remove."""
    rollout, rows = targets.rollout, targets.rows
    count = len(rollout.values)
    # A row bootstraps from one observation. Valuing each at 1, then at its number, tells which.
    weights, numbered = (
        equations(right, replace(rollout, values=values)).bootstrap[rows]
        for values in (np.ones(count), np.arange(count, dtype=np.float64))
    )
    used = np.divide(numbered, weights, out=np.zeros_like(weights), where=np.abs(weights) > 1e-9)
    entries: list[tuple[Floats, Ints]] = [(weights, used.round().astype(np.int64))]
    if targets.of_advantages:
        carry = equations(right, rollout).carry[rows]
        entries += [(carry, rollout.following[rows]), (-np.ones_like(carry), rollout.own[rows])]
    lines, shape = np.arange(len(weights)), (len(weights), count)
    matrix = sum(csr_array((data, (lines, columns)), shape) for data, columns in entries)
    matrix = hstack([matrix, *(csr_array(each[:, None]) for each in others)])
    errors = targets.errors(right)[rows]
    changes = lsmr(matrix, errors, atol=1e-10, btol=1e-10, maxiter=2000)[0]
    return np.asarray(errors - matrix @ changes)


def _fits_other_actions(targets: Targets, right: TargetRule, tolerance: float) -> bool:
    """Whether each row is right for some next action, or with its trace cut, as Watkins's is."""
    outputs = np.where(np.isfinite(targets.rollout.outputs), targets.rollout.outputs, 0)

    def gaps(rule: TargetRule, values: Floats) -> Floats:
        revalued = copy(targets)
        revalued.rollout = replace(targets.rollout, values=values)
        return np.abs(revalued.errors(rule))[targets.rows]

    if gaps(right, outputs.min(axis=1)).max() <= tolerance:
        return False  # no algorithm always takes the worst
    rules = right, replace(right, gae_lambda=0.0)
    nearest = np.min([gaps(rule, values) for rule in rules for values in outputs.T], axis=0)
    return bool(nearest.max() <= tolerance)
