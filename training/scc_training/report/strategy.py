"""A policy's choices over cargo and point, beside the optimal ones."""

import numpy as np

from scc_agents import PolicyError, solve
from scc_env.arrays import Bools, Floats
from scc_env.game.rules import FULL_CREW, SCORES, Move
from scc_env.policy import Policy
from scc_env.states import States
from scc_env.table import Table
from scc_env.tabulated import chances_of
from scc_training.report.data import Strategy

MOST_SEATS = 6
NOTICEABLE = 0.01  # a chance of the wrong move below this is not marked


def strategy_charts(policy: Policy, table: Table) -> list[Strategy]:
    seats = table.seats
    if len(seats) > MOST_SEATS:
        seats = (*seats[:2], seats[len(seats) // 2], *seats[-3:])
    try:
        return [chart for seat in seats for chart in _seat_charts(policy, table, seat)]
    except PolicyError:  # in a large match, which no policy can be asked about in full beforehand
        return []


def _seat_charts(policy: Policy, table: Table, seat: int) -> list[Strategy]:
    """Of the first round."""
    points = list(SCORES) if seat else [0]

    def states(leaders: int) -> States:
        heads = ((point,) * leaders + (0,) * (seat - leaders) for point in points)
        return States(table.layout, np.array([table.game(seat, head).situation for head in heads]))

    def chart(array: Floats) -> Floats:
        return usual.by_turn(array)[:, :, FULL_CREW:]

    usual = states(min(seat, 1))
    keep, optimal, marks = chart(chances_of(policy, usual)[:, Move.KEEP]), None, None
    if table.is_exact:
        best = solve(table)

        def wrong(some: States) -> Bools:
            losing = best.losses[best.policy.numbers(some.rows())] > 0
            return chart((chances_of(policy, some) * losing).sum(axis=1)) > NOTICEABLE

        optimal = chart(chances_of(best.policy, usual)[:, Move.KEEP]).astype(int)
        shared = np.any([wrong(states(leaders)) for leaders in range(2, seat + 1)], axis=0)
        marks = np.where(wrong(usual), 2, shared)
    return [
        Strategy(
            seat,
            rolls_left,
            points,
            keep[:, throw].round(4).tolist(),
            None if optimal is None else optimal[:, throw].tolist(),
            None if marks is None else marks[:, throw].tolist(),
        )
        for throw, rolls_left in enumerate(range(table.house.throws - 1, 0, -1))
    ]
