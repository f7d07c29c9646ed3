"""Small learners' targets, written as libraries write them, with switches that plant faults.

Each function collects one rollout with a random critic, and returns `check_returns`'s arguments.
"""

from collections.abc import Collection
from functools import cache
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from scipy.special import softmax

from scc_agents import record

ENV_ID, GAMMA, LAMBDA, N_STEP = "ShipCaptainCrewCheckup-v0", 0.8, 0.9, 3
OWN = "own numbers"  # This switch passes the learner's values and rewards in place of its critic.
Bugs = Collection[str]
Arguments = dict[str, Any]


class Collected(NamedTuple):
    """Each array is (steps, envs)."""

    envs: Any
    q: Any  # a random table, in float32
    obs: Any
    actions: Any
    rewards: Any
    terminated: Any
    truncated: Any
    final_obs: Any
    next_obs: Any  # as step() returned it


@cache
def collect(seed: int, mode: str = "SameStep", steps: int = 32, count: int = 4) -> Collected:
    envs = record(gymnasium.make_vec(ENV_ID, count, observation="index", autoreset_mode=mode))
    generator, (obs, _), rows = np.random.default_rng(seed), envs.reset(seed=seed), []
    for _ in range(steps):
        actions = generator.integers(2, size=count) * generator.integers(2, size=count)
        next_obs, rewards, terminated, truncated, info = envs.step(actions)
        final_obs, ended = info.get("final_obs", next_obs), terminated | truncated
        if mode == "Disabled" and ended.any():
            next_obs, _ = envs.reset(options={"reset_mask": ended})
        rows.append(
            (obs, actions, rewards.astype("f4"), terminated, truncated, final_obs, next_obs)
        )
        obs = next_obs
    q = generator.normal(0.5, 0.3, (envs.single_observation_space.n, 2)).astype("f4")
    return Collected(envs, q, *map(np.array, zip(*rows, strict=True)))


def _as_stored(data: Collected, bugs: Bugs) -> tuple[Any, Any, Any, Any]:
    """The rewards, the next observations, the flags that mask and the flags that cut."""
    rewards, next_obs = data.rewards, data.final_obs
    masks, cuts = data.terminated, data.terminated | data.truncated
    if "done masks" in bugs:
        masks = cuts
    if "no mask" in bugs:
        masks = masks & ~data.terminated
    if "reset stored" in bugs:
        next_obs = data.next_obs
    if "own state" in bugs:
        next_obs = np.where(data.truncated, data.obs, next_obs)
    if "terminated cuts" in bugs:
        cuts = data.terminated
    if "no cut" in bugs:
        cuts = np.zeros_like(cuts)
    for name, shift in ("flags late", 1), ("flags early", -1):
        if name in bugs:
            masks, cuts = np.roll(masks, shift, axis=0), np.roll(cuts, shift, axis=0)
    if "stale last value" in bugs:
        next_obs = np.concatenate([next_obs[:-1], data.obs[-1:]])
    if "no last value" in bugs:
        masks = np.concatenate([masks[:-1], np.ones_like(masks[-1:])])
    if "next is current" in bugs:
        next_obs = data.obs
    if "last reward only" in bugs:
        rewards = rewards * (data.terminated | data.truncated)
    if "rewards late" in bugs:
        rewards = np.roll(rewards, 1, axis=0)
    if "next reward at the end" in bugs:
        rewards = np.where(data.terminated, np.roll(rewards, -1, axis=0), rewards)
    if "scaled rewards" in bugs:
        rewards = rewards / 10
    return rewards, next_obs, masks, cuts


def gae(seed: int, bugs: Bugs = (), **sizes: Any) -> Arguments:
    data = collect(seed, **{"mode": "NextStep" if "filler" in bugs else "SameStep"} | sizes)
    v, (rewards, next_obs, masks, cuts) = data.q[:, 0], _as_stored(data, bugs)
    gamma = 1.0 if "no discount" in bugs else GAMMA
    gamma, decay = (LAMBDA, GAMMA) if "swapped" in bugs else (gamma, LAMBDA)
    values, next_values = v[data.obs], v[next_obs] * ~masks
    if "value zeroed before termination" in bugs:
        values = values * ~data.terminated
        next_values[:-1] *= ~data.terminated[1:]
    deltas = rewards + gamma * next_values - values
    if "deltas a step off" in bugs:
        deltas = rewards + gamma * next_values - np.roll(values, 1, axis=0)
    if "skips truncations" in bugs:
        deltas[cuts if "skips every end" in bugs else data.truncated] = 0
    if "skips the last step" in bugs:
        deltas[-1] = 0
    advantages, running = np.zeros_like(values), 0.0
    for t in reversed(range(len(values))):
        advantages[t] = running = deltas[t] + gamma * decay * ~cuts[t] * running
    if "wrong axis" in bugs:
        advantages = advantages - advantages[..., None].mean(axis=-1)
    if "standardised" in bugs:
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    critic = {"v": v}
    if OWN in bugs:
        critic = {"values": v[data.obs], "next_values": v[next_obs], "rewards": rewards}
    arguments = {"envs": data.envs, "gamma": GAMMA, "gae_lambda": LAMBDA} | critic
    if "standardised" in bugs or "wrong axis" in bugs:
        return arguments | {"advantages": advantages}
    return arguments | {"returns": advantages + (0 if "values not added" in bugs else values)}


def q_lambda(seed: int, bugs: Bugs = ()) -> Arguments:
    data = collect(seed)
    rewards, next_obs, masks, cuts = _as_stored(data, bugs)
    best = data.q[next_obs].max(axis=-1)
    returns = rewards + GAMMA * ~masks * best
    for t in reversed(range(len(returns) - 1)):
        if "mask on the value alone" in bugs:
            later = LAMBDA * returns[t + 1] + (1 - LAMBDA) * ~masks[t] * best[t]
        else:
            carried = returns[-1] if "not recursive" in bugs else returns[t + 1]
            later = ~masks[t] * np.where(
                cuts[t], best[t], LAMBDA * carried + (1 - LAMBDA) * best[t]
            )
        returns[t] = rewards[t] + GAMMA * later
    critic = {"q": data.q}
    if OWN in bugs:
        critic = {"values": data.q[data.obs].max(axis=-1), "next_values": best, "rewards": rewards}
    return {"envs": data.envs, "returns": returns, "gamma": GAMMA, "gae_lambda": LAMBDA} | critic


def n_step(seed: int, bugs: Bugs = (), n: int = N_STEP) -> Arguments:
    return _n_step_of(collect(seed, "NextStep" if "filler" in bugs else "SameStep"), bugs, n)


def _n_step_of(data: Collected, bugs: Bugs, n: int, is_replay: bool = False) -> Arguments:
    rewards, next_obs, masks, cuts = _as_stored(data, bugs)
    gamma = 1.0 if "no discount" in bugs else GAMMA
    best = data.q.min(axis=1) if "min for max" in bugs else data.q.max(axis=1)
    if "double" in bugs:
        best = data.q[np.arange(len(best)), np.arange(len(best)) % 2]
    critic = {"q": data.q}
    if "masks" in bugs:
        critic = {"q": np.where(np.arange(data.q.size).reshape(-1, 2) % 3, data.q, -np.inf)}
        best = best if "max over illegal" in bugs else critic["q"].max(axis=1)
    if "soft" in bugs:
        probs = softmax(data.q, axis=1)
        critic = {"v": (probs * (data.q - np.log(probs))).sum(axis=1)}
        best = (probs * (data.q - probs)).sum(axis=1) if "probs" in bugs else critic["v"]
    returns, sums, last_values = np.zeros((3, *rewards.shape), "f4")
    for first, env in np.ndindex(returns.shape):
        for t in range(first, min(first + n, len(returns))):
            returns[first, env] += gamma ** (t - first) * rewards[t, env]
            if cuts[t, env]:
                break
        power = 1 if "gamma once" in bugs else n if "always gamma^n" in bugs else t - first + 1
        sums[first, env], last_values[first, env] = returns[first, env], best[next_obs[t, env]]
        returns[first, env] += gamma**power * ~masks[t, env] * last_values[first, env]
    if OWN in bugs and is_replay:
        critic = {"next_values": last_values, "rewards": sums}
    elif OWN in bugs:
        critic = {"values": best[data.obs], "next_values": best[next_obs], "rewards": rewards}
    arguments = {"envs": data.envs, "returns": returns, "gamma": GAMMA, "n_step": n} | critic
    if "last steps left out" in bugs:
        arguments["mask"] = np.indices(returns.shape)[0] < len(returns) - n
    return arguments


def replay(seed: int, bugs: Bugs = (), n: int = 1) -> Arguments:
    """A DQN's batch, drawn from its buffer."""
    data = collect(seed, "NextStep" if "filler" in bugs else "SameStep", steps=64)
    arguments = _n_step_of(data, bugs, n, is_replay=True)
    actions = np.roll(data.actions, 1 - n, axis=0) if "last action" in bugs else data.actions
    rows = np.random.default_rng(seed).integers(data.obs.size, size=64)
    columns = {"returns": arguments["returns"], "observations": data.obs, "actions": actions}
    columns |= {name: arguments[name] for name in ("next_values", "rewards") if name in arguments}
    return arguments | {name: column.ravel()[rows] for name, column in columns.items()}


def n_step_replay(seed: int, bugs: Bugs = ()) -> Arguments:
    return replay(seed, bugs, N_STEP)


def monte_carlo(seed: int, bugs: Bugs = ()) -> Arguments:
    data = collect(seed)
    rewards, _, _, cuts = _as_stored(data, bugs)
    returns, running = [], 0.0
    for t in reversed(range(len(rewards))):
        running = rewards[t] + (1.0 if "no discount" in bugs else GAMMA) * ~cuts[t] * running
        returns.append(running)
    array = np.array(returns if "not reversed" in bugs else returns[::-1])
    if "standardised" in bugs:
        array = (array - array.mean()) / array.std()
    return {"envs": data.envs, "returns": array, "gamma": GAMMA}


def grpo(seed: int, bugs: Bugs = (), groups: int = 6, size: int = 4) -> Arguments:
    """Each env plays one episode, and then pads its column with masked rows."""
    data = collect(seed, "NextStep", steps=4, count=groups * size)
    ended = data.terminated | data.truncated
    playing = ended.cumsum(axis=0) - ended == 0
    discounts = (1.0 if "no discount" in bugs else GAMMA) ** np.arange(4)[:, None]
    earned = (data.rewards * playing * discounts).sum(axis=0).reshape(groups, size)
    axis = 0 if "wrong axis" in bugs else None if "whole batch" in bugs else 1
    means = np.broadcast_to(earned.mean(axis, keepdims=True), earned.shape)
    if "tiled" in bugs:
        means = np.tile(earned.mean(axis=1), size).reshape(groups, size)
    if "median" in bugs:
        means = np.median(earned, axis=1, keepdims=True)
    advantages = means - earned if "sign" in bugs else earned - means
    if "leave one out" in bugs:
        advantages = advantages * size / (size - 1)
    elif "unscaled" not in bugs:
        advantages = advantages / (earned.std(axis, ddof=1, keepdims=True) + 1e-4)
    if "squared" in bugs:
        advantages = advantages**2
    rows = {"advantages": advantages.ravel(), "groups": np.arange(groups).repeat(size)}
    rows = {name: np.tile(each, (4, 1)) for name, each in rows.items()}
    rewards = {"rewards": data.rewards} if OWN in bugs else {}
    return {"envs": data.envs, "gamma": GAMMA, "mask": playing} | rows | rewards
