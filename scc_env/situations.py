"""Every situation in which a turn can start, found by running the rules."""

from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from scc_env.arrays import Ints
from scc_env.game.rules import CARGOES, SCORES, Match, Round, Ties, new_match
from scc_env.observation import MAX_PLAYERS, situation_of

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
    """The index of the standing that follows each standing and score."""
    index = {tuple(standing): i for i, standing in enumerate(STANDINGS.tolist())}
    rounds = [
        Round((), (point,) * leaders)
        for point, leaders in STANDINGS[: standings_after(MAX_PLAYERS - 1)].tolist()
    ]
    return np.array([[index[r.after_turn(score).standing] for score in SCORES] for r in rounds])


def places(players: int, seats: Iterable[int], ties: Ties) -> list[Place]:
    """Where a player in these seats can throw: the seats themselves, then any playoffs."""
    first = [(seat, players - 1 - seat) for seat in seats]
    if ties != "playoff":
        return first
    smaller = {
        place for before, after in first for place in product(range(before + 1), range(after + 1))
    }
    return first + sorted(smaller - {*first, (0, 0)})


def pot_situations(where: Iterable[Place]) -> Ints:
    blocks = [(STANDINGS[: standings_after(place[0])], place) for place in where]
    return np.vstack([np.hstack([rows, np.tile(place, (len(rows), 1))]) for rows, place in blocks])


class MatchTree(NamedTuple):
    """Every way that a match of two can go. A *node* is the start of a round; node 0 is first."""

    situations: tuple[Ints, Ints]  # seat 0's for each node; seat 1's for each node and first score
    successors: Ints  # by node and both scores: the next node, or past the nodes, an ending
    endings: list[tuple[int, ...]]  # the winning seats


@lru_cache(maxsize=2)
def match_tree(rounds: int) -> MatchTree:
    order = (0, 1)
    endings = [(0,), (1,), order]
    nodes = [new_match(order, rounds)]
    known = {(rounds - 1, 0): 0}

    def index(match: Match) -> int:
        if match.winners:
            return endings.index(match.winners) - len(endings)
        key = (match.rounds_left, match.totals[0] - match.totals[1])  # only the lead matters
        if key not in known:
            known[key] = len(nodes)
            nodes.append(match)
        return known[key]

    pairs = list(product(SCORES, repeat=2))
    # `nodes` grows while it is read, until no round leads anywhere new.
    successors = np.array([[index(node.after_round(pair)) for pair in pairs] for node in nodes])
    first = [situation_of(node, Round(order)) for node in nodes]
    second = [situation_of(node, Round(order, (score,))) for node in nodes for score in SCORES]
    return MatchTree(
        (np.array(first), np.array(second)),
        (successors % (len(nodes) + len(endings))).reshape(len(nodes), len(SCORES), len(SCORES)),
        endings,
    )


def opening_round(players: int, seat: int, rounds: int) -> Ints:
    """A few situations of any match: its first round, with at most the starter on the board."""
    match = new_match(tuple(range(players)), rounds)
    heads = [(score, *[0] * (seat - 1)) for score in SCORES] if seat else [()]
    return np.array([situation_of(match, Round(match.order, head)) for head in heads])
