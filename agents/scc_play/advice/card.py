"""A rule card: the optimal policy boiled down to a few numbers, each the least to keep or hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from scc_agents.evaluation.exact import Evaluation
from scc_agents.solving.ordering import first_best
from scc_agents.solving.solver import solve
from scc_env.arrays import Bools, Floats, Ints
from scc_env.exact.model import END
from scc_env.game.rules import SCORES, Move, Turn
from scc_env.observations.layout import AnyObservation
from scc_env.observations.states import rows_of
from scc_env.table import Table

LEAD_BANDS = (-16, -12, -10, -8, -6, 0, 8)  # where each starts, but the first
_RARE = 1e-12  # the weight of a position that perfect play never meets


class KeepCase(NamedTuple):
    """The positions that share one number for keeping."""

    phase: str  # of a game whose scores add up
    band: int  # of the lead in such a game, from 0 to len(LEAD_BANDS)
    after: int
    level: bool  # with the point, in any other game
    rolls_left: int


@dataclass(frozen=True)
class Card:
    """Its rules apply in this order.

    1. Roll a cargo that is sure to lose, and keep one that is sure to win. In a pot, only the first
       half needs saying: roll below the point.
    2. Keep a cargo of at least `keep`.
    3. Hold the higher die if it is at least `hold`, and otherwise roll both.
    """

    adds_up: bool  # whether scores add up, so that the lead matters and the point does not
    keep: dict[KeepCase, int]
    hold: dict[tuple[int, int], int]  # by point and rolls left
    stay: dict[int, int | None]  # the least ties to stay in after, by players to come, or never
    evaluation: Evaluation


def make_card(table: Table) -> Card:
    """Each number is the one that gains most, over the positions that perfect play meets."""
    best, variant = solve(table), table.variant
    states, has_high = best.policy.states, table.layout.has_high
    weights = Evaluation(table, best.policy.array).visits + _RARE
    advantages = weights[:, None] * -best.losses  # (states, moves)
    rows, moves = states.rows(), np.full(len(states), Move.ROLL)
    _, rolls_left, cargo, point, _, _, after = rows.T[:7].astype(np.int64)
    situation = np.arange(len(states)) // len(states.turns) * (cargo > 0)

    obs = _as_each_turn_begins(table)
    leads = [variant.lead(each) for each in obs]
    adds_up = leads[0] is not None
    named = [variant.phase(table, each) for each in obs]
    phases = list(dict.fromkeys(named))  # as a game meets them
    phase = np.array([phases.index(name) for name in named])
    band = np.digitize([lead or 0 for lead in leads], LEAD_BANDS) * adds_up
    wins, loses = (np.zeros(len(states), bool), cargo < point)
    if adds_up:
        wins, loses = (x[situation, np.searchsorted(SCORES, cargo)] for x in _sure_ends(table))
        point = np.zeros_like(point)

    hold: dict[Any, int] = {}
    if has_high:
        rolled = np.where(best.policy.array[:, Move.KEEP], _RARE, 1)
        gains = rolled * (advantages[:, Move.ROLL_LOW] - advantages[:, Move.ROLL])
        hold, holds = _thresholds([point, rolls_left], rows[:, -1], gains, cargo > 0)
        moves[holds] = Move.ROLL_LOW

    gains = advantages[:, Move.KEEP] - advantages[np.arange(len(states)), moves]
    cases = [phase[situation], band[situation], after, cargo == point, rolls_left]
    least, keeps = _thresholds(cases, cargo, gains, (cargo > 0) & ~wins & ~loses)
    keep = {KeepCase(phases[p], b, a, bool(x), r): n for (p, b, a, x, r), n in least.items()}
    moves[keeps | (wins & (cargo > 0))] = Move.KEEP

    stay = {}
    if len(states.questions):
        asked = np.arange(len(states)) >= states.in_turns
        rides = rows[:, table.layout.kind._fields.index("rides")]
        gains = advantages[:, Move.ROLL] - advantages[:, Move.SIT_OUT]
        least, stays = _thresholds([after], rides, gains, asked)
        stay = {to_come: n if n <= rides.max() else None for (to_come,), n in least.items()}
        moves[asked & ~stays] = Move.SIT_OUT
    return Card(adds_up, keep, hold, stay, Evaluation(table, np.eye(table.layout.moves)[moves]))


def _as_each_turn_begins(table: Table) -> list[AnyObservation]:
    """One observation for each situation."""
    rows = rows_of((Turn(table.house.throws),), table.exact_model.states.situations, table.house)
    return list(table.layout.each_named(rows))


def _sure_ends(table: Table) -> tuple[Bools, Bools]:
    """Whether a score is sure to win the game in this round, or lose it: (situations, SCORES)."""
    model = table.exact_model
    wins, loses = (
        (model.endings @ ((model.leads_to == END) & (model.rewards == reward)) > 1 - _RARE)
        for reward in (1, 0)
    )
    return wins.reshape(-1, len(SCORES)), loses.reshape(-1, len(SCORES))


def _thresholds(
    cases: Sequence[Any], measure: Ints, gains: Floats, applies: Bools
) -> tuple[dict[Any, int], Bools]:
    """Find each case's best threshold of `measure` for a move, and the states that then make it.

    Every array has a row for each state. One past the greatest measure means never.
    Of thresholds that gain the same, the lowest is given.
    """
    keys, measures = np.stack([c[applies] for c in cases]).astype(np.int64), measure[applies]
    sizes, lowest = keys.max(axis=1) + 1, measures.min()
    found, case = np.unique(np.ravel_multi_index(tuple(keys), sizes), return_inverse=True)
    by_measure = np.zeros((len(found), measures.max() + 2))
    np.add.at(by_measure, (case, measures), gains[applies])
    from_here_up = by_measure[:, ::-1].cumsum(axis=1)[:, ::-1]
    # Each case is put on its own scale, since some are met very rarely.
    stakes = abs(by_measure).sum(axis=1, keepdims=True)
    least = lowest + first_best(from_here_up[:, lowest:] / np.where(stakes, stakes, 1))
    made = np.zeros_like(applies)
    made[applies] = measures >= least[case]
    names = map(tuple, np.transpose(np.unravel_index(found, sizes)).tolist())
    return dict(zip(names, least.tolist(), strict=True)), made
