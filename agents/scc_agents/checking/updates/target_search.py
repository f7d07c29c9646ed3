"""Finding the rule with the fewest faults that gives a learner's targets."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from scc_agents.checking.updates.target_matching import (
    ENOUGH_ROWS,
    UNSCALED,
    InOrder,
    Scaling,
    Targets,
    fitted,
)
from scc_agents.checking.updates.target_rules import (
    AS_END,
    CROSSES_TERMINATION,
    CROSSES_TRUNCATION,
    DELAYS,
    LAST_VALUES,
    NO_BOOTSTRAP,
    OWN_STATE,
    PAST_END,
    RESET_AS_NEXT,
    TargetRule,
    Variation,
    delayed,
    equations,
    forms,
    step_variations,
    termination_variations,
    truncation_variations,
)
from scc_env.arrays import Bools

BEAM = 4  # of the rules that one kind of row leaves possible, so many of the simplest go on


class Explanation(NamedTuple):
    rule: TargetRule
    scaling: Scaling


def explain(targets: Targets, right: TargetRule, precision: float) -> Explanation | None:
    """Each kind of row depends on a few of a rule's fields, so they are settled kind by kind.

    First come the ordinary steps, then terminations, truncations and the rollout's last step.
    """
    for rule in right, right.varied(NO_BOOTSTRAP):
        if scaling := targets.match(rule, precision):
            return Explanation(rule, scaling)
    for delay in 0, 1, -1:
        found: list[Explanation] = []
        for start in _for_ordinary_steps(targets, right, delay, precision):
            if any(len(each.rule.faults) <= len(start.faults) for each in found):
                break
            for rule in _for_ends(targets, start, delay, precision):
                found += _closed(targets, rule, precision)
        if found:
            return min(found, key=lambda each: (len(each.rule.faults), bool(each.scaling.note)))
    return None


def explain_short(targets: Targets, right: TargetRule, precision: float) -> Explanation | None:
    """Too few rows to fit anything may still be exactly those of one fault at their end.

    A learner that updates after each episode has no more rows than that, if it is truncated.
    """
    if targets.rows.sum() < 2 or targets.match(right, precision) is UNSCALED:
        return None
    for rule in map(right.varied, (AS_END, PAST_END, OWN_STATE, RESET_AS_NEXT)):
        if targets.match(rule, precision) is UNSCALED:
            return Explanation(rule, UNSCALED)
    return None


def _simplest(
    targets: Targets, rules: Iterable[TargetRule], ends: Bools, delay: int, precision: float
) -> list[TargetRule]:
    """Those that remain possible, whatever the learner does at those ends and at the last step."""
    likeliest = targets.likeliest(list(rules), _disturbed(ends, delay), precision)
    return sorted(likeliest, key=lambda rule: len(rule.faults))[:BEAM]


def _disturbed(ends: Bools, delay: int) -> Bools:
    steps: Bools = ends | (delayed(ends, delay) != 0)  # a flag on the wrong row disturbs that too
    steps[-1] = True
    return steps


def _for_ordinary_steps(
    targets: Targets, right: TargetRule, delay: int, precision: float
) -> list[TargetRule]:
    ended = targets.rollout.ended
    discounts, others = step_variations(right, targets.of_advantages)
    if np.abs(targets.rollout.rewards).max() <= 1:
        others = [each for each in others if each.changes.get("rewards") != "clipped"]
    rules = [right.varied(other, discount) for other, discount in product(others, discounts)]
    if isinstance(targets, InOrder):
        rules += _fitted_discounts(targets, right, ~_disturbed(ended, delay))
    else:
        rules = [rule for rule in rules if rule.given == "as is"]
    rules = _simplest(targets, rules, ended, delay, precision)
    if not delay:
        return rules
    delays = [
        each for each in DELAYS[: None if right.has_trace else 2] if delay in each.changes.values()
    ]
    return [rule.varied(each) for rule in rules[:1] for each in delays]


def _for_ends(
    targets: Targets, start: TargetRule, delay: int, precision: float
) -> Iterator[TargetRule]:
    truncated = targets.rollout.truncated
    rules = (
        rule.varied(*variations)
        for rule in map(start.varied, forms(start))
        for variations in termination_variations(rule)
    )
    for rule in _simplest(targets, rules, truncated, delay, precision):
        rules = (rule.varied(*variations) for variations in truncation_variations(rule))
        yield from _simplest(targets, rules, np.zeros_like(truncated), delay, precision)[:2]


def _closed(targets: Targets, rule: TargetRule, precision: float) -> list[Explanation]:
    """The rule with the first last value that makes it match, if there is one."""
    closings = LAST_VALUES if isinstance(targets, InOrder) else []
    if targets.rollout.terminated[-1].all():  # any value would do for a shaped last reward too
        closings = closings[:-1]
    for closed in rule, *map(rule.varied, closings):
        if scaling := targets.match(closed, precision):
            return [Explanation(closed, scaling)]
    return []


def _fitted_discounts(targets: InOrder, right: TargetRule, rows: Bools) -> list[TargetRule]:
    """Fit the rows to G[t] = r + gamma ((1 - lambda) V' + lambda G[t + 1])."""
    rollout, rows = targets.rollout, rows & targets.rows
    if right.n_step > 1 or rows.sum() < ENOUGH_ROWS:
        return []
    given, values = targets.given, rollout.values
    columns = delayed(given, -1), values[rollout.following], values[rollout.own], rollout.rewards
    carry, next_weight, own_weight, *_ = fitted(
        given[rows], *(each[rows] for each in columns), np.ones(rows.sum())
    )
    gamma = carry + next_weight
    if targets.of_advantages and values.any():
        gamma = -next_weight / own_weight if own_weight else 0
    if gamma < 1e-3:
        return []
    gamma, gae_lambda = float(gamma), float(carry / gamma)
    variations = []
    if abs(gamma - right.gamma) > 1e-4:
        name = "no-discount" if abs(gamma - 1) < 1e-4 else "wrong-discount"
        variations.append(Variation(name, {"gamma": gamma}, f"They fit gamma={gamma:.4g}."))
    if abs(gae_lambda - right.gae_lambda) > 1e-4:
        note = f"They fit gae_lambda={round(gae_lambda, 4) + 0.0:g}."
        variations.append(Variation("wrong-lambda", {"gae_lambda": gae_lambda}, note))
    return [right.varied(*variations)] if variations else []


def hidden_faults(targets: Targets, right: TargetRule, precision: float) -> tuple[str, ...]:
    """The faults that could be there, and that would leave these steps' targets as they are."""
    rollout = targets.rollout
    variations = [DELAYS[0]]
    if right.has_trace:
        changes = CROSSES_TERMINATION.changes | CROSSES_TRUNCATION.changes
        variations.append(CROSSES_TERMINATION._replace(changes=changes))
    if rollout.values.any():
        variations += [PAST_END, AS_END, OWN_STATE]
        if not rollout.filler.any():  # or else a reset observation never follows a real step
            variations.append(RESET_AS_NEXT)
        if isinstance(targets, InOrder):
            variations.append(LAST_VALUES[1])
    wanted, tolerance = np.array(equations(right, rollout)), precision * targets.size()
    hidden = []
    for variation in variations:
        gaps = np.abs(np.array(equations(right.varied(variation), rollout)) - wanted)
        if variation in LAST_VALUES:  # after an end, the last value may be masked
            gaps = gaps * (targets.rows & ~rollout.ended)
        if not (gaps > tolerance).any():
            hidden.append(variation.fault)
    return tuple(hidden)
