"""`check_loss`: compare a loss's gradient with those of REINFORCE, A2C and PPO."""

from dataclasses import replace
from typing import Any

import numpy as np

from scc_agents.checking.updates.gradients import LossInput, is_another_networks, is_tensor, leaves
from scc_agents.checking.updates.policy_loss import (
    FEWEST_ROWS,
    PolicyBatch,
    factors_of,
    policy_term,
)
from scc_agents.checking.updates.result import ONE_ROW, LossCheck, Term
from scc_agents.checking.updates.value_loss import is_regression, value_term
from scc_env.arrays import Floats
from scc_env.checks import InputError, real_number, whole_number

FLOAT32, HALF = 1e-4, 3e-2  # The rounding that is allowed, as a share of the largest gradient.
Inputs = dict[str, LossInput]


def check_loss(
    loss: Any,
    *,
    log_probs: Any,
    advantages: Any,
    old_log_probs: Any = None,
    clip: float | tuple[float, float] | None = None,
    entropy: Any = None,
    values: Any = None,
    returns: Any = None,
    mask: Any = None,
    ref_log_probs: Any = None,
    old_values: Any = None,
    updates: int | None = None,
) -> LossCheck:
    """Say whether a torch loss moves the policy and the critic rightly. Call it before backward().

        print(check_loss(loss, log_probs=new, old_log_probs=old, advantages=advantages, clip=0.2,
                         entropy=entropy, values=values, returns=returns))

    Pass the tensors that the loss was computed from, or lists of one for each step.
    `log_probs` are those of the actions taken. `mask` has each row's weight in the loss, if they
    differ. `clip` may be a pair, for below and above 1. `ref_log_probs` are those of a KL penalty's
    reference policy. `updates` is how often the policy has changed since it took these actions.
    PPO's clipping shows only once the policy has moved, so check a late minibatch.
    """
    if not is_tensor(loss) or loss.numel() != 1:
        shown = f"of shape {tuple(loss.shape)}" if is_tensor(loss) else f"{loss!r:.60}"
        raise InputError(f"loss must be a torch tensor of one number, not {shown}")
    if not loss.isfinite().all():
        is_one_row = is_tensor(advantages) and advantages.numel() == 1
        raise InputError("loss is NaN or infinite" + (f". {ONE_ROW}" if is_one_row else ""))
    if (values is None) != (returns is None):
        raise InputError("check_loss needs both values= and returns=, or neither")
    if clip is not None:
        low, high = clip if isinstance(clip, tuple | list) and len(clip) == 2 else (clip, clip)
        clip = real_number("clip", low, 0, np.inf), real_number("clip", high, 0, np.inf)
        if old_log_probs is None:
            raise InputError("clip= bounds a ratio, so check_loss needs old_log_probs= too")
    updates = None if updates is None else whole_number("updates", updates, 0)
    optional = {"old_log_probs": old_log_probs, "ref_log_probs": ref_log_probs, "entropy": entropy}
    optional |= {"values": values, "returns": returns, "old_values": old_values, "mask": mask}
    given = {"log_probs": log_probs, "advantages": advantages}
    given |= {name: each for name, each in optional.items() if each is not None}
    inputs = {name: LossInput(name, each) for name, each in given.items()}
    rows = inputs["log_probs"].numbers.size
    is_square = rows > 1 and inputs["advantages"].shape == (rows, rows)
    if is_square:  # a column was subtracted from a row. The diagonal is what was meant.
        inputs["advantages"] = LossInput("advantages", inputs["advantages"].numbers[:: rows + 1])
    _require_shapes(inputs)
    if not inputs["log_probs"].attached:
        raise InputError(
            "log_probs has no gradient. Pass the tensor that the loss was computed from. If this "
            "is it, the policy cannot learn: look for torch.tensor(), .item(), .detach() or no_grad"
        )
    if not loss.requires_grad or not leaves(inputs["log_probs"].attached) <= leaves([loss]):
        return LossCheck("no-gradient", ("The loss does not depend on the policy's parameters.",))

    precision = HALF if any(each.is_half for each in inputs.values()) else FLOAT32
    if is_square:
        reason = f"For {rows:,} rows, the advantages have shape ({rows}, {rows})."
        policy = Term.naming("advantage-broadcast", reason)
    elif (gradient := _direct(loss, inputs, "log_probs", "entropy")) is None:
        policy = _not_in_loss("log_probs")
    else:
        policy = policy_term(gradient, _policy_readings(inputs, clip), precision)
    terms = [policy, *_attachments(loss, inputs, precision, is_known=not policy.doubt)]
    if any("old-log-probs-attached" in term.faults for term in terms):
        terms.remove(policy)  # The old log-probabilities may cancel the new ones' gradient.
    elif old_log_probs is not None:
        terms.append(_staleness(inputs, updates))
    if entropy is not None:
        terms.append(_entropy(loss, inputs))
    if values is not None:
        terms.append(_critic(loss, inputs, precision))

    faults = {name for term in terms for name in term.faults}
    reasons = tuple(term.reason for term in terms)
    hidden = tuple(name for term in terms for name in term.hidden if name not in faults)
    for verdict in "unexplained", "inconclusive":
        if not faults and any(term.doubt == verdict for term in terms):
            return LossCheck(verdict, reasons, hidden=hidden)
    return LossCheck.naming(faults, *reasons, hidden=hidden)


def _require_shapes(inputs: Inputs) -> None:
    rows, log_probs = inputs["advantages"].numbers.size, inputs["log_probs"]
    sizes = rows, rows * log_probs.shape[-1] if len(log_probs.shape) > 1 else rows
    if not rows or log_probs.numbers.size not in sizes:
        raise InputError(
            f"log_probs has shape {log_probs.shape}, and advantages {inputs['advantages'].shape}: "
            "each needs one number for each row"
        )
    likes = dict.fromkeys(["old_log_probs", "ref_log_probs", "mask"], log_probs)
    likes |= dict.fromkeys(["returns", "old_values"], inputs.get("values", log_probs))
    for name, given in inputs.items():
        like = likes.get(name, given)
        if given.numbers.size not in (like.numbers.size, rows * (name == "mask")):
            raise InputError(f"{name} has shape {given.shape}, but {like.name} has {like.shape}")


def _numbers(inputs: Inputs, name: str) -> Floats | None:
    return inputs[name].numbers if name in inputs else None


def _weights(inputs: Inputs, count: int) -> Floats:
    mask = _numbers(inputs, "mask")
    return np.ones(count) if mask is None or count % mask.size else mask.repeat(count // mask.size)


def _direct(loss: Any, inputs: Inputs, name: str, other: str) -> Floats | None:
    """Return the gradient with respect to one input, less what reaches it through another."""
    gradient = inputs[name].gradient_of(loss)
    if gradient is None or other not in inputs:
        return gradient
    indirect = inputs[other].passed_on(loss, inputs[name])
    return gradient if indirect is None else gradient - indirect


def _not_in_loss(name: str) -> Term:
    return Term.doubting(
        f"No gradient reaches this {name}=. Pass the tensor that the loss uses, with torch.compile "
        "off. If this is that tensor, its term is missing from the loss, or its graph is cut."
    )


def _policy_readings(inputs: Inputs, clip: tuple[float, float] | None) -> list[PolicyBatch]:
    """Return the ways in which a loss may treat a row of several log-probabilities."""
    new, advantages = inputs["log_probs"].numbers, inputs["advantages"].numbers
    old, reference = _numbers(inputs, "old_log_probs"), _numbers(inputs, "ref_log_probs")
    weights, width = _weights(inputs, len(new)), len(new) // len(advantages)
    readings = [batch := PolicyBatch(new, old, reference, advantages.repeat(width), weights, clip)]

    def summed(numbers: Floats) -> Floats:
        size = inputs["log_probs"].shape[-1]
        return np.asarray(numbers.reshape(-1, size).sum(axis=1).repeat(size))

    if len(inputs["log_probs"].shape) > 1 and "mask" in inputs:  # It may average each sequence.
        readings.append(replace(batch, weights=weights / summed(weights).clip(1e-30)))
    if width > 1 and old is not None:  # It may add them up before it takes the ratio.
        readings.append(replace(batch, new=summed(new), old=summed(old)))
    return readings


def _staleness(inputs: Inputs, updates: int | None) -> Term:
    """Judge ratios that are all exactly 1, which is right until the policy is first updated."""
    new, old = inputs["log_probs"], inputs["old_log_probs"]
    if updates == 0 or not np.array_equal(new.numbers, old.numbers):
        return Term()
    if updates:
        return Term.naming("ratio-always-one", "The policy has been updated, but every ratio is 1.")
    if not old.shares_memory(new):
        return Term(hidden=("ratio-always-one",))
    values, old_values = _numbers(inputs, "values"), _numbers(inputs, "old_values")
    if not (values is None or old_values is None or np.allclose(values, old_values, 1e-3, 1e-4)):
        return Term.naming("ratio-always-one", "The values have moved, but every ratio is 1.")
    return Term.doubting(
        "old_log_probs is log_probs detached. That is right in a batch's first update, and is "
        "ratio-always-one in any later one. Pass updates=, the number that came before this one."
    )


def _attachments(loss: Any, inputs: Inputs, precision: float, is_known: bool) -> list[Term]:
    """Find gradients that flow into what should be constants, if the policy's form `is_known`."""
    terms = []
    for name, trained, fault in (
        ("old_log_probs", "log_probs", "old-log-probs-attached"),
        ("returns", "values", "target-attached"),
    ):
        if name in inputs and not is_another_networks(inputs[name], inputs[trained]):
            gradient = inputs[name].gradient_of(loss)
            if gradient is not None and (gradient.any() or name == "old_log_probs"):
                terms.append(Term.naming(fault, f"The gradient reaches {name}."))
    # A critic's loss may be written in the advantages, and then rightly has a gradient there.
    gradient, advantages = inputs["advantages"].gradient_of(loss), inputs["advantages"].numbers
    if not is_known or gradient is None or np.count_nonzero(gradient) < FEWEST_ROWS:
        return terms
    if not is_regression(gradient, advantages, _weights(inputs, len(gradient)), precision):
        terms.append(Term.naming("target-attached", "The policy term trains the advantages."))
    return terms


def _entropy(loss: Any, inputs: Inputs) -> Term:
    entropy, log_probs = inputs["entropy"].numbers, inputs["log_probs"].numbers
    gradient = inputs["entropy"].gradient_of(loss)
    if inputs["entropy"].attached and gradient is None:
        return _not_in_loss("entropy")
    if gradient is None or not gradient.any():  # A Gaussian with a fixed spread has none.
        return Term("The entropy has no gradient.", hidden=("entropy-sign",))
    found = {"entropy-sign": "The loss rises with the entropy."} if gradient.sum() > 0 else {}
    one_action = -np.exp(log_probs.clip(max=80)) * log_probs
    forms = one_action, one_action.mean(keepdims=True), one_action.sum(keepdims=True)
    if any(each.shape == entropy.shape and np.allclose(entropy, each, 1e-5, 0) for each in forms):
        found["entropy-of-one-action"] = "The entropy is -p log p of the actions taken."
    return Term(" ".join(found.values()), frozenset(found))


def _critic(loss: Any, inputs: Inputs, precision: float) -> Term:
    if (gradient := _direct(loss, inputs, "values", "returns")) is None:
        return _not_in_loss("values")
    values, returns = inputs["values"].numbers, inputs["returns"].numbers
    scores, weights = inputs["log_probs"].numbers, _weights(inputs, len(values))
    if "old_log_probs" in inputs:
        scores = np.exp((scores - inputs["old_log_probs"].numbers).clip(max=80))
    old = _numbers(inputs, "old_values")
    if term := value_term(gradient, values, returns, old, weights, scores, precision):
        return term
    # A critic's loss that is written in the advantages must move each value by its own alone.
    advantages = inputs["advantages"]
    own, passed = advantages.gradient_of(loss), advantages.passed_on(loss, inputs["values"])
    if own is not None and passed is not None and own.shape == passed.shape:
        is_critics = is_regression(own, advantages.numbers, weights, precision)
        if is_critics and factors_of(-passed, own, precision) is None:
            return Term.naming("target-attached", "The gradient reaches the bootstrapped values.")
    return Term.doubting(
        "The critic's gradient has no known form. Pass the values= and returns= that the loss "
        "compares, in the same units, and any mask=."
    )
