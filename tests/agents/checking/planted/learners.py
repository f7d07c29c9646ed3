"""Two families of learners in which bugs can be planted. With none, they are right.

`q_learner` covers Q-learning, SARSA, DQN, n-step and soft DQN, and PQN. `actor_critic` covers A2C,
PPO and REINFORCE. Each yields `checkup`'s arguments after every rollout. They learn from steps
alone, and never see the exact model.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from scipy.special import logsumexp, softmax

from scc_env.arrays import Floats
from tests.agents.checking.planted.approximators import (
    CHECKUP,
    OBSERVATIONS,
    Approximator,
    Lookup,
    Mlp,
)

GAMMA = 0.8
Bugs = Collection[str]
Checkpoints = Iterator[dict[str, Any]]


@dataclass(frozen=True)
class Config:
    seed: int
    steps: int
    n_envs: int
    n_steps: int  # in a rollout
    encoding: str  # "table", or what a network takes
    hidden: tuple[int, ...]
    relu: bool
    first_value: float  # of a table
    rate: float
    anneal: bool
    batch: int
    epochs: float  # how often a step is learned from
    trace: float  # lambda
    bonus: bool  # whether a truncation's bootstrap is added to its reward, as in Stable-Baselines3
    critic_rate: float = 1.0  # over the actor's
    entropy: float = 0.0
    epsilon: float = 0.0
    replay: int = 0  # steps that are kept, or 0 to learn from each rollout alone
    target_period: int = 0  # in steps
    n_step: int = 1
    double: bool = False
    sarsa: bool = False
    temperature: float = 0.0
    reward_scale: float = 1.0
    bootstraps: bool = True
    has_critic: bool = True


class Rollout(NamedTuple):
    """Each is (time, envs)."""

    obs: Any
    actions: Any
    rewards: Any
    next_obs: Any  # the true one
    returned: Any  # what step() gave, which may be the next episode's first
    terminated: Any
    truncated: Any


class Collector:
    def __init__(self, config: Config, bugs: Bugs, rng: np.random.Generator) -> None:
        mode = "NextStep" if "autoreset-filler" in bugs else "SameStep"
        self._envs = gymnasium.make_vec(
            CHECKUP, config.n_envs, observation="index", autoreset_mode=mode
        )
        self._obs: Any = self._envs.reset(seed=config.seed)[0]
        self._config, self._bugs, self._rng = config, bugs, rng

    def collect(self, probs: Floats) -> Rollout:
        rows = []
        for _ in range(self._config.n_steps):
            obs = self._obs
            actions = 1 * (self._rng.random(len(obs)) < probs[obs, 1])
            self._obs, rewards, terminated, truncated, info = self._envs.step(actions)
            next_obs = np.where(info.get("_final_obs", False), info.get("final_obs", 0), self._obs)
            rows.append((obs, actions, rewards, next_obs, self._obs, terminated, truncated))
        rollout = Rollout(*map(np.array, zip(*rows, strict=True)))
        return _as_stored(rollout, self._config.reward_scale, self._bugs)


def _as_stored(true: Rollout, reward_scale: float, bugs: Bugs) -> Rollout:
    wrong = {
        "reset-as-next": {"next_obs": true.returned},
        "bootstraps-own-state": {"next_obs": np.where(true.truncated, true.obs, true.next_obs)},
        "lost-rewards": {"rewards": true.rewards * true.terminated},
        "next is the same": {"next_obs": true.obs, "returned": true.obs},
        "rewards negated": {"rewards": -true.rewards},
        "rewards clipped to their sign": {"rewards": np.sign(true.rewards)},
        "rewards a step late": {"rewards": np.roll(true.rewards, 1, axis=0)},
        "last reward twice": {"rewards": true.rewards * (1 + true.terminated)},
        "last reward lost": {"rewards": true.rewards * ~true.terminated},
        "action of another step": {"actions": np.roll(true.actions, -1, axis=0)},
        "obs of another step": {"obs": true.returned},
        "next obs of another env": {"next_obs": np.roll(true.next_obs, 1, axis=1)},
        "flags inverted": {"terminated": ~true.terminated},
        "flags swapped": {"terminated": true.truncated, "truncated": true.terminated},
    }
    stored = true._replace(**{k: v for bug in bugs for k, v in wrong.get(bug, {}).items()})
    return stored._replace(rewards=reward_scale * stored.rewards)


def _returns(rollout: Rollout, v: Floats, config: Config, bugs: Bugs) -> Floats:
    """Lambda returns, or n-step ones. Time is the first axis, and the others may be any."""
    rewards, terminated, truncated = rollout.rewards, rollout.terminated, rollout.truncated
    gamma = 1.0 if "no-discount" in bugs else GAMMA**2 if "gamma twice" in bugs else GAMMA
    if "truncation-as-end" in bugs or not config.bootstraps:
        terminated, truncated = terminated | truncated, np.zeros_like(truncated)
    # `masked` rows take no next value, and `cut` ones no later return.
    next_v, masked, cut = v[rollout.next_obs], terminated, terminated | truncated
    if config.bonus:
        rewards, next_v, masked = rewards + gamma * truncated * next_v, v[rollout.returned], cut
    if "bootstraps-past-end" in bugs:  # a table's final observations hold 0, and would do no harm
        masked = masked & ~terminated
        next_v = np.where(terminated & (config.encoding == "table"), v[rollout.returned], next_v)
    if shift := ("flags late" in bugs) - ("flags early" in bugs):
        masked, cut = np.roll(masked, shift, axis=0), np.roll(cut, shift, axis=0)
    if "trace crosses truncations" in bugs:
        masked = cut = terminated
    if "trace crosses every end" in bugs:
        cut = np.zeros_like(cut)
    next_v = next_v * ~masked
    if "no last value" in bugs:
        next_v[-1] = 0
    if "stale last value" in bugs:
        next_v[-1] = v[rollout.obs[-1]]
    if "value zeroed before the end" in bugs:
        next_v[:-1] *= ~terminated[1:]
    returns = rewards + gamma * next_v
    later_gamma = 1.0 if "n-step-discount" in bugs else gamma
    tail = next_v[-1] * later_gamma + rewards[-1]
    trace = 1.0 if config.n_step > 1 else config.trace
    for t in reversed(range(len(returns) - 1)):
        later = v[rollout.returned[t]] if "return not recursive" in bugs else tail
        later = later + rewards[t + 1] * ("return not recursive" in bugs)
        step = ~cut[t] * trace * (later - next_v[t])
        returns[t] += gamma * step
        tail = rewards[t] + later_gamma * (next_v[t] + step)
    return np.asarray(returns)


def _approximator(config: Config, width: int, gain: float, rng: Any) -> Approximator:
    if config.encoding == "table":
        return Lookup(np.full((OBSERVATIONS, width), gain * config.first_value))
    return Mlp(config.encoding, [*config.hidden, width], config.relu, gain, rng)


def _rollouts(config: Config) -> Iterator[tuple[int, float]]:
    """The steps after each rollout, and the learning rate for it."""
    size = config.n_envs * config.n_steps
    for steps in range(size, config.steps + 1, size):
        yield steps, config.rate * (1 - config.anneal * (steps - size) / config.steps)


def _batches(config: Config, rows: int, rng: np.random.Generator) -> Any:
    count = max(1, round(config.epochs * config.n_envs * config.n_steps / config.batch))
    return rng.integers(rows, size=(count, config.batch))


def _declared(config: Config) -> dict[str, Any]:
    """The legitimate differences that `checkup` is to be told of."""
    usual = {"reward_scale": 1.0, "temperature": 0.0, "bootstraps": True}
    return {name: vars(config)[name] for name in usual if vars(config)[name] != usual[name]}


def _next_values(q: Floats, target: Floats, probs: Floats, config: Config, bugs: Bugs) -> Any:
    if "min for max" in bugs:
        return target.min(axis=1)
    if "max over the batch" in bugs:
        return np.full(len(q), target.max())
    if "probability for its log" in bugs:
        soft = softmax(target / config.temperature, axis=1)
        return (soft * (target - config.temperature * soft)).sum(axis=1)
    if config.temperature:
        return config.temperature * logsumexp(target / config.temperature, axis=1)
    if config.sarsa:
        return (probs * target).sum(axis=1)
    return target[np.arange(len(q)), (q if config.double else target).argmax(axis=1)]


def q_learner(config: Config, bugs: Bugs = ()) -> Checkpoints:
    rng = np.random.default_rng(config.seed)
    collector, q = Collector(config, bugs, rng), _approximator(config, 2, 1.0, rng)
    target, copied, kept = q.outputs, 0, 0
    memory = np.zeros((len(Rollout._fields), config.n_step, config.replay))
    for steps, rate in _rollouts(config):
        epsilon = max(config.epsilon, 1 - 4 * steps / config.steps)
        epsilon = 0 if "no exploration" in bugs else 1 if "epsilon grows" in bugs else epsilon
        probs = epsilon / 2 + (1 - epsilon) * np.eye(2)[q.outputs.argmax(axis=1)]
        rollout = collector.collect(probs)
        if steps - copied >= config.target_period and "no-bootstrap" not in bugs:
            target, copied = q.outputs, steps
        v = _next_values(q.outputs, target, probs, config, bugs)
        if config.replay:  # of windows of n steps, one after another
            starts = config.n_steps - config.n_step + 1
            windows = np.stack([np.array(rollout)[:, k : k + starts] for k in range(config.n_step)])
            windows = windows.swapaxes(0, 1).reshape(*memory.shape[:2], -1)
            memory[..., (kept + np.arange(windows.shape[2])) % config.replay] = windows
            kept += windows.shape[2]
            batches = _batches(config, min(kept, config.replay), rng)
            if "one batch reused" in bugs:
                batches[:] = batches[0]
            columns = zip(memory[..., batches.ravel()], rollout, strict=True)
            rollout = Rollout(*(column.astype(like.dtype) for column, like in columns))
            batches = np.arange(batches.size).reshape(batches.shape)
        else:
            batches = _batches(config, rollout.obs.size, rng)
        returns = _returns(rollout, v, config, bugs).ravel()
        for rows in batches:
            obs, actions = rollout.obs.flat[rows], rollout.actions.flat[rows]
            targets = returns[rows].mean() if "constant-critic" in bugs else returns[rows]
            errors = targets - q.outputs[obs, actions]
            if "priorities with no weights" in bugs:
                errors *= abs(errors) / (abs(errors).mean() + 1e-9)
            q.ascend(obs, errors[:, None] * np.eye(2)[actions], rate)
        policy = {"probs": probs} if config.sarsa else {}
        yield {"q": q.outputs, "steps": steps, **policy, **_declared(config)}


def actor_critic(config: Config, bugs: Bugs = ()) -> Checkpoints:
    rng = np.random.default_rng(config.seed)
    actor, critic = _approximator(config, 2, 0.01, rng), _approximator(config, 1, 1.0, rng)
    collector = Collector(config, bugs, rng)
    for steps, rate in _rollouts(config):
        old_probs, v = softmax(actor.outputs, axis=1), critic.outputs[:, 0]
        rollout = collector.collect(old_probs)
        returns = _returns(rollout, v, config, bugs).ravel()
        advantages = returns - config.has_critic * v[rollout.obs.ravel()]
        if "advantages as value targets" in bugs:
            returns = advantages
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        if "returns from standardised advantages" in bugs:
            returns = advantages + v[rollout.obs.ravel()]
        if "policy-reversed" in bugs:
            advantages = -advantages
        for rows in _batches(config, len(returns), rng):
            obs, actions, gains = (
                rollout.obs.flat[rows],
                rollout.actions.flat[rows],
                advantages[rows],
            )
            odds = np.exp((actor.outputs[:, 1] - actor.outputs[:, 0]).clip(-20, 20))
            probs = np.column_stack([np.ones_like(odds), odds])[obs] / (1 + odds[obs, None])
            ratios = probs[np.arange(len(obs)), actions] / old_probs[obs, actions].clip(1e-9)
            gains = ratios * gains * (np.sign(gains) * (ratios - 1) < 0.2)
            logs = np.log(probs)
            entropy_slope = -probs * (logs - (probs * logs).sum(axis=1, keepdims=True))
            if "policy-ignores-critic" not in bugs:
                slope = gains[:, None] * (np.eye(2)[actions] - probs)
                sign = -1 if "entropy sign" in bugs else 1
                actor.ascend(obs, slope + sign * config.entropy * entropy_slope, rate)
            predicted = critic.outputs[obs, 0]
            targets = returns[rows].mean() if "constant-critic" in bugs else returns[rows]
            errors = targets - predicted
            if "value clamped, not its change" in bugs:  # the larger loss has no gradient
                errors *= abs(errors) >= abs(targets - v[obs] - predicted.clip(-0.2, 0.2))
            critic.ascend(obs, errors[:, None], config.critic_rate * rate)
        learned = {"v": critic.outputs[:, 0]} if config.has_critic else {}
        probs = softmax(actor.outputs, axis=1)
        yield {**learned, "probs": probs, "steps": steps, **_declared(config)}
