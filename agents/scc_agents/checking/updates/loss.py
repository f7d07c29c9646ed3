"""`check_loss`: compare a loss's gradient with those of REINFORCE, A2C and PPO."""

from typing import Any

import numpy as np

from scc_agents.checking.updates.gradients import LossInput, is_tensor, leaves
from scc_agents.checking.updates.loss_terms import (
    FLOAT32,
    HALF,
    Term,
    attachments,
    entropy_term,
    policy_term,
    value_term,
)
from scc_agents.checking.updates.result import ONE_ROW, LossCheck
from scc_env.checks import InputError, real_number


def check_loss(
    loss: Any,
    *,
    log_probs: Any,
    advantages: Any,
    old_log_probs: Any = None,
    clip: float | None = None,
    entropy: Any = None,
    values: Any = None,
    returns: Any = None,
    mask: Any = None,
) -> LossCheck:
    """Say whether a torch loss moves the policy and the critic rightly. Call it before backward().

        print(check_loss(loss, log_probs=new, old_log_probs=old, advantages=advantages, clip=0.2,
                         entropy=entropy, values=values, returns=returns))

    Pass the tensors that the loss was computed from, or lists of one for each step.
    `log_probs` are those of the actions taken. `mask` has each row's weight in the loss, if they
    differ. PPO's clipping shows only once the policy has moved, so check a late minibatch.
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
        clip = real_number("clip", clip, 0, np.inf)
        if old_log_probs is None:
            raise InputError("clip= bounds a ratio, so check_loss needs old_log_probs= too")
    optional = {"old_log_probs": old_log_probs, "entropy": entropy, "mask": mask}
    optional |= {"values": values, "returns": returns}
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
        terms = [Term(reason, frozenset(["advantage-broadcast"]))]
    else:
        terms = [policy_term(loss, inputs, clip, precision)]
    terms.append(attachments(loss, inputs, precision))
    if entropy is not None:
        terms.append(entropy_term(loss, inputs))
    if values is not None:
        terms.append(value_term(loss, inputs, precision))
    return _combined(terms)


def _require_shapes(inputs: dict[str, LossInput]) -> None:
    rows, log_probs = inputs["advantages"].numbers.size, inputs["log_probs"]
    per_dimension = (
        len(log_probs.shape) > 1 and log_probs.numbers.size == rows * log_probs.shape[-1]
    )
    if not rows or not (log_probs.numbers.size == rows or per_dimension):
        raise InputError(
            f"log_probs has shape {log_probs.shape}, and advantages {inputs['advantages'].shape}: "
            "each needs one number for each row"
        )
    for name, like in ("old_log_probs", "log_probs"), ("returns", "values"), ("mask", "advantages"):
        if name in inputs and inputs[name].numbers.size != inputs[like].numbers.size:
            raise InputError(
                f"{name} has shape {inputs[name].shape}, but {like} has {inputs[like].shape}"
            )


def _combined(terms: list[Term]) -> LossCheck:
    faults = {name for term in terms for name in term.faults}
    reasons = tuple(term.reason for term in terms)
    hidden = tuple(name for term in terms for name in term.hidden if name not in faults)
    for verdict in "unexplained", "inconclusive":
        if not faults and any(term.doubt == verdict for term in terms):
            return LossCheck(verdict, reasons, hidden=hidden)
    return LossCheck.naming(faults, *reasons, hidden=hidden)
