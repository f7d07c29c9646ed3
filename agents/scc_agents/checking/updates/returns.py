"""`check_returns`: recompute a learner's targets from what really happened."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from scc_agents.checking.inputs import Learned, numbers_in
from scc_agents.checking.updates.history import History, copied
from scc_agents.checking.updates.recording import history_of
from scc_agents.checking.updates.result import ONE_ROW, ReturnsCheck
from scc_agents.checking.updates.rollout import keys_of, rollout_of
from scc_agents.checking.updates.target_doubts import are_of_other_steps
from scc_agents.checking.updates.target_matching import FLOAT32, HALF, InOrder, Sampled, is_centred
from scc_agents.checking.updates.target_rules import TargetRule
from scc_agents.checking.updates.target_verdict import inconclusive, judge
from scc_env.arrays import Bools, Floats
from scc_env.checks import InputError, real_number, whole_number

MAX_ROWS = 4096  # of a larger rollout, only the first envs are checked


def check_returns(
    envs: Any,
    returns: ArrayLike | None = None,
    *,
    gamma: float,
    v: Learned | None = None,
    q: Learned | None = None,
    advantages: ArrayLike | None = None,
    gae_lambda: float | None = None,
    n_step: int | None = None,
    mask: ArrayLike | None = None,
    observations: Any = None,
    actions: Any = None,
) -> ReturnsCheck:
    """Say whether the targets of the last steps are right, and if not, which faults give them.

        envs = record(envs)
        ...
        print(check_returns(envs, returns, v=critic, gamma=0.8, gae_lambda=0.95))

    `returns`, or else `advantages`, has shape (steps, envs), or is that flattened. `v`, or
    Q-learning's `q`, is the critic that they were computed from, so call this before it is updated.
    With neither, they are Monte Carlo returns. `gae_lambda` is 1 if it is left out, though with `q`
    one-step targets are tried too. `mask` is false for rows that the loss leaves out. For a batch
    from a replay buffer, pass its `observations` and `actions`.
    """
    history, outside = history_of(envs)
    if (returns is None) == (advantages is None):
        raise InputError("check_returns needs either the returns or advantages=")
    if v is not None and q is not None:
        raise InputError("check_returns takes v= or q=, and not both")
    name, raw = ("returns", returns) if advantages is None else ("advantages", advantages)
    given = _array(name, raw)
    critic = {key: each for key, each in (("v", v), ("q", q)) if each is not None}
    is_sample = observations is not None or actions is not None
    rules = _right_rules(gamma, gae_lambda, n_step, list(critic), is_sample)
    precision = HALF if "16" in str(getattr(raw, "dtype", "")) else FLOAT32
    if not history.steps:
        raise InputError("no steps have been recorded: call step() on the env that record() gave")

    if is_sample:
        if observations is None or actions is None or advantages is not None or mask is not None:
            raise InputError("a replay batch needs returns, observations= and actions=, alone")
        result = _check_sample(history, given, observations, actions, critic, rules[0], precision)
        if result.verdict == "unexplained" and hasattr(envs, "get_original_reward"):
            return inconclusive(
                "VecNormalize scales a replay batch when it is drawn, by the statistics of that "
                "moment. Check without it."
            )
    else:
        assumed = gae_lambda is None and n_step is None
        results = (
            _check_rollout(history, *rows, name == "advantages", critic, rule, precision, assumed)
            for rows in _layouts(name, given, mask, history)
            for rule in rules
        )
        result = min(results, key=_distance_from_sound)
        if result.verdict == "unexplained" and history.num_envs not in (1, *given.shape[1:2]):
            return inconclusive(
                "They do not match, but may be shuffled. Pass them with shape (steps, envs)."
            )
    if result.verdict == "unexplained" and outside:
        return inconclusive(
            f"They are not those of the recorded steps, which {outside[-1]} may have changed. "
            "Make record() the outermost wrapper."
        )
    return result


def _distance_from_sound(result: ReturnsCheck) -> tuple[int, int]:
    ranks = {"sound": 0, "inconclusive": 2, "unexplained": 3}
    return ranks.get(result.verdict, 1), len(result.faults)


def _right_rules(
    gamma: float, gae_lambda: float | None, n_step: int | None, critic: list[str], is_sample: bool
) -> list[TargetRule]:
    gamma = real_number("gamma", gamma, 0, 1)
    if gae_lambda is not None:
        gae_lambda = real_number("gae_lambda", gae_lambda, 0, 1)
    if n_step is not None and gae_lambda not in (None, 1):
        raise InputError("check_returns takes gae_lambda= or n_step=, and not both")
    if not critic and (n_step is not None or gae_lambda not in (None, 1) or is_sample):
        raise InputError("such targets bootstrap, so check_returns needs the critic: v= or q=")
    if is_sample and gae_lambda:
        raise InputError("a replay batch has one-step or n-step targets, and no gae_lambda")
    if n_step is not None or is_sample:
        return [
            TargetRule(gamma, n_step=whole_number("n_step", 1 if n_step is None else n_step, 1))
        ]
    if gae_lambda is not None:
        return [TargetRule(gamma, gae_lambda)]
    return [TargetRule(gamma, each) for each in ((0.0, 1.0) if critic == ["q"] else (1.0,))]


def _array(name: str, given: Any) -> Floats:
    if isinstance(given, list | tuple | deque):  # perhaps of tensors that have a graph
        given = [numbers_in(name, each, finite=False) for each in given]
    return numbers_in(name, given, finite=False).astype(np.float64)


def _layouts(
    name: str, given: Floats, mask: Any, history: History
) -> Iterator[tuple[Floats, Bools]]:
    """Each way to read them as (steps, envs): the numbers, and which of them the learner uses."""
    envs, kept, axes = history.num_envs, len(history.steps), given.squeeze().shape
    length = given.size // envs
    is_flat = len(axes) < 2 and given.ndim > 0 and given.size == length * envs > 0
    by_step, by_env = is_flat or axes == (length, envs), is_flat or axes == (envs, length)
    if not (by_step or by_env):
        wanted = "(steps,)" if envs == 1 else f"(steps, {envs})"
        raise InputError(f"{name} has shape {given.shape}, and needs {wanted}")
    if length > kept:
        advice = f": pass record() keep={length}" if history.count > kept else ""
        raise InputError(f"{name} has {length:,} steps, but only {kept:,} are recorded{advice}")
    flags = np.ones(given.shape) if mask is None else _array("mask", mask)
    if flags.squeeze().shape != axes:
        raise InputError(f"mask has shape {flags.shape}, and needs that of {name}")
    places = np.arange(given.size)
    layouts = [places.reshape(length, envs)] if by_step else []
    layouts += [places.reshape(envs, length).T] if by_env and envs > 1 else []
    filler = np.array([step.filler for step in history.latest(length)])
    finite, used = np.isfinite(given).ravel(), flags.ravel() != 0
    bad = min((each[(used & ~finite)[each] & ~filler] for each in layouts), key=len)
    if bad.size and given.size == 1:
        raise InputError(f"{name} holds NaN or infinity. {ONE_ROW}")
    if bad.size:
        first = list(map(int, np.unravel_index(bad.min(), given.shape)))
        raise InputError(f"{name} holds NaN or infinity, first at {first}")
    for each in layouts:
        yield np.where(finite, given.ravel(), 0)[each], (used & finite)[each]


def _check_rollout(
    history: History,
    given: Floats,
    used: Bools,
    of_advantages: bool,
    critic: dict[str, Learned],
    right: TargetRule,
    precision: float,
    lambda_is_assumed: bool,
) -> ReturnsCheck:
    length, envs = len(given), min(history.num_envs, max(1, MAX_ROWS // len(given)))

    def ending(steps_ago: int) -> InOrder:
        """As if the rows were those of steps that ended that long ago."""
        padding = (0, steps_ago), (0, 0)
        rollout = rollout_of(history, length + steps_ago, envs, critic)
        rows = np.pad(used[:, :envs], padding)
        rows[length - 1] &= not steps_ago  # its trace may or may not go on
        return InOrder(rollout, np.pad(given[:, :envs], padding), rows, of_advantages)

    targets = ending(0)
    targets.is_centred |= is_centred(given) or is_centred(given[used])
    result = judge(targets, right, precision, bool(critic), lambda_is_assumed)
    if result.verdict == "unexplained":
        for late in {1, right.n_step - 1, right.n_step} - {0}:
            if length + late <= len(history.steps) and ending(late).match(right, precision):
                return inconclusive(
                    f"They are right for the steps before the last {late}. If that is meant, add "
                    f"{late} to their length with zeros, and pass a mask= that leaves those out."
                )
        recent = ending(max(0, min(len(history.steps), MAX_ROWS // envs) - length))
        if are_of_other_steps(targets.given[result.wrong], recent, right, precision):
            return inconclusive(
                "They are the right targets of other steps than the last ones in order. Pass a "
                "whole rollout, before it is shuffled. If this is one, its rows are misaligned."
            )
        if targets.is_centred and history.count % length:  # too changed to be looked up, as above
            return inconclusive(
                "They do not match, but more steps were recorded than whole rollouts hold. "
                "Evaluate in another env, and pass them before they are standardised."
            )
    if envs < history.num_envs:
        note = f"Only the first {envs:,} of {history.num_envs:,} envs were checked."
        return replace(result, reasons=(*result.reasons, note))
    return result


def _check_sample(
    history: History,
    given: Floats,
    observations: Any,
    actions: Any,
    critic: dict[str, Learned],
    right: TargetRule,
    precision: float,
) -> ReturnsCheck:
    if not given.ndim or not given.size or given.size != len(given):
        raise InputError(f"returns has shape {given.shape}, and needs one target for each row")
    if not np.isfinite(given).all():
        raise InputError("returns holds NaN or infinity")
    columns = {"observations": copied(observations), "actions": copied(actions)}
    for name, batch in columns.items():
        if not (getattr(batch, "ndim", 1) and len(batch)) or len(keys_of(batch)) != len(given):
            raise InputError(f"{name} needs a row for each of the {len(given):,} returns")
    rollout = rollout_of(history, len(history.steps), history.num_envs, critic)
    targets = Sampled(rollout, given.ravel(), *columns.values())
    if targets.is_recorded.mean() < 0.5:
        return inconclusive(
            "Most of these rows were never recorded. Pass observations and actions unscaled, as "
            "the env gave and took them."
        )
    targets.allow_reward_scale(right)
    result = judge(targets, right, precision, has_critic=True, lambda_is_assumed=False)
    if result.verdict == "unexplained" and history.count > len(history.steps):
        return inconclusive(
            "Some rows may be older than the record. Check sooner, or pass record() a larger keep=."
        )
    return result
