"""A verdict on each term of a loss, from its gradient: the policy's, entropy's and critic's."""

from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from scc_agents.checking.updates.gradients import LossInput, is_another_networks
from scc_agents.checking.updates.loss_forms import PolicyBatch, policy_forms, proportional
from scc_env.arrays import Floats

FLOAT32, HALF = 1e-4, 3e-2  # the rounding that is allowed, as a share of the largest gradient
FEWEST_ROWS, ENOUGH_ROWS = 3, 12  # for any verdict, and for one that fits further terms
Inputs = dict[str, LossInput]


class Term(NamedTuple):
    reason: str = ""
    faults: frozenset[str] = frozenset()
    hidden: tuple[str, ...] = ()
    doubt: Literal["", "unexplained", "inconclusive"] = ""


def _fault(name: str, reason: str) -> Term:
    return Term(reason, frozenset([name]))


def _not_in_loss(name: str) -> Term:
    reason = (
        f"No gradient reaches this {name}=. Pass the tensor that the loss uses. If this is "
        "it, its term is missing from the loss, or its graph is cut."
    )
    return Term(reason, doubt="inconclusive")


def _weights(inputs: Inputs, count: int) -> Floats:
    mask = inputs.get("mask")
    if mask is None or count % mask.numbers.size:
        return np.ones(count)
    return mask.numbers.repeat(count // mask.numbers.size)


def _direct(loss: Any, inputs: Inputs, name: str, *others: str) -> Floats | None:
    """The gradient with respect to one input, but for what reaches it through the others."""
    gradient = inputs[name].gradient_of(loss)
    for other in others:
        if gradient is not None and other in inputs:
            indirect = inputs[other].passed_on(loss, inputs[name])
            gradient = gradient if indirect is None else gradient - indirect
    return gradient


def policy_term(loss: Any, inputs: Inputs, clip: float | None, precision: float) -> Term:
    gradient = _direct(loss, inputs, "log_probs", "entropy")
    if gradient is None:
        return _not_in_loss("log_probs")
    advantages, new = inputs["advantages"].numbers, inputs["log_probs"].numbers
    old = inputs["old_log_probs"].numbers if "old_log_probs" in inputs else None
    count, weights = len(advantages), _weights(inputs, len(gradient))
    if np.count_nonzero(weights) < FEWEST_ROWS or np.ptp(advantages) == 0:
        reason = f"It takes at least {FEWEST_ROWS} rows, whose advantages differ."
        return Term(reason, doubt="inconclusive")
    width = len(new) // count  # of an action whose log-probabilities are given one by one
    batches = [PolicyBatch(new, old, advantages.repeat(width), clip)]
    if width > 1 and old is not None:  # the loss may add them up before it takes the ratio
        new, old = (each.reshape(count, width).sum(axis=1).repeat(width) for each in (new, old))
        batches.append(PolicyBatch(new, old, batches[0].advantages, clip))
    # The loss may standardise the advantages that it was given.
    centred = batches[0].advantages - np.average(batches[0].advantages, weights=weights)
    batches += [replace(batch, advantages=centred) for batch in batches]
    if not gradient.any() and (stopped := _without_gradient(loss, inputs, batches[0])):
        return stopped
    named, size = _named(gradient, batches, weights, precision), np.abs(advantages).mean()
    if named and not named.faults:
        return named
    # With standardised advantages, a wrong broadcast multiplies by their mean, which is 0.
    if abs(advantages.mean()) < 1e-4 * size and np.abs(gradient).sum() < 1e-5 * size:
        reason = "The policy's gradient is 0 but for rounding, as the advantages' mean is."
        return _fault("advantage-broadcast", reason)
    return named or _unnamed(gradient, batches[0], weights, precision)


def _named(
    gradient: Floats, batches: list[PolicyBatch], weights: Floats, precision: float
) -> Term | None:
    batch = batches[0]
    forms = sorted((f for b in batches for f in policy_forms(b)), key=lambda f: len(f.faults))
    # An entropy or a KL penalty that is estimated from the log-probabilities adds some of these.
    penalties = [weights, weights * batch.log_probs]
    if batch.old_log_probs is not None:
        log_ratio = (batch.log_probs - batch.old_log_probs).clip(-80, 80)
        ratio = np.exp(log_ratio)
        penalties += [weights * each for each in (log_ratio, ratio, 1 / ratio, ratio * log_ratio)]
    has_room = len(np.unique(gradient)) >= ENOUGH_ROWS
    extras: list[list[Floats]] = [[], penalties] if has_room else [[]]
    attempts = [(form, others) for others in extras for form in forms]
    for form, others in sorted(attempts, key=lambda pair: bool(pair[0].faults)):
        if not proportional(gradient, weights * form.gradient, precision, *others):
            continue
        alike = {
            name
            for other in policy_forms(batch)
            if len(other.faults) == 1 and _alike(other.gradient, form.gradient, precision)
            for name in other.faults - form.faults
        }
        reason = f"The policy's gradient is {'that form' if form.faults else 'right'} in all "
        reason += f"{len(gradient):,} rows" + (", but for a penalty term." if others else ".")
        if form.faults and alike:
            reason += f" On this batch, {' or '.join(sorted(alike))} would give the same."
        if batch.old_log_probs is not None:  # in an update's first minibatch, all should be 1
            reason += f" The ratios run from {ratio.min():.3g} to {ratio.max():.3g}."
        hidden = _hidden(batch, precision)
        if "clip-missing" in hidden:
            reason += " No ratio is clipped yet: check a later minibatch too."
        return Term(reason, form.faults, hidden)
    return None


def _alike(one: Floats, other: Floats, precision: float) -> bool:
    rows = np.isfinite(one)
    return proportional(one[rows], other[rows], precision)


def _hidden(batch: PolicyBatch, precision: float) -> tuple[str, ...]:
    right, *forms = policy_forms(batch)
    shown: dict[str, bool] = {}
    for form in (each for each in forms if len(each.faults) == 1):
        (name,) = form.faults
        shown.setdefault(name, not _alike(right.gradient, form.gradient, precision))
    return tuple(name for name in shown if not shown[name])


def _without_gradient(loss: Any, inputs: Inputs, batch: PolicyBatch) -> Term | None:
    if not np.nan_to_num(policy_forms(batch)[0].gradient).any():
        return Term("Every ratio is clipped. Check an earlier minibatch.", doubt="inconclusive")
    if "old_log_probs" in inputs and inputs["old_log_probs"].gradient_of(loss) is not None:
        return Term("The old log-probabilities cancel the new ones' gradient.")
    return None


def _unnamed(gradient: Floats, batch: PolicyBatch, weights: Floats, precision: float) -> Term:
    """No form has this gradient. Rule out what a right loss may do, before calling it wrong."""
    advantages, moved = batch.advantages, gradient != 0
    unclipped = policy_forms(replace(batch, clip=None))[0].gradient * weights
    if not moved.any():
        return _fault("no-gradient", "The policy's gradient is 0 in every row.")
    if moved.sum() >= FEWEST_ROWS and proportional(gradient[moved], unclipped[moved], precision):
        reason = (
            f"The policy's gradient is right but for {np.count_nonzero(~moved):,} rows that have "
            "none. Pass the mask= that leaves them out, or the clip= that the loss uses."
        )
        return Term(reason, doubt="inconclusive")
    wrong = gradient * advantages > 0
    if batch.old_log_probs is None and not wrong.any() and np.ptp(np.sign(gradient[moved])):
        reason = (
            "Each row moves the right way, but they are weighted. Pass the weights as mask=, or "
            "old_log_probs= if they are ratios."
        )
        return Term(reason, doubt="inconclusive")
    if len(gradient) < ENOUGH_ROWS or (batch.old_log_probs is None and not wrong.any()):
        reason = "The policy's gradient has no known form. Check a larger batch, with its mask=."
        return Term(reason, doubt="inconclusive")
    reason = (
        f"The policy's gradient has no known form. In {wrong.sum():,} of {len(wrong):,} rows it "
        "goes against the advantage."
    )
    return Term(reason, doubt="unexplained")


def attachments(loss: Any, inputs: Inputs, precision: float) -> Term:
    """Gradients that flow into what should be constants."""
    faults, reasons = set(), []
    for name, trained, fault in (
        ("old_log_probs", "log_probs", "old-log-probs-attached"),
        ("returns", "values", "target-attached"),
    ):
        if name not in inputs or is_another_networks(inputs[name], inputs[trained]):
            continue
        gradient = inputs[name].gradient_of(loss)
        if gradient is not None and (gradient.any() or name == "old_log_probs"):
            faults.add(fault)
            reasons.append(f"The gradient reaches {name}.")
    if _policy_trains_advantages(loss, inputs, precision):
        faults.add("target-attached")
        reasons.append("The policy term's gradient reaches the advantages.")
    return Term(" ".join(reasons), frozenset(faults))


def _policy_trains_advantages(loss: Any, inputs: Inputs, precision: float) -> bool:
    """A critic's loss may be written in the advantages, and then rightly has a gradient there."""
    gradient, advantages = inputs["advantages"].gradient_of(loss), inputs["advantages"].numbers
    if gradient is None or not gradient.any() or len(gradient) < FEWEST_ROWS:
        return False
    return not _is_regression(gradient, advantages, _weights(inputs, len(gradient)), precision)


def entropy_term(loss: Any, inputs: Inputs) -> Term:
    entropy, log_probs = inputs["entropy"].numbers, inputs["log_probs"].numbers
    gradient = inputs["entropy"].gradient_of(loss)
    if not inputs["entropy"].attached:  # as a Gaussian's, if its spread is fixed
        return Term("The entropy has no gradient.", hidden=("entropy-sign",))
    if gradient is None:
        return _not_in_loss("entropy")
    if not gradient.any():
        return Term("The entropy's coefficient is 0.", hidden=("entropy-sign",))
    faults, reasons = set(), []
    if gradient.sum() > 0:
        faults.add("entropy-sign")
        reasons.append("The loss rises with the entropy.")
    one_action = -np.exp(log_probs.clip(max=80)) * log_probs
    forms = one_action, one_action.mean(keepdims=True), one_action.sum(keepdims=True)
    if any(each.shape == entropy.shape and np.allclose(entropy, each, 1e-5, 0) for each in forms):
        faults.add("entropy-of-one-action")
        reasons.append("The entropy is -p log p of the actions taken.")
    return Term(" ".join(reasons), frozenset(faults))


def value_term(loss: Any, inputs: Inputs, precision: float) -> Term:
    gradient = _direct(loss, inputs, "values", "returns")
    if gradient is None:
        return _not_in_loss("values")
    values, returns = inputs["values"].numbers, inputs["returns"].numbers
    errors, weights = values - returns, _weights(inputs, len(values))
    moved = gradient != 0
    if moved.sum() < FEWEST_ROWS or np.ptp(returns) == 0:
        return Term("Too few values have a gradient to check it.", hidden=("value-broadcast",))
    # Subtracting in float32 leaves a small error uncertain in proportion to the values.
    precision += 1e-6 * np.abs(values).max() / max(np.abs(errors).max(), 1e-30)

    if _is_regression(gradient, errors, weights, precision):
        still, sizes = ~moved & (weights != 0) & (errors != 0), np.abs(errors)
        is_split = min(len(np.unique(sizes[rows])) for rows in (still, moved)) >= ENOUGH_ROWS
        if is_split and sizes[still].min() > sizes[moved].max():
            reason = (
                f"No value that is over {sizes[moved].max():.3g} from its target has a gradient."
            )
            return _fault("value-loss-clamped", reason)
        clipped = f", but for {still.sum():,} rows that are taken to be clipped" * bool(still.any())
        return Term(f"The critic's is right{clipped}.")
    if _is_regression(-gradient, errors, weights, precision):
        return _fault("value-sign", "The critic's gradient is the right one's negative.")
    if _follows_values_alone(gradient, values, precision):
        return _fault("value-broadcast", "A value's gradient does not depend on its own target.")
    log_probs = inputs["log_probs"].numbers
    if len(log_probs) == len(values) >= ENOUGH_ROWS:
        if "old_log_probs" in inputs:
            log_probs = np.exp((log_probs - inputs["old_log_probs"].numbers).clip(max=80))
        slopes = weights * errors, weights * errors.clip(-1, 1)  # squared, and Huber
        if proportional(gradient, weights * log_probs, precision, *slopes):
            return _fault("target-attached", "The policy term's gradient reaches the values.")
    if _trains_bootstraps(loss, inputs, precision):
        return _fault("target-attached", "The gradient reaches the values that are bootstrapped.")
    wrong = np.count_nonzero(gradient * errors < 0)
    reason = (
        f"The critic's gradient has no known form. It moves {wrong:,} of {len(values):,} values "
        "away from their targets."
    )
    is_wrong = wrong and len(values) >= ENOUGH_ROWS
    return Term(reason, doubt="unexplained" if is_wrong else "inconclusive")


def _trains_bootstraps(loss: Any, inputs: Inputs, precision: float) -> bool:
    """A critic's loss that is written in the advantages must move each value by its own alone."""
    advantages = inputs["advantages"]
    own, passed = advantages.gradient_of(loss), advantages.passed_on(loss, inputs["values"])
    if own is None or passed is None or own.shape != passed.shape:
        return False
    is_critics = _is_regression(own, advantages.numbers, _weights(inputs, len(own)), precision)
    return is_critics and not proportional(-passed, own, precision)


def _is_regression(gradient: Floats, errors: Floats, weights: Floats, precision: float) -> bool:
    """Whether it is that of a squared, Huber or absolute error, in the rows that have one."""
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


def _follows_values_alone(gradient: Floats, values: Floats, precision: float) -> bool:
    """Broadcast, any convex loss gives each row a gradient that only rises with its own value."""
    ordered = gradient[np.argsort(values, kind="stable")]
    return bool((np.diff(ordered) >= -precision * np.abs(gradient).max()).all())
