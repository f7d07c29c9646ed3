"""A small learner's losses, with switches that plant faults.

Each function returns `check_loss`'s arguments for one minibatch, some steps into an update.
"""

from collections.abc import Collection
from typing import Any

import torch
from torch.distributions import Categorical, Normal
from torch.nn import functional

Bugs = Collection[str]
Arguments = dict[str, Any]
ROWS, FEATURES, ACTIONS, CLIP = 64, 8, 3, 0.2


def _distribution(outputs: torch.Tensor, bugs: Bugs) -> Any:
    if "gaussian" in bugs:
        return torch.distributions.Independent(Normal(outputs, 1.0), 1)
    if "logits as probs" in bugs:
        return Categorical(probs=outputs.abs())
    return Categorical(logits=outputs)


def _forward(seed: int, bugs: Bugs) -> Arguments:
    """The rollout's figures, and the networks' outputs after they have moved."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        network, obs = torch.nn.Linear(FEATURES, ACTIONS + 1), torch.randn(ROWS, FEATURES)
        before = network(obs) + (0 if "first minibatch" in bugs else 0.25) * torch.randn(ROWS, 4)
        offered = torch.tensor([0, 0, -1e9 if "mask only when acting" in bugs else 0])
        acting = _distribution(before[:, :-1] + offered, bugs)
        actions, noise = acting.sample(), torch.randn(ROWS)
    now = network(obs)
    policy, old_values = _distribution(now[:, :-1], bugs), before[:, -1].detach()
    old_log_probs, values = acting.log_prob(actions), now[:, -1]
    if "other temperature when acting" in bugs:
        old_log_probs = Categorical(logits=before[:, :-1] / 0.7).log_prob(actions)
    returns = old_values + noise + 0.3
    if "bootstrap attached" in bugs:
        returns = noise + 0.8 * values.roll(1)
    advantages = returns.detach() - (values if "baseline attached" in bugs else old_values)
    if "baseline column" in bugs:
        advantages = returns - old_values[:, None]
    log_probs = policy.log_prob(actions)
    if "old is new" in bugs:
        old_log_probs = log_probs
    return {
        "log_probs": log_probs,
        "old_log_probs": old_log_probs if "old attached" in bugs else old_log_probs.detach(),
        "advantages": _standardised(advantages) if "standardised" in bugs else advantages,
        "entropy": -log_probs.exp() * log_probs if "one action" in bugs else policy.entropy(),
        "values": values,
        "old_values": old_values,
        "returns": returns,
    }


def _standardised(advantages: torch.Tensor) -> torch.Tensor:
    centred = advantages - advantages.mean()
    return centred / ((centred.square().sum() / (len(centred) - 1)).sqrt() + 1e-8)


def _value_loss(batch: Arguments, bugs: Bugs) -> Any:
    values, old, returns = batch["values"], batch["old_values"], batch["returns"]
    if "value column" in bugs:
        values = values[:, None]
    squares = (values - returns) ** 2
    if "huber" in bugs:
        return functional.smooth_l1_loss(*torch.broadcast_tensors(values, returns))
    if "clipped value" in bugs:
        return squares.max((old + (values - old).clamp(-CLIP, CLIP) - returns) ** 2).mean()
    if "smaller value loss" in bugs:
        return squares.min((old + (values - old).clamp(-CLIP, CLIP) - returns) ** 2).mean()
    if "value itself clamped" in bugs:
        return squares.min((values.clamp(-CLIP, CLIP) - returns) ** 2).mean()
    if "value loss clamped" in bugs:
        return squares.clamp(max=1).mean()
    return -squares.mean() if "value sign" in bugs else squares.mean()


def _total(policy_loss: torch.Tensor, batch: Arguments, bugs: Bugs) -> Arguments:
    coefficient = -0.01 if "entropy sign" in bugs else 0.01
    bonus = 0 if "no entropy term" in bugs else coefficient * batch["entropy"].mean()
    policy_loss = policy_loss.sum() if "sum" in bugs else policy_loss.mean()
    policy_loss = -policy_loss if "sign" in bugs else policy_loss
    return {"loss": policy_loss - bonus + 0.5 * _value_loss(batch, bugs)} | batch


def a2c(seed: int, bugs: Bugs = ()) -> Arguments:
    batch = _forward(seed, bugs)
    del batch["old_log_probs"]
    log_probs = batch["log_probs"].exp() if "probs" in bugs else batch["log_probs"]
    if "graph cut" in bugs:
        log_probs = torch.tensor(log_probs.tolist(), requires_grad=True)
    if "advantage column" in bugs:
        log_probs = log_probs[:, None]
    return _total(-log_probs * batch["advantages"], batch, bugs)


def reinforce(seed: int, bugs: Bugs = ()) -> Arguments:
    batch = _forward(seed, bugs)
    log_probs, returns = list(batch["log_probs"]), batch["returns"]
    terms = [-each * earned for each, earned in zip(log_probs, returns, strict=True)]
    if "graph cut" in bugs:
        terms = list(torch.tensor([each.item() for each in terms], requires_grad=True))
    return {"loss": torch.stack(terms).sum(), "log_probs": log_probs, "advantages": returns}


def ppo(seed: int, bugs: Bugs = ()) -> Arguments:
    batch = _forward(seed, bugs)
    log_ratio, advantages = batch["log_probs"] - batch["old_log_probs"], batch["advantages"]
    ratio = (
        log_ratio if "no exp" in bugs else (-log_ratio if "inverted" in bugs else log_ratio).exp()
    )
    if "standardised inside" in bugs:
        advantages = _standardised(advantages)
    if "a batch of one" in bugs:
        advantages = torch.cat([_standardised(each) for each in advantages.split(ROWS - 1)])
    if "advantage column" in bugs:
        advantages = advantages[:, None]
    unclipped = ratio * advantages
    if "standardised between the terms" in bugs:
        advantages = _standardised(advantages)
    high = 0.28 if "clip higher" in bugs else CLIP
    clipped = ratio.clamp(1 - CLIP, 1 + high) * advantages
    objective = unclipped.max(clipped) if "max" in bugs else unclipped.min(clipped)
    objective = unclipped if "no clip" in bugs else clipped if "no min" in bugs else objective
    if "kl penalty" in bugs:
        objective = objective - 0.1 * (ratio - 1 - log_ratio)
    if "kl reversed" in bugs:
        objective = objective - 0.1 * ratio * log_ratio + 0.1 * ratio
    if "dual clip" in bugs:
        objective = objective.where(advantages > 0, objective.max(2.1 * advantages))
    if "reference" in bugs:
        batch["ref_log_probs"] = batch["old_log_probs"] + 0.3 * torch.arange(ROWS).cos()
        gap = batch["ref_log_probs"] - batch["log_probs"]
        objective = objective - (-0.1 if "kl sign" in bugs else 0.1) * (gap.exp() - gap - 1)
    return _total(-objective, batch, bugs) | {"clip": (CLIP, high)}
