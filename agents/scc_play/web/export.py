"""What the page's script looks up, so that it needs neither the dice rules nor a solver.

`js/data.js` declares the same data as types.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, combinations_with_replacement
from typing import Any

import numpy as np

from scc_agents.evaluation.exact import Evaluation
from scc_agents.solving.ordering import exceeds, rounded
from scc_agents.solving.solver import solve
from scc_env.arrays import Bools, Floats
from scc_env.game.rules import CREW, DICE, FACES, FULL_CREW, House, Move, Turn, face_probs
from scc_env.observations.layout import turn_fields
from scc_env.observations.states import States, hands
from scc_env.policies.tabulated import probs_of
from scc_env.table import Table
from scc_play.terminal.players import Player

DECIMALS = 7
# A call is close if the second best move is within both of these of the best.
CLOSE_GAP, CLOSE_RATIO = 0.1, 0.75
DRILL_WEIGHT = 100_000  # of all the close calls at one table. Those that round to 0 are left out.

Json = dict[str, Any]


def export(tables: Sequence[Table], characters: Sequence[Player]) -> Json:
    """`tables` are pots of each size, alike in all else."""
    house, layout = tables[0].house, tables[0].layout
    situations = [table.exact_model.states.situations[_is_full(table)] for table in tables]
    states = States(layout, np.vstack(situations))
    starts = accumulate(map(len, situations), initial=0)
    values = np.concatenate([_by_turn(table, solve(table).action_values) for table in tables])
    styles = {each.style: each.policy for each in characters if each.policy}
    return {
        "crew": CREW,
        "fairProbs": face_probs(0),
        "hands": [_hand(turn, house) for turn in hands(house)],
        "results": [_results(captured, house) for captured in range(FULL_CREW + 1)],
        "situations": [",".join(map(str, each)) for each in states.situations.tolist()],
        "values": _lookup(values),
        "styles": {
            style: _lookup(states.by_turn(probs_of(policy, states)))
            for style, policy in styles.items()
        },
        "characters": [
            {"name": each.name, "style": each.style, "faceProbs": face_probs(each.luck)}
            for each in characters
        ],
        "closeCalls": {
            table.players: list(_close_calls(table, start))
            for table, start in zip(tables, starts, strict=False)
        },
    }


def _is_full(table: Table) -> Bools:
    """Which situations are of a full round. A playoff's are those of a smaller table."""
    *_, before, after = table.exact_model.states.situations.T
    return np.asarray(before + 1 + after == table.players)


def _by_turn(table: Table, by_state: Floats) -> Floats:
    """(states, ...) as (situations of a full round, throws - 1, hands, ...)."""
    return np.asarray(table.exact_model.states.by_turn(by_state)[_is_full(table)])


def _hand(turn: Turn, house: House) -> Json:
    return {
        "captured": turn.captured,
        "cargo": turn.cargo,
        "high": max(turn.loose) if turn.cargo else 0,
        "moves": turn._replace(rolls_left=1).moves(house),
    }


def _results(captured: int, house: House) -> dict[str, int]:
    """The hand that each throw of the other dice makes, as the rules have it."""
    numbers = {turn_fields(hand, house): number for number, hand in enumerate(hands(house))}
    turn = Turn(1, captured)
    return {
        "".join(map(str, faces)): numbers[turn_fields(turn.after_throw(faces), house)]
        for faces in combinations_with_replacement(FACES, DICE - captured)
    }


def _lookup(array: Floats) -> Json:
    """(situations, throws - 1, hands, moves), with equal rows and equal columns stored once.

    Keeping is worth the same whatever rolls are left, and rolling whatever the cargo was.
    """
    by_rolls_left = rounded(array[:, ::-1], DECIMALS)
    cells, rows = np.unique(by_rolls_left.reshape(len(array), -1), axis=0, return_inverse=True)
    cells, columns = np.unique(cells, axis=1, return_inverse=True)
    return {
        "rows": rows.ravel().tolist(),
        "columns": columns.reshape(array.shape[1:]).tolist(),
        "cells": [[int(x) if x.is_integer() else x for x in row] for row in cells.tolist()],
    }


def _close_calls(table: Table, first_situation: int) -> Iterator[tuple[int, ...]]:
    """Each is weighted by how often best play meets it, times what the second best move loses.

    A sure win is no close call, however near the figures are, and nor is keeping a beaten cargo.
    """
    best = solve(table)
    visits = _by_turn(table, Evaluation(table, best.policy.array).visits)
    values = _by_turn(table, best.action_values)
    *_, second, first = np.moveaxis(np.sort(values), -1, 0)
    gap = rounded(first - second, DECIMALS)  # 0 where there is only one move
    is_close = (gap <= CLOSE_GAP) & ~exceeds(CLOSE_RATIO * first, second)
    is_close &= rounded(first, DECIMALS) < 1
    points = table.exact_model.states.situations[_is_full(table), 0]
    is_beaten = points[:, None, None] > [hand.cargo for hand in hands(table.house)]
    is_close &= ~is_beaten | exceeds(second, values[..., Move.KEEP])
    weights = np.where(is_close, visits * gap, 0)
    weights = rounded(DRILL_WEIGHT * weights / weights.sum())
    for situation, throw, hand in np.argwhere(weights).tolist():
        rolls_left = table.house.throws - 1 - throw
        yield first_situation + situation, rolls_left, hand, int(weights[situation, throw, hand])
