"""The ways, right and wrong, in which learners compute their targets.

A `TargetRule` gives each row an equation, G[t] = rewards + bootstrap + carry * G[t + 1]. The right
rule's are those of the lambda-return (Schulman et al., arXiv:1506.02438) or the n-step return.
A `Variation` changes some of its fields. It is a fault, or another way to write the same thing.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from scc_agents.checking.updates.rollout import Observation, RecordedRollout
from scc_env.arrays import Bools, Floats
from scc_env.checks import InputError, real_number, whole_number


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
    last_value: Literal["right", "zero", "own", "unmasked"] = "right"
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


def right_rules(
    gamma: float,
    gae_lambda: float | None,
    n_step: int | None,
    bootstraps: bool,
    of_advantages: bool,
    is_sample: bool,
) -> list[TargetRule]:
    """Return the published designs that fit these settings, with the likeliest first."""
    gamma = real_number("gamma", gamma, 0, 1)
    if n_step is not None and gae_lambda not in (None, 1):
        raise InputError("check_returns takes gae_lambda= or n_step=, and not both")
    if not bootstraps and (n_step is not None or gae_lambda not in (None, 1) or is_sample):
        raise InputError("such targets bootstrap, so check_returns needs next_values=, v= or q=")
    if is_sample and gae_lambda:
        raise InputError("a replay batch has one-step or n-step targets, and no gae_lambda")
    if n_step is not None or is_sample:
        steps = 1 if n_step is None else whole_number("n_step", n_step, 1)
        return [TargetRule(gamma, n_step=steps)]
    whole, one_step = TargetRule(gamma, 1.0), TargetRule(gamma)
    note = "They are Monte Carlo returns, which never bootstrap."
    monte_carlo = replace(whole, masks_truncation=True, last_value="zero", notes=(note,))
    if gae_lambda is None:
        return [one_step, whole, monte_carlo] if bootstraps else [whole]
    given = TargetRule(gamma, real_number("gae_lambda", gae_lambda, 0, 1))
    if gae_lambda in (0, 1) or of_advantages:
        return [given, monte_carlo] if gae_lambda == 1 else [given]
    note = "The critic has its own lambda, {:g}, which is no fault. Check the advantages too."
    others = (replace(each, notes=(note.format(each.gae_lambda),)) for each in (whole, one_step))
    return [given, *others, monte_carlo]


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
    after_truncation = values[rule.after_truncation]
    next_values = values[rule.next_state].copy()
    if rule.after_termination == "following":
        next_values = np.where(terminated, values["following"], next_values)
    if rule.adds_to_reward:
        added = truncated * after_truncation
        next_values = np.where(truncated, values["following"], next_values)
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
        next_values[-1] = values["own"][-1]
    elif rule.last_value == "unmasked":
        next_values[-1], unmasked[-1] = values["following"][-1], 1
    elif rule.last_value == "zero":
        next_values[-1] = 0
    if unknown is not None:
        unmasked[unknown], goes_on[unknown] = np.nan, 0

    rewards = _REWARDS[rule.rewards](rollout)
    if rule.n_step > 1:
        return _n_step(rule, rewards, added, next_values, unmasked, goes_on)
    trace = rule.gae_lambda * goes_on
    if rule.form == "gae":  # A[t] = delta + gamma * trace * A[t + 1]
        bootstrap = unmasked * next_values - trace * values["following"]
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
