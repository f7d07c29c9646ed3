"""`check_returns`: recompute a learner's targets from what really happened."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from scc_agents.checking.inputs import Learned
from scc_agents.checking.updates import own_numbers
from scc_agents.checking.updates.columns import Columns, layouts, read_columns, sample_of
from scc_agents.checking.updates.groups import judge_groups
from scc_agents.checking.updates.history import History
from scc_agents.checking.updates.recording import history_of
from scc_agents.checking.updates.result import ReturnsCheck, inconclusive
from scc_agents.checking.updates.rollout import is_random, rollout_of, shows_the_time
from scc_agents.checking.updates.target_matching import FLOAT32, HALF, InOrder, Sampled
from scc_agents.checking.updates.target_rules import right_rules
from scc_agents.checking.updates.target_verdict import Claim, judge
from scc_env.checks import InputError
from scc_env.global_generators import global_generators_kept

# Right rows can seem to have these faults if they are compared with other steps than their own.
NEED_ORDER = {"bootstraps-past-end", "done-shifted", "trace-crosses-episodes"}
UNORDERED = (
    "Nothing shows that these rows are the last recorded steps in order. Pass a whole rollout with "
    "its values=, and evaluate in another env. For a replay batch, pass observations=."
)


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
    values: ArrayLike | None = None,
    next_values: ArrayLike | None = None,
    rewards: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    finite_horizon: bool | None = None,
) -> ReturnsCheck:
    """Say whether the targets of the last steps are right, and if not, which faults give them.

        envs = record(envs)
        ...
        print(check_returns(envs, returns, values=values, next_values=next_values,
                            rewards=rewards, gamma=0.99, gae_lambda=0.95))

    `returns`, or else `advantages`, has shape (steps, envs), or is that flattened. `values` and
    `next_values` are the learner's own for each row's state and successor, before any mask, and
    `rewards` are as it shaped or scaled them. The critic itself, `v` or Q-learning's `q`, can stand
    in for the values. With no critic the targets are Monte Carlo returns, or with `groups` those
    less a group's mean. `mask` is false for rows that the loss leaves out. `finite_horizon` says
    whether a time limit really ends the task. A replay batch needs `observations` and `actions`.
    """
    if not (history := history_of(envs)).steps:
        raise InputError("no steps have been recorded: call step() on the env that record() gave")
    if sum(each is not None for each in (v, q, next_values, groups)) > 1:
        raise InputError("check_returns takes one of v=, q=, next_values= and groups=")
    given = {"returns": returns, "advantages": advantages, "mask": mask, "groups": groups}
    given |= {"values": values, "next_values": next_values, "rewards": rewards}
    columns, is_sample = read_columns(given), observations is not None or actions is not None
    critic = ("v", v) if v is not None else ("q", q) if q is not None else None
    bootstraps = bool(critic) or next_values is not None
    needed = ["values"] * bool(gae_lambda) + ["next_values"] * (groups is None) + ["rewards"]
    lacking = ", ".join(f"{name}=" for name in needed if name not in columns)
    or_groups = "" if bootstraps or groups is not None else " For GRPO or RLOO, pass groups=."
    claim = Claim(
        right_rules(gamma, gae_lambda, n_step, bootstraps, advantages is not None, is_sample),
        HALF if any("16" in str(getattr(x, "dtype", "")) for x in given.values()) else FLOAT32,
        critic,
        bootstraps,
        has_horizon=is_sample or gae_lambda is not None or n_step is not None,
        finite_horizon=bool(finite_horizon),
        missing=lacking and f"To judge them, pass the learner's own {lacking}.{or_groups}",
    )
    # TD3's authors, and many since, bootstrap a step that terminates just as the time runs out.
    has_both = any((step.terminated & step.truncated).any() for step in history.steps)
    claims = [claim, replace(claim, limit_wins=True)][: 1 + has_both]
    with global_generators_kept():  # The critic may draw from them.
        if is_sample:
            sample = sample_of(columns, observations, actions)
            result = _mildest(_check_sample(history, sample, each) for each in claims)
        else:
            readings = product(layouts(columns, history), claims)
            result = _mildest(_check_layout(history, *each) for each in readings)
        if critic and result.verdict == "inconclusive" and is_random(history, *critic):
            return inconclusive(
                f"{critic[0]}= answers differently each time, as with sampling or dropout. Pass "
                "the values that the learner used, as values= and next_values=."
            )
    if result.verdict == "unexplained" and vars(envs).get("history") is not history:
        return inconclusive("A wrapper may have changed the steps. Make record() the outermost.")
    if "truncation-as-end" in result.faults and finite_horizon is None and shows_the_time(history):
        return inconclusive(
            "They stop at the time limit, and the observation shows the time. Pass "
            "finite_horizon=True if the limit really ends the task, or else False."
        )
    return result


def _check_sample(history: History, sample: dict[str, Any], claim: Claim) -> ReturnsCheck:
    rollout = rollout_of(
        history, len(history.steps), claim.critic, claim.finite_horizon, claim.limit_wins
    )
    targets = Sampled(rollout, **sample)
    if lost := np.count_nonzero(~targets.is_recorded):
        return inconclusive(
            f"{lost:,} of {len(targets.given):,} rows were never recorded. They may come from an "
            "env that was not recorded, be older than record()'s keep=, or have been rescaled."
        )
    return judge(targets, claim)


def _mildest(results: Iterable[ReturnsCheck]) -> ReturnsCheck:
    """Return the result of the best reading: the one with the fewest faults, or else the first."""
    seen, ranks = [], {"unexplained": 98, "inconclusive": 99}
    for result in results:
        if result.verdict == "sound":
            return result
        seen.append(result)
    return min(seen, key=lambda each: ranks.get(each.verdict, len(each.faults)))


def _check_layout(history: History, columns: Columns, claim: Claim) -> ReturnsCheck:
    name = "advantages" if "advantages" in columns else "returns"
    given, used, gamma = columns[name], columns["mask"] != 0, claim.rules[0].gamma
    recorded = rollout_of(history, len(given), claim.critic, claim.finite_horizon, claim.limit_wins)
    is_whole = history.count % len(given) == 0 or recorded.ended[-1].all()
    is_ordered = bool(claim.critic) or own_numbers.are_in_order(recorded, columns, is_whole)
    claim = claim if is_ordered else replace(claim, missing=claim.missing or UNORDERED)
    if "groups" in columns:
        paid = replace(recorded, rewards=columns.get("rewards", recorded.rewards))
        return judge_groups(paid, given, columns["groups"], used, claim)
    for rollout in own_numbers.readings(recorded, columns, gamma):
        result = judge(InOrder(rollout, given, used, name == "advantages"), claim)
        if result.verdict == "sound":
            break
    if "done-shifted" in result.faults and not is_whole:
        return inconclusive(UNORDERED)  # The whole rollout may be a step off, and not its flags.
    is_doubtful = claim.bootstraps and not is_ordered and NEED_ORDER & set(result.faults)
    return inconclusive(UNORDERED) if is_doubtful else result
