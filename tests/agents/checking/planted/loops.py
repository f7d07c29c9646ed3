"""Whole training loops, with switches for the faults that lie around an update and not in it.

Each function trains briefly, and returns the arguments for a check of its last update.
"""

from typing import Any

import gymnasium
import numpy as np
import torch

from scc_agents import record
from tests.agents.checking.planted.targets import ENV_ID, GAMMA, Arguments, Bugs

ENVS, STEPS, CAPACITY, BATCH = 4, 40, 126, 64


def _envs(seed: int, bugs: Bugs) -> tuple[Any, Any, np.random.Generator]:
    envs = gymnasium.make_vec(ENV_ID, ENVS, observation="features", autoreset_mode="SameStep")
    envs = record(envs)
    obs, _ = envs.reset(seed=[seed] * ENVS if "envs share a seed" in bugs else seed)
    return envs, obs, np.random.default_rng(None if "unseeded" in bugs else seed)


def dqn(seed: int, bugs: Bugs = ()) -> Arguments:
    """With normalised observations, prioritised replay and a target network."""
    envs, obs, generator = _envs(seed, bugs)
    online = [generator.normal(0, 0.3, shape) for shape in ((obs.shape[1], 8), (8, 2))]
    target = [layer.copy() for layer in online]
    target[0] = online[0] if "shared extractor" in bugs else target[0]
    seen = [] if "filter skips reset" in bugs else [obs]
    buffer: list[Any] = []
    priorities: list[Any] = []

    def q(layers: list[Any], obs: Any, normalised: bool = True) -> Any:
        mean = np.mean(seen, axis=(0, 1)) if seen and normalised else 0
        return np.tanh((obs - mean) @ layers[0]) @ layers[1]

    epsilon = 0.0 if "no exploration" in bugs else 0.5
    for step in range(STEPS):
        epsilon *= 0.995 + 0.01 * ("epsilon grows" in bugs)
        dice = np.random.default_rng(seed) if "key reused" in bugs else generator
        explores = dice.random(ENVS) < epsilon
        actions = np.where(explores, dice.integers(2, size=ENVS), q(online, obs).argmax(axis=1))
        after, rewards, terminated, _, info = envs.step(actions)
        buffer += zip(obs, actions, rewards, info.get("final_obs", after), terminated, strict=True)
        buffer, priorities = buffer[-CAPACITY:], [*priorities, *[1.0] * ENVS][-CAPACITY:]
        seen.append(obs := after)
        if step % (14 if "target update nested" in bugs else 7) == 0:
            for layer, source in zip(target, online, strict=True):
                layer[:] = source
        size = (step + 1) * ENVS % CAPACITY if "never full" in bugs else len(buffer)
        weights = np.array(priorities[-size:]) ** (0.36 if "alpha twice" in bugs else 0.6)
        for repeat in range(2):
            if not (repeat and "batch reused" in bugs):
                rows = generator.choice(size, BATCH, p=weights / weights.sum()) - size
            s, a, r, next_s, ended = map(np.array, zip(*(buffer[i] for i in rows), strict=True))
            critic = online if "networks swapped" in bugs else target
            best = q(critic, next_s, "samples not normalised" not in bugs).max(axis=1)
            returns = r + GAMMA * ~ended * best
            if step == STEPS - 1 and repeat:
                break
            errors = returns - q(online, s)[np.arange(BATCH), a]
            rate = 0.1 * (1 if "rate never falls" in bugs else 1 - step / STEPS) / BATCH
            hidden = q([online[0], np.eye(8)], s)
            online[0] += rate * s.T @ (errors[:, None] * online[1].T[a] * (1 - hidden**2))
            online[1] += rate * hidden.T @ (errors[:, None] * np.eye(2)[a])
            for row, error in zip(rows, errors, strict=True):
                priorities[row] = 1.0 if "priorities never change" in bugs else abs(error) + 0.01
    batch = {"returns": returns, "observations": s, "actions": a}
    return {"envs": envs, "q": lambda obs: q(target, obs), "gamma": GAMMA} | batch


def trust_region(seed: int, bugs: Bugs = ()) -> Arguments:
    """An actor-critic that takes back a policy step if its KL divergence is too large."""
    envs, obs, generator = _envs(seed, bugs)
    trunk, actor, critic = (
        torch.tensor(generator.normal(0, 0.3, shape), requires_grad=True)
        for shape in ((obs.shape[1], 8), (8, 2), 8)
    )

    def forward(obs: Any) -> tuple[Any, Any]:
        hidden = (torch.tensor(obs).double() @ trunk).tanh()
        return (hidden @ actor).log_softmax(-1), hidden @ critic

    def descend(loss: Any, parameters: list[Any]) -> None:
        for each, gradient in zip(parameters, torch.autograd.grad(loss, parameters), strict=True):
            each.data -= 0.5 * gradient

    for update in range(3):
        rows = []
        for _ in range(STEPS // 4):
            actions = (generator.random(ENVS) < forward(obs)[0][:, 1].exp().tolist()).astype(int)
            after, rewards, terminated, _, info = envs.step(actions)
            next_values = forward(info.get("final_obs", after))[1].detach().numpy()
            rows.append((obs, actions, rewards + GAMMA * ~terminated * next_values))
            obs = after
        s, a, targets = map(np.concatenate, zip(*rows, strict=True))
        old, values = (each.detach() for each in forward(s))
        advantages = (returns := torch.tensor(targets)) - values
        if "standardised but unused" not in bugs:
            advantages = (advantages - advantages.mean()) / advantages.std()
        for repeat in range(2):
            log_probs, before = forward(s)[0][np.arange(len(a)), a], actor.detach().clone()
            loss = -(log_probs * advantages).mean()
            if update == 2:
                break
            if not repeat or "policy step in the value loop" in bugs:
                descend(loss, [actor, trunk, *[trunk] * ("trunk listed twice" in bugs)])
                divergence = (old.exp() * (old - forward(s)[0])).sum(-1).mean()
                if divergence > 1e-3 and "failed step kept" not in bugs:
                    actor.data = before
            descend((forward(s)[1] - returns).pow(2).mean(), [critic])
    return {"loss": loss, "log_probs": log_probs, "advantages": advantages}
