"""The ways, right and wrong, in which learners compute their targets.

A `TargetRule` gives each row an equation, G[t] = rewards + bootstrap + carry * G[t + 1]. The right
rule's are those of the lambda-return (Schulman et al., arXiv:1506.02438) or the n-step return.
A `Variation` changes some of its fields. It is a fault, or another way to write the same thing.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np

from scc_agents.checking.updates.rollout import RecordedRollout
from scc_env.arrays import Bools, Floats

Observation = Literal["final", "following", "own"]  # as `RecordedRollout` names them


class Equations(NamedTuple):
    """Each is (time, envs). NaN stands for a row about which the rule says nothing."""

    rewards: Floats
    bootstrap: Floats
    carry: Floats


@dataclass(frozen=True)
class TargetRule:
    gamma: float
    gae_lambda: float = 0.0
    n_step: int = 1
    faults: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()

    rewards: str = "paid"  # or a key of `_REWARDS`
    given: Literal["as is", "reversed", "negated", "other kind"] = "as is"  # how to read them
    next_state: Observation = "final"
    after_termination: Observation = "final"  # it matters only where the mask fails
    after_truncation: Observation = "final"
    masks_termination: bool = True
    masks_truncation: bool = False
    adds_to_reward: bool = False  # a truncation's bootstrap, as Stable-Baselines3 does
    termination_cuts: bool = True  # the trace, or the n-step sum
    truncation_cuts: bool = True
    mask_delay: int = 0  # in steps
    cut_delay: int = 0
    form: Literal["gae", "return", "split"] = "gae"  # all the same, if masks and cuts are right
    last_value: Literal["right", "zero", "own", "unmasked", "any"] = "right"
    bootstrap_power: int | None = None  # of gamma, if it is not the number of rewards summed

    @property
    def has_trace(self) -> bool:
        return self.gae_lambda > 0 or self.n_step > 1

    def varied(self, *variations: "Variation") -> "TargetRule":
        changes = {name: value for each in variations for name, value in each.changes.items()}
        faults = self.faults | {each.fault for each in variations if each.fault}
        notes = (*self.notes, *(each.note for each in variations if each.note))
        return replace(self, **changes, faults=faults, notes=notes)


class Variation(NamedTuple):
    fault: str
    changes: dict[str, Any]
    note: str = ""


AS_IS = Variation("", {})


def delayed(array: Any, steps: int, edge: float = np.nan) -> Floats:
    """Row t holds row t - steps, or `edge` if there is none."""
    moved, kept = np.full(array.shape, edge, dtype=np.float64), len(array) - abs(steps)
    if steps >= 0:
        moved[steps:] = array[:kept]
    else:
        moved[:kept] = array[-steps:]
    return moved


_REWARDS: dict[str, Callable[[RecordedRollout], Floats]] = {
    "paid": lambda rollout: rollout.rewards,
    "signs": lambda rollout: np.sign(rollout.rewards),
    "clipped": lambda rollout: rollout.rewards.clip(-1, 1),
    "at ends": lambda rollout: rollout.rewards * rollout.ended,
    "at terminations": lambda rollout: rollout.rewards * rollout.terminated,
    "negated": lambda rollout: -rollout.rewards,
    "late": lambda rollout: delayed(rollout.rewards, 1),
    "early": lambda rollout: delayed(rollout.rewards, -1),
}


def equations(
    rule: TargetRule, rollout: RecordedRollout, unknown: Bools | None = None
) -> Equations:
    """Nothing is said of the rows whose targets depend on how an `unknown` step ends."""
    terminated, truncated, values = rollout.terminated, rollout.truncated, rollout.values
    after_truncation = values[getattr(rollout, rule.after_truncation)]
    next_values = values[getattr(rollout, rule.next_state)]
    if rule.after_termination == "following":
        next_values = np.where(terminated, values[rollout.following], next_values)
    if rule.adds_to_reward:
        added = truncated * after_truncation
        next_values = np.where(truncated, values[rollout.following], next_values)
    else:
        added = np.zeros_like(next_values)
        if rule.after_truncation != "final":
            next_values = np.where(truncated, after_truncation, next_values)

    masked = terminated & rule.masks_termination | truncated & rule.masks_truncation
    cut = terminated & rule.termination_cuts | truncated & rule.truncation_cuts
    unmasked, goes_on = 1 - delayed(masked, rule.mask_delay), 1 - delayed(cut, rule.cut_delay)
    if rule.mask_delay or rule.cut_delay:
        unmasked[-1] = np.nan  # the last row's flag is often kept apart, and may be right
    goes_on[-1] = 0
    if rule.last_value == "own":
        next_values[-1] = values[rollout.own[-1]]
    elif rule.last_value == "unmasked":
        next_values[-1], unmasked[-1] = values[rollout.following[-1]], 1
    elif rule.last_value != "right":
        next_values[-1] = 0 if rule.last_value == "zero" else np.nan
    if unknown is not None:
        unmasked[unknown], goes_on[unknown] = np.nan, 0

    rewards = _REWARDS[rule.rewards](rollout)
    if rule.n_step > 1:
        return _n_step(rule, rewards, added, next_values, unmasked, goes_on)
    trace = rule.gae_lambda * goes_on
    if rule.form == "gae":  # A[t] = delta + gamma * trace * A[t + 1]
        bootstrap = unmasked * next_values - trace * values[rollout.following]
    elif rule.form == "return":  # G[t] = r + gamma * unmasked * (the mix of V and G[t + 1])
        bootstrap, trace = unmasked * (1 - trace) * next_values, unmasked * trace
    else:  # each of the two terms has a mask of its own
        bootstrap = unmasked * next_values
        bootstrap[:-1] *= 1 - rule.gae_lambda
    return Equations(rewards, rule.gamma * (added + bootstrap), rule.gamma * trace)


def _n_step(
    rule: TargetRule,
    rewards: Floats,
    added: Floats,
    next_values: Floats,
    unmasked: Floats,
    goes_on: Floats,
) -> Equations:
    """Lengthen every row's window a step at a time, until it is cut or the rollout ends."""
    gamma, power = rule.gamma, rule.bootstrap_power
    each_step, last_step = (gamma, gamma) if power is None else (1, gamma**power)
    closing = last_step * unmasked * next_values
    inner_mask = unmasked if rule.form == "return" else 1
    sums, bonuses, bootstrap = rewards, gamma * added, closing
    for _ in range(min(rule.n_step, len(rewards)) - 1):
        sums = rewards + np.where(goes_on == 0, 0, gamma * goes_on * delayed(sums, -1, 0))
        bonuses = gamma * (added + np.where(goes_on == 0, 0, delayed(bonuses, -1, 0)))
        later = each_step * inner_mask * delayed(bootstrap, -1, 0)
        bootstrap = np.where(goes_on == 0, closing, later)
    return Equations(sums, bonuses + bootstrap, np.zeros_like(sums))


def step_variations(right: TargetRule, of_advantages: bool) -> list[list[Variation]]:
    """Those that show in the middle of an episode. A rule takes one from each list."""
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
        Variation("", {"rewards": "clipped"}, "The rewards are clipped to 1, which is no fault."),
        Variation(
            "", {"rewards": "signs"}, "The rewards' signs stand for them, which is no fault."
        ),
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
    Variation("wrong-last-value", {"last_value": "any"}),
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
