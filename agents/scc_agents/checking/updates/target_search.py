"""Finding the rule with the fewest faults that gives a learner's targets."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from scc_agents.checking.updates import variations as ways
from scc_agents.checking.updates.target_matching import (
    ENOUGH_ROWS,
    FEWEST_ROWS,
    UNSCALED,
    InOrder,
    Scaling,
    Targets,
    fitted,
)
from scc_agents.checking.updates.target_rules import TargetRule, Variation, delayed, equations
from scc_env.arrays import Bools

BEAM = 4  # So many of the rules that one kind of row leaves possible are tried on the next kind.


class Explanation(NamedTuple):
    right: TargetRule  # the design that the learner follows
    rule: TargetRule  # that design with the learner's faults
    scaling: Scaling


def explain(targets: Targets, designs: list[TargetRule], precision: float) -> Explanation | None:
    """Return a rule that gives every row to within the precision, if there is one.

    Of several, it is the one with the fewest faults, then one that needs no scaling, and then the
    first that is listed. How closely each fits plays no part, so rounding decides nothing.
    """
    is_short = targets.rows.sum() < FEWEST_ROWS
    for right in designs:
        for rule in map(right.varied, ways.forms(right)[:2]):
            if scaling := targets.match(rule, precision):
                if not is_short:
                    return Explanation(right, rule, scaling)
                if scaling is UNSCALED:
                    return None
    found: list[Explanation] = []
    for right in designs:
        found += (_at_the_end if is_short else _search)(targets, right, precision)
        if any(len(each.rule.faults) == 1 and each.scaling is UNSCALED for each in found):
            break  # No later design can do better.
    return min(found, key=lambda x: (len(x.rule.faults), bool(x.scaling.note)), default=None)


def _at_the_end(targets: Targets, right: TargetRule, precision: float) -> Iterator[Explanation]:
    """Yield the single faults that give one short episode's rows exactly, with nothing fitted."""
    for rule in map(right.varied, (ways.AS_END, ways.PAST_END, ways.OWN_STATE, ways.RESET_AS_NEXT)):
        if targets.rows.sum() > 1 and targets.match(rule, precision) is UNSCALED:
            yield Explanation(right, rule, UNSCALED)


def _search(targets: Targets, right: TargetRule, precision: float) -> list[Explanation]:
    """Settle a rule's fields for ordinary steps, terminations, truncations and the last step."""
    if scaling := targets.match(frozen := right.varied(ways.NO_BOOTSTRAP), precision):
        return [Explanation(right, frozen, scaling)]
    closings, found = ways.LAST_VALUES if isinstance(targets, InOrder) else [], list[Explanation]()
    for delay in 0, 1, -1:
        for start in _for_ordinary_steps(targets, right, delay, precision):
            if any(len(each.rule.faults) <= len(start.faults) for each in found):
                break
            for rule in _for_ends(targets, start, delay, precision):
                for closed in rule, *map(rule.varied, closings):
                    if scaling := targets.match(closed, precision):
                        found.append(Explanation(right, closed, scaling))
                        break
        if found:
            break
    return found


def _simplest(
    targets: Targets, rules: Iterable[TargetRule], ends: Bools, delay: int, precision: float
) -> list[TargetRule]:
    """The simplest rules that fit, whatever the learner does at `ends` and at the last step."""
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
    discounts, others = ways.step_variations(right, targets.of_advantages)
    rules = [right.varied(other, discount) for other, discount in product(others, discounts)]
    if isinstance(targets, InOrder):
        rules += _fitted_discounts(targets, right, ~_disturbed(ended, delay))
    else:
        rules = [rule for rule in rules if rule.given == "as is"]
        if right.n_step == 1 and (gamma := targets.implied_discount()):
            rules.append(right.varied(*_other_discount(right, gamma)))
    rules = _simplest(targets, rules, ended, delay, precision)
    if not delay:
        return rules
    possible = ways.DELAYS if right.has_trace else ways.DELAYS[:2]
    delays = [each for each in possible if delay in each.changes.values()]
    return [rule.varied(each) for rule in rules[:1] for each in delays]


def _for_ends(
    targets: Targets, start: TargetRule, delay: int, precision: float
) -> Iterator[TargetRule]:
    truncated = targets.rollout.truncated
    rules = (
        rule.varied(*variations)
        for rule in map(start.varied, ways.forms(start))
        for variations in ways.termination_variations(rule)
    )
    for rule in _simplest(targets, rules, truncated, delay, precision):
        rules = (rule.varied(*variations) for variations in ways.truncation_variations(rule))
        yield from _simplest(targets, rules, np.zeros_like(truncated), delay, precision)[:2]


def _fitted_discounts(targets: InOrder, right: TargetRule, rows: Bools) -> list[TargetRule]:
    """Fit the rows to G[t] = r + gamma ((1 - lambda) V' + lambda G[t + 1])."""
    rollout, rows = targets.rollout, rows & targets.rows
    if right.n_step > 1 or rows.sum() < ENOUGH_ROWS:
        return []
    given, values = targets.given, rollout.values
    # Without the learner's `values`, the next values stand in for them, and must count once.
    own = values["own"] * (values["own"] is not values["final"])
    columns = delayed(given, -1), values["following"], own, rollout.rewards
    carry, next_weight, own_weight, *_ = fitted(
        given[rows], *(each[rows] for each in columns), np.ones(rows.sum())
    )
    gamma = carry + next_weight
    if targets.of_advantages and targets.has_values:
        gamma = -next_weight / own_weight if own_weight else 0
    if gamma < 1e-3:
        return []
    gamma, gae_lambda = float(gamma), float(carry / gamma)
    variations = _other_discount(right, gamma)
    if abs(gae_lambda - right.gae_lambda) > 1e-4:
        note = f"They fit gae_lambda={round(gae_lambda, 4) + 0.0:g}."
        variations.append(Variation("wrong-lambda", {"gae_lambda": gae_lambda}, note))
    return [right.varied(*variations)] if variations else []


def _other_discount(right: TargetRule, gamma: float) -> list[Variation]:
    name = "no-discount" if abs(gamma - 1) < 1e-4 else "wrong-discount"
    variation = Variation(name, {"gamma": gamma}, f"They fit gamma={gamma:.4g}.")
    return [variation] if abs(gamma - right.gamma) > 1e-4 else []


def hidden_faults(targets: Targets, right: TargetRule, precision: float) -> tuple[str, ...]:
    """The faults that could be there, and that would leave these steps' targets as they are."""
    rollout = targets.rollout
    variations = [ways.DELAYS[0]]
    if right.has_trace:
        changes = ways.CROSSES_TERMINATION.changes | ways.CROSSES_TRUNCATION.changes
        variations.append(ways.CROSSES_TERMINATION._replace(changes=changes))
    if targets.has_values:
        variations += [ways.PAST_END, ways.AS_END, ways.OWN_STATE]
        if not rollout.filler.any():  # or else a reset observation never follows a real step
            variations.append(ways.RESET_AS_NEXT)
        if isinstance(targets, InOrder):
            variations.append(ways.LAST_VALUES[1])
    wanted, tolerance = np.array(equations(right, rollout)), precision * targets.size()
    hidden = []
    for variation in variations:
        gaps = np.abs(np.array(equations(right.varied(variation), rollout)) - wanted)
        steps = targets.steps & ~(rollout.ended & (variation in ways.LAST_VALUES))
        if not (gaps[:, steps] > tolerance).any():
            hidden.append(variation.fault)
    return tuple(hidden)
