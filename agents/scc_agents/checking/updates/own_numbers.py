"""A rollout with the learner's own values and rewards, in place of a critic's and the env's."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scc_agents.checking.updates.columns import Columns
from scc_agents.checking.updates.rollout import Observation, RecordedRollout
from scc_agents.checking.updates.target_matching import ENOUGH_ROWS, FLOAT32, fitted
from scc_agents.checking.updates.target_rules import delayed
from scc_env.arrays import Bools, Floats

# Truncated steps' rewards hold a bootstrap if they stray this many times as far as the others do
# from a linear function of the env's rewards.
STRAYING = 3


def readings(
    recorded: RecordedRollout, columns: Columns, gamma: float
) -> Iterator[RecordedRollout]:
    """Yield the rollout with the learner's numbers, and then with no bootstraps in its rewards.

    Stable-Baselines3 adds gamma V(s') to a truncated step's reward, and then masks the step.
    """
    values, rewards = recorded.values, columns.get("rewards", recorded.rewards)
    if "next_values" in columns:  # With no `values`, a fault that needs them changes nothing.
        own = following = final = columns["next_values"]
        if "values" in columns:
            own, following = columns["values"], np.concatenate([columns["values"][1:], final[-1:]])
        values = {"own": own, "final": final, "following": following}
    for moved in delayed(recorded.rewards, 1), delayed(recorded.rewards, -1):
        rows = np.isfinite(moved)  # The env's rewards in the wrong rows are a fault, not shaping.
        if rows.sum() >= ENOUGH_ROWS and np.ptp(moved[rows]) and _equal(rewards[rows], moved[rows]):
            rewards = recorded.rewards
    checked = _without_borrowed_values if "values" in columns else replace
    yield checked(replace(recorded, values=values, rewards=rewards))

    cut, others = recorded.truncated, ~recorded.timed_out & ~recorded.filler
    if gamma and cut.any() and others.any():
        extra = _unpaid(rewards, recorded, others)
        usual, added = (np.sqrt(np.mean(extra[rows] ** 2)) for rows in (others, cut))
        if added > STRAYING * usual + FLOAT32 * np.abs(rewards).max():
            if "next_values" in columns:
                values = values | {"final": np.where(cut, extra / gamma, values["final"])}
            yield checked(replace(recorded, values=values, rewards=rewards - cut * extra))


def _unpaid(rewards: Floats, recorded: RecordedRollout, rows: Bools) -> Floats:
    """Return the rewards, less the linear function of the env's that fits these rows best."""
    scale, offset = fitted(rewards[rows], recorded.rewards[rows], np.ones(rows.sum()))
    return np.asarray(rewards - scale * recorded.rewards - offset)


def are_in_order(recorded: RecordedRollout, columns: Columns, is_whole: bool) -> bool:
    """Whether the rewards vary as the env's did, or each next value is the next row's own."""
    rewards, rows = columns.get("rewards", recorded.rewards), ~recorded.timed_out & ~recorded.filler
    left_over = np.abs(_unpaid(rewards, recorded, rows)[rows]).max(initial=0)
    if rows.any() and left_over < FLOAT32 * np.ptp(rewards[rows]):
        return True
    goes_on = (rows & ~recorded.terminated)[:-1]
    return (is_whole and "values" in columns) and np.allclose(
        columns["next_values"][:-1][goes_on], columns["values"][1:][goes_on], 1e-4, 1e-6
    )


def _without_borrowed_values(rollout: RecordedRollout) -> RecordedRollout:
    """Put placeholders where the next values are provably 0 or another observation's.

    The right rule then fails in those rows, and the rule of the fault that borrows the value fits.
    A table may hold one value for many observations, so a round value proves nothing.
    """
    ids, values, real = rollout.ids, rollout.values, ~rollout.filler & ~rollout.terminated
    final, own = values["final"], values["own"][~rollout.filler]
    if not own.all() or len(np.unique(own)) < 0.9 * len(np.unique(ids["own"][~rollout.filler])):
        return rollout
    last, unknown = np.zeros_like(real), np.zeros_like(real)
    last[-1] = real[-1]
    is_exact = np.float32(final.round(4)) != np.float32(final)
    sources: list[tuple[Bools, Observation]] = [(rollout.truncated, "following")]
    for rows, kind in sources + [(each, "own") for each in (rollout.truncated, last, real)]:
        source, telling = values[kind], (ids[kind] != ids["final"]) & ~(last & (kind != "own"))
        if (rows & telling & is_exact).any() and _equal(final[rows], source[rows]):
            unknown |= rows
    for rows in rollout.truncated, last:
        unknown |= rows & (len(own) >= ENOUGH_ROWS and not final[rows].any())
    values = values | {"final": final + unknown * np.abs(own).max()}
    return replace(rollout, values=values, unknown=unknown)


def _equal(one: Floats, other: Floats) -> bool:
    return bool(np.allclose(one, other, rtol=1e-6, atol=3e-7))
