"""The standings of a round and the distribution of an opponent's score, for all exact models."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from scc_env import bots
from scc_env.arrays import Floats, Ints
from scc_env.exact.turn import throws_of, turn_distribution
from scc_env.game.rules import CARGOES, SCORES, Round
from scc_env.observations.layout import MAX_PLAYERS
from scc_env.observations.states import States
from scc_env.settings import TableSettings

Place = tuple[int, int]  # players before and after, in one round

# Every (point, leaders). Those that k finished turns can leave come first, for each k.
STANDINGS: Ints = np.array(
    [(0, 0), *((point, leaders) for leaders in range(1, MAX_PLAYERS + 1) for point in CARGOES)]
)


def standings_after(turns: int) -> int:
    """How many of `STANDINGS` can hold after so many turns."""
    return 1 + len(CARGOES) * turns


@cache
def next_standing() -> Ints:
    """(standings, SCORES): the standing that follows each standing and score."""
    index = {tuple(standing): i for i, standing in enumerate(STANDINGS.tolist())}
    rounds = [
        Round((), (point,) * leaders)
        for point, leaders in STANDINGS[: standings_after(MAX_PLAYERS - 1)].tolist()
    ]
    return np.array([[index[r.after_turn(score).standing] for score in SCORES] for r in rounds])


def situations_at(places: Iterable[Place], stages: Ints | None = None) -> Ints:
    """Every (point, leaders, before, after), by place and then standing.

    With `stages`, rows of a variant's own fields, they go by place, stage and standing.
    """
    added = np.zeros((1, 0), dtype=np.int64) if stages is None else stages
    blocks = []
    for place in places:
        standings = STANDINGS[: standings_after(place[0])]
        rounds = np.hstack([standings, np.tile(place, (len(standings), 1))])
        blocks.append(np.hstack([np.tile(rounds, (len(added), 1)), added.repeat(len(rounds), 0)]))
    return np.vstack(blocks)


def opponent_probs(opponent: Any, states: States) -> Floats:
    """(states, moves): the probabilities of an opponent's moves at an exact table."""
    is_bot = bots.is_built_in(opponent)
    return bots.tabulate(opponent, states) if is_bot else np.asarray(opponent.tabulate(states))


def opponent_scores(table: TableSettings, player: int, situations: Ints) -> Floats:
    """(situations, SCORES): the probability that this opponent's turn ends in each score."""
    states = States(table.layout, situations)
    probs = states.by_turn(opponent_probs(table.opponents[player - 1], states))
    return turn_distribution(throws_of(table.layout, table.opponent_luck[player - 1]), probs).scores
