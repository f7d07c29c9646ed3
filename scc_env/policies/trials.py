"""The states on which a policy is tried out: all of a table's, or a sample if it has too many."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle, islice

import numpy as np

from scc_env.arrays import Bools, Ints
from scc_env.checks import InputError
from scc_env.game.rules import SCORES, Move
from scc_env.observations.states import States
from scc_env.settings import AGENT
from scc_env.table import Table

TRIED = 100  # situations, in a sample


def trial_choices(table: Table, few: bool = False) -> Ints:
    """The rows at which the agent has a choice. With `few`, those of a single situation."""
    if few or table.variant.too_large(table):
        states = sampled_states(table, is_agent=True, count=1 if few else TRIED)
    else:
        states = table.variant.states(table, table.seats, is_agent=True)
    rows = states.rows()[states.legal()[:, Move.KEEP :].any(axis=1)].astype(np.int64)
    return rows[can_meet(table, rows)]


def can_meet(table: Table, rows: Ints) -> Bools:
    """Whether the agent can meet each of its rows. A variant may list some for other seats."""
    if table.seat is not None:
        with suppress(InputError):  # The table may be too large for an index.
            return np.asarray(table.index.find(rows) >= 0)
    return np.ones(len(rows), dtype=bool)


def sampled_states(table: Table, is_agent: bool, count: int = TRIED) -> States:
    """States from all through the game, of the agent or of its opponents."""
    generator = np.random.default_rng(0)
    met: list[Sequence[int]] = []
    for seat in islice(cycle(table.seats), count):
        game = table.game(seat)
        while game.player is not None:
            if game.contest.asking is not None:
                game = game.after_move(Move.ROLL)
                continue
            if (game.player == AGENT) == is_agent:
                met.append(game.situation)
            game = game.after_turn(SCORES[generator.integers(len(SCORES))])
        if len(met) >= count:
            break
    return States(table.layout, generator.permutation(np.unique(met, axis=0))[:count])
