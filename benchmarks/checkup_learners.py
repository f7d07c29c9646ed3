"""Three small learners in which a fault can be planted. With no fault they are right.

Each yields `checkup`'s arguments before its first update and after every later one. They learn
from steps alone, and never see the exact model.
"""

import copy
from collections.abc import Iterator
from typing import Any, NamedTuple

import gymnasium
import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from torch import Tensor, nn

CHECKUP = "ShipCaptainCrewCheckup-v0"
GAMMA = 0.8
Lessons = Iterator[dict[str, Any]]


class Steps(NamedTuple):
    observations: Any
    actions: Any
    rewards: Any
    following: Any  # the observations to bootstrap from
    discounts: Any  # what their values are multiplied by
    over: Any  # whether the episode ended, either way


class Games:
    """A vector env whose steps are recorded rightly, or with a fault."""

    def __init__(self, count: int, observation: str, seed: int, fault: str) -> None:
        self.envs = gymnasium.make_vec(
            CHECKUP, count, observation=observation, autoreset_mode=AutoresetMode.SAME_STEP
        )
        self.observations: Any = self.envs.reset(seed=seed)[0]
        self.fault = fault
        self.steps = 0
        self._earlier: Any = np.zeros(count, dtype=np.int64)  # what is recorded a step late

    def step(self, actions: Any) -> Steps:
        before, fault = self.observations, self.fault
        self.observations, rewards, terminated, truncated, info = self.envs.step(actions)
        self.steps += len(actions)
        over, ends, gamma = terminated | truncated, terminated, GAMMA
        following = self.observations.copy()
        if fault != "reset-as-next" and over.any():
            following[over] = np.stack(info["final_obs"][over])
        match fault:
            case "bootstraps-past-end":
                ends = np.zeros_like(terminated)
                # A table holds 0 for a final observation, where this fault would do no harm.
                if following.ndim == 1:
                    following[terminated] = self.observations[terminated]
            case "truncation-as-end":
                ends = over
            case "done-shifted":
                ends, self._earlier = self._earlier > 0, terminated
            case "no-discount":
                gamma = 1.0
            case "lost-rewards":
                rewards = rewards * terminated
            case "gamma twice":
                gamma = GAMMA**2
            case "rewards doubled":
                rewards = 2 * rewards
            case "rewards negated":
                rewards = -rewards
            case "rewards a step late":
                rewards, self._earlier = self._earlier, rewards
            case "actions a step late":
                actions, self._earlier = self._earlier, actions
            case "next is the same":
                following = before
        return Steps(before, actions, rewards, following, gamma * ~ends, over)


def explore(values: Any, epsilon: float, generator: np.random.Generator) -> Any:
    at_random = generator.random(len(values)) < epsilon
    return np.where(at_random, generator.integers(2, size=len(values)), values.argmax(axis=1))


def q_learning(seed: int, fault: str = "", steps: int = 200_000, rate: float = 0.1) -> Lessons:
    games, generator = Games(16, "index", seed, fault), np.random.default_rng(seed)
    q = np.zeros((games.envs.single_observation_space.n, 2))  # type: ignore[attr-defined]
    target = q.copy() if fault == "no-bootstrap" else q
    yield {"q": q, "steps": 0}
    while games.steps < steps:
        s, a, rewards, following, discounts, _ = games.step(
            explore(q[games.observations], 0.3, generator)
        )
        best = target[following].min(1) if fault == "min for max" else target[following].max(1)
        errors = rewards + discounts * best - q[s, a]
        np.add.at(q, (s, a), rate * (1 - games.steps / steps) * errors)
        yield {"q": q, "steps": games.steps}


def network(games: Games, outputs: int) -> nn.Module:
    inputs = games.observations.shape[1]
    layers = nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, outputs)
    return nn.Sequential(*layers)


def descend(optimizer: torch.optim.Optimizer, loss: Tensor, rate: float) -> None:
    optimizer.param_groups[0]["lr"] = rate
    optimizer.zero_grad()
    loss.backward()  # type: ignore[no-untyped-call]
    optimizer.step()


def tensor(array: Any) -> Tensor:
    return torch.as_tensor(array, dtype=torch.float32)


def dqn(seed: int, fault: str = "", steps: int = 128_000, rate: float = 2e-3) -> Lessons:
    torch.manual_seed(seed)
    games, generator = Games(128, "features", seed, fault), np.random.default_rng(seed)
    q = network(games, 2)
    target, optimizer = copy.deepcopy(q), torch.optim.Adam(q.parameters(), fused=True)
    memory: list[Tensor] = []
    yield {"q": q, "steps": 0}
    for update in range(1, steps // 128 + 1):
        with torch.no_grad():
            new = games.step(explore(q(tensor(games.observations)).numpy(), 0.3, generator))
            memory = memory or [torch.empty(steps, *column.shape[1:]) for column in new]
            for column, rows in zip(memory, new, strict=True):
                column[games.steps - 128 : games.steps] = tensor(rows)
            drawn = torch.randint(games.steps, (128,))
            s, a, rewards, following, discounts, _ = (column[drawn] for column in memory)
            ahead = target(following)
            best = ahead.amin(1) if fault == "min for max" else ahead.amax(1)
        taken = q(s).gather(1, a.long()[:, None])  # (128, 1)
        errors = (taken if fault == "constant-critic" else taken[:, 0]) - rewards - discounts * best
        descend(optimizer, errors.square().mean(), rate * (1 - games.steps / steps))
        if update % 25 == 0 and fault != "no-bootstrap":
            target.load_state_dict(q.state_dict())
        yield {"q": q, "steps": games.steps}


def actor_critic(
    seed: int, fault: str = "", steps: int = 256_000, rate: float = 2e-3, trace: float = 0.9
) -> Lessons:
    """Advantage actor-critic, with generalised advantage estimation over eight steps."""
    torch.manual_seed(seed)
    games = Games(64, "features", seed, fault)
    actor, critic = network(games, 2), network(games, 1)
    optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()], fused=True)
    entropy_weight = -0.01 if fault == "entropy sign" else 0.01
    yield {"logits": actor, "v": critic, "steps": 0}
    while games.steps < steps:
        with torch.no_grad():
            rollout = []
            for _ in range(8):
                keep = actor(tensor(games.observations)).softmax(1)[:, 1]
                rollout.append(games.step(keep.bernoulli().long().numpy()))
            s, a, rewards, following, discounts, over = (
                tensor(np.stack(column)) for column in zip(*rollout, strict=True)
            )
            values = critic(s)[..., 0]  # (8, 64)
            advantages = rewards + discounts * critic(following)[..., 0] - values
            for t in reversed(range(7)):
                advantages[t] += discounts[t] * trace * (1 - over[t]) * advantages[t + 1]
            s, returns = s.flatten(0, 1), (advantages + values).flatten()
            advantages = ((advantages - advantages.mean()) / advantages.std()).flatten()
        logs = actor(s).log_softmax(1)
        taken, predicted = logs.gather(1, a.long().reshape(-1, 1)), critic(s)  # each (512, 1)
        gain = (taken if fault == "policy-ignores-critic" else taken[:, 0]) * advantages
        errors = (predicted if fault == "constant-critic" else predicted[:, 0]) - returns
        entropy = -(logs.exp() * logs).sum(1).mean()
        loss = errors.square().mean() - gain.mean() - entropy_weight * entropy
        descend(optimizer, loss, rate * (1 - games.steps / steps))
        yield {"logits": actor, "v": critic, "steps": games.steps}
