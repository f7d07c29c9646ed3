"""A policy's choices over cargo and point, beside the optimal ones."""

import numpy as np

from scc_agents import PolicyError, solve
from scc_env.arrays import Bools, Floats
from scc_env.exact import has_model
from scc_env.game.rules import SCORES, Pot, Round, new_match
from scc_env.observation import Situation, situation_of
from scc_env.policy import ROLLS_LEFT, PolicyFunction, keep_array
from scc_env.table import Table
from scc_training.report.data import Strategy

MOST_SEATS = 6
NOTICEABLE = 0.01  # a chance of the wrong move below this is not marked


def strategy_charts(policy: PolicyFunction, table: Table) -> list[Strategy]:
    seats = table.seats
    if len(seats) > MOST_SEATS:
        seats = (*seats[:2], seats[len(seats) // 2], *seats[-3:])
    try:
        return [chart for seat in seats for chart in _seat_charts(policy, table, seat)]
    except PolicyError:  # in a large match, which no policy can be asked about in full beforehand
        return []


def _situation(table: Table, seat: int, point: int, leaders: int) -> Situation:
    """For a match, this is in its last round, entered with level totals."""
    order = tuple(range(table.players))
    scores = (point,) * leaders + (0,) * (seat - leaders)
    return situation_of(new_match(order, 1) if table.rounds else Pot(order), Round(order, scores))


def _seat_charts(policy: PolicyFunction, table: Table, seat: int) -> list[Strategy]:
    points = list(SCORES) if seat else [0]
    best = solve(table) if has_model(table) else None

    def ask(who: PolicyFunction, leaders: int) -> Floats:
        situations = np.array([_situation(table, seat, point, leaders) for point in points])
        return keep_array(who, situations, table.space)

    keep, optimal, marks = ask(policy, min(seat, 1)), None, None
    if best:
        gains = best.action_values.keep_gain

        def wrong(leaders: int) -> Bools:
            rows = [best.policy.row(_situation(table, seat, point, leaders)) for point in points]
            strayed = np.abs(ask(policy, leaders) - ask(best.policy, leaders)) > NOTICEABLE
            return np.asarray(strayed & (gains[rows] != 0))

        optimal = ask(best.policy, min(seat, 1)).astype(int)
        shared = np.any([wrong(leaders) for leaders in range(2, seat + 1)], axis=0)
        marks = np.where(wrong(min(seat, 1)), 2, shared)
    return [
        Strategy(
            seat,
            rolls_left,
            points,
            keep[:, throw].round(4).tolist(),
            None if optimal is None else optimal[:, throw].tolist(),
            None if marks is None else marks[:, throw].tolist(),
        )
        for throw, rolls_left in enumerate(ROLLS_LEFT)
    ]
