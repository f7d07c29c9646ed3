"""The changes to a `TargetRule` that each fault makes, and other ways to write the same rule."""

from itertools import product
from typing import Any

from scc_agents.checking.updates.target_rules import TargetRule, Variation

AS_IS = Variation("", {})


def step_variations(right: TargetRule, of_advantages: bool) -> list[list[Variation]]:
    """List the variations that show in mid-episode. A rule takes one from each list."""
    gamma, gae_lambda = right.gamma, right.gae_lambda
    discounts = [
        Variation("no-discount", {"gamma": 1.0}),
        Variation("wrong-discount", {"gamma": gamma**2}, "They are discounted twice."),
    ]
    if gamma and gae_lambda:
        trace = Variation(
            "no-discount", {"gae_lambda": gae_lambda / gamma}, "The trace lacks gamma."
        )
        discounts.append(trace)
    powers = (1, right.n_step - 1, right.n_step, right.n_step + 1) if right.n_step > 1 else ()
    discounts += [Variation("n-step-discount", {"bootstrap_power": power}) for power in powers]
    others = [
        Variation("lost-rewards", {"rewards": "at ends"}),
        Variation("lost-rewards", {"rewards": "at terminations"}),
        Variation("wrong-rewards", {"rewards": "late"}, "The rewards are a step late."),
        Variation("wrong-rewards", {"rewards": "early"}, "The rewards are a step early."),
        Variation("wrong-rewards", {"rewards": "negated"}, "The rewards are negated."),
        Variation("current-as-next", {"next_state": "own"}),
        Variation("returns-reversed", {"given": "reversed"}),
    ]
    if of_advantages:
        others.append(Variation("advantage-sign", {"given": "negated"}))
        note = "No baseline is subtracted, which is no fault."
        others.append(Variation("", {"given": "other kind"}, note))
    else:
        others.append(Variation("advantages-as-returns", {"given": "other kind"}))
    return [[AS_IS, *discounts], [AS_IS, *others]]


_RESET = {"after_termination": "following"}
_ADDED = {"adds_to_reward": True, "masks_truncation": True}
PAST_END = Variation("bootstraps-past-end", {"masks_termination": False})
AS_END = Variation("truncation-as-end", {"masks_truncation": True})
RESET_AS_NEXT = Variation("reset-as-next", {"after_truncation": "following"})
OWN_STATE = Variation("bootstraps-own-state", {"after_truncation": "own"})
CROSSES_TERMINATION = Variation("trace-crosses-episodes", {"termination_cuts": False})
CROSSES_TRUNCATION = Variation("trace-crosses-episodes", {"truncation_cuts": False})
NO_BOOTSTRAP = Variation("no-bootstrap", {"gamma": 0.0}, "They are the rewards alone.")
DELAYS = [
    Variation("done-shifted", dict.fromkeys(names, steps), f"The flags are a step {when}.")
    for names in (("mask_delay", "cut_delay"), ("mask_delay",), ("cut_delay",))
    for steps, when in ((1, "late"), (-1, "early"))
]
LAST_VALUES = [
    Variation("wrong-last-value", {"last_value": "zero"}, "The last value is 0."),
    Variation("wrong-last-value", {"last_value": "own"}, "The last value is a step old."),
    Variation("wrong-last-value", {"last_value": "unmasked"}, "The last value is not masked."),
]


def forms(rule: TargetRule) -> list[Variation]:
    names = ("gae", "return", "split") if rule.gae_lambda else ("gae", "return")
    return [Variation("", {"form": name}) for name in names] if rule.has_trace else [AS_IS]


def termination_variations(rule: TargetRule) -> list[tuple[Variation, ...]]:
    masks = [AS_IS, PAST_END, _with(PAST_END, _RESET)]
    if rule.mask_delay:
        masks = [AS_IS, Variation("", _RESET)]
    return list(product(masks, _cuts(rule, CROSSES_TERMINATION)))


def truncation_variations(rule: TargetRule) -> list[tuple[Variation, ...]]:
    bootstraps = [AS_IS, RESET_AS_NEXT, OWN_STATE]
    masks = [*bootstraps, AS_END, *(_with(each, _ADDED) for each in bootstraps)]
    if rule.mask_delay:  # the mask misses the row, which bootstraps from whatever follows it
        masks.append(_with(AS_END, RESET_AS_NEXT.changes))
    cuts = _cuts(rule, CROSSES_TRUNCATION)
    if rule.form == "split":  # a cut trace leaves only 1 - lambda of the bootstrap
        cuts[0] = AS_END._replace(changes={})
    return list(product(masks, cuts))


def _cuts(rule: TargetRule, crossing: Variation) -> list[Variation]:
    return [AS_IS, crossing] if rule.has_trace and not rule.cut_delay else [AS_IS]


def _with(variation: Variation, changes: dict[str, Any]) -> Variation:
    return variation._replace(changes=variation.changes | changes)
