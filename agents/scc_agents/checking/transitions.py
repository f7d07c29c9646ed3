"""Finding stored steps that the game cannot have produced, and their likely cause."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scc_agents.checking.base import CheckResult, Wording
from scc_agents.checking.inputs import numbers_in, view_with_own_rewards
from scc_agents.checking.stored_observations import ObservationIds
from scc_env.arrays import Bools, Ints
from scc_env.checks import InputError
from scc_env.exact.single_steps import BLOCK, Transitions
from scc_env.exact.toy_text import Dynamics
from scc_env.observations.actions import spell_moves
from scc_env.policies.unwrapping import AnyEnv

ROUNDING = 1e-3  # A stored reward may be off by this share, as it is in half precision.
MOST = 0.6  # A cause is named only if it accounts for this share of the impossible rows.


@dataclass(frozen=True, eq=False, repr=False)
class TransitionCheck(CheckResult):
    """Which stored steps the game cannot have produced, and their likely cause."""

    WORDINGS: ClassVar = {
        "sound": Wording("the stored steps are the game's"),
        "unexplained": Wording(
            "some stored steps are not the game's, and no one known fault accounts for them",
            "whether each row's action, reward and flag come from one call of step()",
        ),
    }

    impossible: Bools = field(repr=False)  # shaped like `terminated`
    cause: str | None  # None if every row is possible

    @property
    def verdict(self) -> str:  # type: ignore[override]
        return self.cause or "sound"

    @property
    def evidence(self) -> tuple[str, ...]:
        count, rows = self.impossible.sum(), self.impossible.size
        if self.cause is None:
            return (f"The game can produce all {rows:,} rows.",)
        first = ", ".join(map(str, np.argwhere(self.impossible)[0]))
        return (f"{count:,} of {rows:,} rows are impossible, the first at [{first}].",)


def check_transitions(
    env: AnyEnv,
    observations: ArrayLike,
    actions: ArrayLike,
    rewards: ArrayLike,
    next_observations: ArrayLike,
    terminated: ArrayLike,
) -> TransitionCheck:
    """Check the steps that a learner stored against the game's rules.

    The arrays have a row for each step, in any order, or axes of time and env. Observations are as
    `env` gives them, and rewards are not normalised.
    """
    view = view_with_own_rewards(env)
    dynamics, moves = Dynamics(view.table.exact_model, view.table.index), view.table.layout.moves
    flags = numbers_in("terminated", terminated)
    if not flags.size:
        raise InputError("there are no transitions to check")
    ends = _column("terminated", flags, flags.size, 2, "true or false") > 0
    move = _column("actions", actions, flags.size, moves, spell_moves(moves))
    reward = _column("rewards", rewards, flags.size)
    ids = ObservationIds(view)
    state = ids.read("observations", observations, flags.size)
    after = ids.read("next_observations", next_observations, flags.size)

    stored = Transitions(state, move, np.ones(flags.size), after, reward, ends)
    whole, but_flag, but_next, but_reward = _matches(stored, dynamics, ids)
    truncates = view.table.variant.truncation > 0
    final = ids.may_be(state, ~dynamics.index.live)
    restarts = ids.may_be(after, dynamics.start() > 0)
    # A termination masks the next observation, so the reset one may stand there.
    impossible = ~whole & ~(but_next & ends & restarts)
    unflagged, overflagged = but_flag & ~ends, but_flag & ends
    errs_both_ways = (unflagged & impossible).any() & (overflagged & impossible).any()
    suspects = {
        "aliased-array": (state == after) | _repeats(state, after),
        "autoreset-filler": (final | truncates) & (reward == 0) & ~ends & restarts,
        "reset-as-next": but_next & restarts & truncates,
        "truncation-as-end": (overflagged | ends & restarts) & truncates,
        "bootstraps-past-end": unflagged & ~ends.any(),
        "done-shifted": but_flag & errs_both_ways,
        "wrong-rewards": but_reward,
    }
    counts = {name: (rows & impossible).sum() for name, rows in suspects.items()}
    likeliest = max(counts, key=counts.__getitem__)
    cause = likeliest if counts[likeliest] >= MOST * impossible.sum() else "unexplained"
    return TransitionCheck(impossible.reshape(flags.shape), cause if impossible.any() else None)


def _column(name: str, given: Any, rows: int, kinds: int = 0, words: str = "") -> NDArray[Any]:
    """Check that a column has a number for each row: a whole number below `kinds`, if given."""
    column = numbers_in(name, given)
    if column.size != rows:
        raise InputError(f"{name} has shape {column.shape}, but terminated has {rows:,} rows")
    if kinds and not (known := np.isin(column, np.arange(kinds))).all():
        raise InputError(f"{name} must be {words}, not {column[~known][0]:g}")
    return column.ravel().astype(np.int64 if kinds else np.float64)


def _repeats(*columns: Ints) -> bool:
    """Whether a column is one observation throughout, as a list of one reused array is."""
    return any(len(column) >= 20 and np.ptp(column) == 0 for column in columns)


def _matches(stored: Transitions, dynamics: Dynamics, ids: ObservationIds) -> Bools:
    """(4, rows): whether each step is possible as stored, or with another flag, next or reward."""
    found = np.zeros((4, len(stored.state)), dtype=bool)
    states = np.flatnonzero(dynamics.index.live & np.isin(ids.of, stored.state))
    for first in range(0, len(states), BLOCK):
        block = states[first : first + BLOCK]
        steps, rows = dynamics.steps(block), np.isin(stored.state, ids.of[block])
        state, move, _, after, reward, ends = (column[rows] for column in stored)
        paid, kinds = np.unique(steps.reward.round(9), return_inverse=True)
        nearest = ((paid[1:] + paid[:-1]) / 2).searchsorted(reward)
        kind = np.where(np.isclose(reward, paid[nearest], ROUNDING, 1e-6), nearest, -1)
        # Each is (5, entries), with 0 for an unknown observation or reward.
        given = np.stack([state, move, ends, after + 1, kind + 1])
        real_state, real_next = ids.of[steps.state], ids.of[steps.next]
        real = np.stack([real_state, steps.move, steps.terminated, real_next + 1, kinds + 1])
        sizes = np.maximum(real.max(axis=1), given.max(axis=1)) + 1
        for each, kept in enumerate(([0, 1, 2, 3, 4], [0, 1, 3, 4], [0, 1, 2, 4], [0, 1, 2, 3])):
            keys, known = (np.ravel_multi_index(tuple(x[kept]), sizes[kept]) for x in (given, real))
            found[each, rows] |= np.isin(keys, known)
    return found
