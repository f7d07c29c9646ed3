"""From the rule that gives a learner's targets, or the lack of one, to a verdict in words."""

from dataclasses import replace

import numpy as np

from scc_agents.checking.updates.result import ReturnsCheck
from scc_agents.checking.updates.target_doubts import doubt_about
from scc_agents.checking.updates.target_matching import (
    ENOUGH_ROWS,
    FEWEST_ROWS,
    UNSCALED,
    InOrder,
    Sampled,
    Scaling,
    Targets,
    fitted,
)
from scc_agents.checking.updates.target_rules import TargetRule
from scc_agents.checking.updates.target_search import (
    Explanation,
    explain,
    explain_short,
    hidden_faults,
)
from scc_env.arrays import Bools

_MORE_STEPS = "Check a longer rollout, with several episodes' ends."


def inconclusive(*reasons: str) -> ReturnsCheck:
    return ReturnsCheck("inconclusive", reasons)


def judge(
    targets: Targets, right: TargetRule, precision: float, has_critic: bool, lambda_is_assumed: bool
) -> ReturnsCheck:
    rollout, count = targets.rollout, int(targets.rows.sum())
    found = (explain_short if count < FEWEST_ROWS else explain)(targets, right, precision)
    if found is None and count < FEWEST_ROWS:
        return inconclusive(f"So few rows ({count}) could fit by chance.", _MORE_STEPS)
    if has_critic and not rollout.values.any():
        return inconclusive(
            "The critic is 0 everywhere, so no bootstrap shows. Give it random values, or check a "
            "later update."
        )
    if found is None:
        return _without_a_rule(targets, right, precision)

    rule, scaling = found
    faults, notes = set(rule.faults), [*rule.notes, scaling.note]
    if lambda_is_assumed and "wrong-lambda" in faults and 0 <= round(rule.gae_lambda, 4) < 1:
        faults.remove("wrong-lambda")
        right = replace(right, gae_lambda=rule.gae_lambda)
        if not faults:
            return inconclusive(*notes, "If that is meant, pass it.")
    wrong = np.abs(targets.errors(right, scaling)) > precision * targets.size(scaling)
    wrong &= targets.rows
    if len(faults) > 1 and not wrong[-1].any():  # the other faults stop short of the last step
        faults.discard("wrong-last-value")
    hidden = hidden_faults(targets, right, precision)
    if faults:
        reasons = [f"With {'that' if len(faults) == 1 else 'those'}, all {count:,} rows match."]
        reasons += [*notes, _first_wrong(targets, right, scaling, wrong)]
    else:
        reasons, wrong = [f"All {count:,} rows match.", *notes], np.zeros_like(wrong)
    if (filler := _learned_filler(targets, found, precision)).any():
        faults.add("autoreset-filler")
        wrong |= filler
        reasons.append(
            f"{filler.sum():,} rows only reset a game and have targets like any other, the first "
            f"at {np.argwhere(filler)[0].tolist()}. If your loss leaves them out, pass its mask=."
        )
    if not faults and not rollout.ended.any():
        return inconclusive(*reasons, "But no episode ends in them.", _MORE_STEPS)
    if not has_critic and (rollout.truncated.any() or not rollout.ended[-1].all()):
        reasons.append("With no critic, a truncation or the last step is taken to end the return.")
    hidden = tuple(name for name in hidden if name not in faults)
    return ReturnsCheck.naming(faults, *reasons, hidden=hidden, wrong=wrong)


def _learned_filler(targets: Targets, found: Explanation, precision: float) -> Bools:
    """The steps that only reset a game, if the learner gave them targets as it does real ones."""
    tolerance = precision * targets.size(found.scaling)
    if isinstance(targets, Sampled):
        return np.abs(targets.errors(*found, filler=False)) > tolerance
    errors = np.abs(targets.errors(*found))
    rows = targets.filler & np.isfinite(errors)
    blank = np.abs(targets.given[rows]).max(initial=0) <= tolerance
    return rows & (not blank and errors[rows].max() <= tolerance)


def _without_a_rule(targets: Targets, right: TargetRule, precision: float) -> ReturnsCheck:
    count = int(targets.rows.sum())
    if count < ENOUGH_ROWS:
        return inconclusive(
            f"They do not match, but {count} rows are too few to say why.", _MORE_STEPS
        )
    if doubt := doubt_about(targets, right, precision):
        return inconclusive(doubt)
    scaling = UNSCALED
    if isinstance(targets, InOrder) and targets.is_centred and targets.given.any():
        left, rewards, values, ones = targets.terms(right)[:, targets.rows]
        scale, offset = fitted(left, rewards + values, ones)
        scaling = Scaling(scale, scale, offset)
    wrong = targets.rows & (np.abs(targets.errors(right, scaling)) > precision * targets.size())
    reasons = _tally(targets, wrong), _first_wrong(targets, right, scaling, wrong)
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


def _tally(targets: Targets, wrong: Bools) -> str:
    if isinstance(targets, Sampled):
        return f"{wrong.sum():,} of {wrong.size:,} rows have a target that no recorded step gives."
    kinds = {name: rows & targets.rows for name, rows in _kinds(targets).items()}
    counts = (f"{wrong[r].sum():,} of {r.sum():,} {name}s" for name, r in kinds.items() if r.any())
    return f"The wrong rows are {', '.join(counts)}."


def _first_wrong(targets: Targets, right: TargetRule, scaling: Scaling, wrong: Bools) -> str:
    if not wrong.any():
        return ""
    row = tuple(np.argwhere(wrong)[0].tolist())
    given = targets.given[row]
    wanted = given - targets.errors(right, scaling)[row]
    if isinstance(targets, InOrder):
        kind = next(name for name, rows in _kinds(targets).items() if rows[row])
        place = f"{list(row)} ({kind}, reward {targets.rollout.rewards[row]:.4g})"
        return f"The first wrong row is {place}: it has {given:.4g}, and should have {wanted:.4g}."
    if np.isinf(wanted):
        return f"In row {row[0]}, that action was never taken at that observation."
    return (
        f"The first is row {row[0]}: it has {given:.4g}, and the nearest right one is {wanted:.4g}."
    )
