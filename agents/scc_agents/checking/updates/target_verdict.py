"""From the rule that gives a learner's targets, or the lack of one, to a verdict in words."""

from dataclasses import dataclass, replace

import numpy as np

from scc_agents.checking.inputs import Learned
from scc_agents.checking.updates.result import ReturnsCheck, inconclusive
from scc_agents.checking.updates.target_matching import (
    ENOUGH_ROWS,
    FEWEST_ROWS,
    UNSCALED,
    InOrder,
    Sampled,
    Scaling,
    Targets,
)
from scc_agents.checking.updates.target_rules import TargetRule
from scc_agents.checking.updates.target_search import Explanation, explain, hidden_faults
from scc_env.arrays import Bools

_MORE_STEPS = "Check a longer rollout, with several episodes' ends."


@dataclass(frozen=True)
class Claim:
    """What the user has said of the targets."""

    rules: list[TargetRule]  # the right ways to compute them, with the likeliest first
    precision: float
    critic: tuple[str, Learned] | None  # `v` or `q`, with its name
    bootstraps: bool  # whether a critic or its values were given
    has_horizon: bool  # whether lambda or the number of steps was given
    finite_horizon: bool
    missing: str  # what to pass before a mismatch proves anything, or else empty
    limit_wins: bool = False  # whether a step that terminates at the time limit is a truncation


def judge(targets: Targets, claim: Claim) -> ReturnsCheck:
    """Name the faults of a rule that gives every row, or else say what is known."""
    rollout, count, precision = targets.rollout, int(targets.rows.sum()), claim.precision
    found = explain(targets, claim.rules, precision)
    if found is None and count < FEWEST_ROWS:
        return inconclusive(f"So few rows ({count}) could fit by chance.", _MORE_STEPS)
    if claim.bootstraps and not targets.has_values:
        return inconclusive(
            "The critic is 0 everywhere, so no bootstrap shows. Give it random values, or check a "
            "later update."
        )
    if found is None:
        return _without_a_rule(targets, claim)

    right, rule, scaling = found
    faults, notes = set(rule.faults), [*rule.notes, scaling.note]
    if not claim.has_horizon and "wrong-lambda" in faults and 0 <= round(rule.gae_lambda, 4) <= 1:
        faults.remove("wrong-lambda")
        right = replace(right, gae_lambda=rule.gae_lambda)
        if not faults:
            return inconclusive(*notes, "If that is meant, pass it.")
    if claim.finite_horizon:  # Only a reset is left to truncate, and it may be the time limit.
        faults.discard("truncation-as-end")
    wrong = np.abs(targets.errors(right, scaling)) > precision * targets.size(scaling)
    wrong &= targets.rows & bool(faults)
    if len(faults) > 1 and not wrong[-1].any():  # The other faults stop short of the last step.
        faults.discard("wrong-last-value")
    opening = f"With {'that' if len(faults) == 1 else 'those'}, all" if faults else "All"
    reasons = [f"{opening} {count:,} rows match.", *notes]
    reasons.append(_first_wrong(targets, right, scaling, wrong))
    if (filler := _learned_filler(targets, found, precision)).any():
        faults.add("autoreset-filler")
        wrong |= filler
        reasons.append(
            f"{filler.sum():,} rows only reset a game and have targets like any other, the first "
            f"at {np.argwhere(filler)[0].tolist()}. If your loss leaves them out, pass its mask=."
        )
    if not faults and not rollout.ended.any():
        return inconclusive(*reasons, "But no episode ends in them.", _MORE_STEPS)
    if not claim.bootstraps and (rollout.truncated.any() or not rollout.ended[-1].all()):
        reasons.append("With no critic, a truncation or the last step is taken to end the return.")
    hidden = tuple(name for name in hidden_faults(targets, right, precision) if name not in faults)
    return ReturnsCheck.naming(faults, *reasons, hidden=hidden, wrong=wrong)


def _learned_filler(targets: Targets, found: Explanation, precision: float) -> Bools:
    """Return the steps that only reset a game, if they have targets as real steps do."""
    tolerance = precision * targets.size(found.scaling)
    if isinstance(targets, Sampled):
        return np.abs(targets.errors(found.rule, filler=False)) > tolerance
    errors = np.abs(targets.errors(found.rule, found.scaling))
    rows = targets.filler & np.isfinite(errors)
    blank = np.abs(targets.given[rows]).max(initial=0) <= tolerance
    return rows & (not blank and errors[rows].max() <= tolerance)


def _without_a_rule(targets: Targets, claim: Claim) -> ReturnsCheck:
    """Call the targets wrong only if no argument that is missing could make them right."""
    right, tolerance = claim.rules[0], claim.precision * targets.size()
    wrong = targets.rows & (np.abs(targets.errors(right)) > tolerance)
    tally = f"The right rule does not give {wrong.sum():,} of {targets.rows.sum():,} rows."
    if isinstance(targets, InOrder):
        kinds = {name: np.sum(rows & wrong) for name, rows in _kinds(targets).items()}
        tally += f" They are {', '.join(f'{n:,} {name}s' for name, n in kinds.items() if n)}."
    elif claim.missing:
        tally += " Those may come from an env that was not recorded."
    if targets.rows.sum() < ENOUGH_ROWS:
        return inconclusive(tally, _MORE_STEPS)
    if doubt := claim.missing or targets.doubt(right, claim.has_horizon):
        return inconclusive(tally, doubt)
    reasons = tally, _first_wrong(targets, right, UNSCALED, wrong)
    return ReturnsCheck("unexplained", reasons, wrong=wrong)


def _kinds(targets: InOrder) -> dict[str, Bools]:
    rollout = targets.rollout
    last = np.zeros_like(rollout.ended)
    last[-1] = ~rollout.ended[-1]
    return {
        "termination": rollout.terminated,
        "truncation": rollout.truncated,
        "last step": last,
        "ordinary step": ~rollout.ended & ~last,
    }


def _first_wrong(targets: Targets, right: TargetRule, scaling: Scaling, wrong: Bools) -> str:
    if not wrong.any():
        return ""
    row = tuple(np.argwhere(wrong)[0].tolist())
    given, place = targets.given[row], str(list(row))
    wanted = f", and should have {given - targets.errors(right, scaling)[row]:.4g}"
    if isinstance(targets, InOrder):
        kind = next(name for name, rows in _kinds(targets).items() if rows[row])
        place += f" ({kind}, reward {targets.rollout.rewards[row]:.4g})"
        if targets.rollout.unknown[row]:
            wanted = ", and its next value is not that of the observation that it led to"
    return f"The first wrong row is {place}: it has {given:.4g}{wanted}."
