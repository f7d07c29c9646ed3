"""The exact model of two players whose scores add up, found by running their contest."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse

from scc_env.arrays import Ints
from scc_env.exact.model import END, ExactModel, diagonal, scattered, stacked
from scc_env.exact.rounds import opponent_scores
from scc_env.exact.turn import throws_of
from scc_env.game.rules import SCORES, House, Round, Scores, Tally
from scc_env.game.state import new_game
from scc_env.observations.layout import Layout, Row
from scc_env.observations.states import States
from scc_env.settings import TableSettings

ENDINGS = ((1,), (0, 1), (0,))  # the winning seats, from the worst for seat 0 to the best
REWARDS = (0.0, 0.5, 1.0)


class Tree(NamedTuple):
    """Every way that the contest can go. Opening 0 is its first."""

    contests: list[Tally]  # by opening: one of the contests that look alike
    situations: tuple[Ints, Ints]  # seat 0's by opening; seat 1's by opening and first score
    successors: Ints  # (openings, SCORES, SCORES): the next opening, or past them, one of ENDINGS


@lru_cache(maxsize=2)
def _tree(first: Tally) -> Tree:
    openings, known = [first], {first.shown(Round(first.order)): 0}
    by_totals: dict[Tally, dict[Scores, int]] = defaultdict(dict)  # the rest of a contest -> ...

    def number(contest: Tally) -> int:
        if contest.winners:
            return ENDINGS.index(contest.winners) - len(ENDINGS)
        # Contests that look alike go on alike.
        found = known.setdefault(contest.shown(Round(contest.order)), len(openings))
        if found == len(openings):
            openings.append(contest)
        return found

    successors = []
    for contest in openings:  # which grows while it is read, until no round leads anywhere new
        met = by_totals[replace(contest, totals=())]
        for totals in product(*([total + s for s in SCORES] for total in contest.totals)):
            if totals not in met:
                met[totals] = number(contest.with_totals(totals))
            successors.append(met[totals])
    leading = [new_game(House(), contest).situation for contest in openings]
    following = [new_game(House(), c, (score,)).situation for c in openings for score in SCORES]
    numbers = np.reshape(successors, (-1, len(SCORES), len(SCORES)))
    situations = np.array(leading), np.array(following)
    return Tree(openings, situations, numbers % (len(openings) + len(ENDINGS)))


def two_player_states(first: Tally, layout: Layout, seats: Sequence[int]) -> States:
    return States(layout, np.vstack([_tree(first).situations[seat] for seat in seats]))


def two_player_contest(first: Tally, situation: Row) -> Tally:
    """A contest in whose round at hand a player can meet this situation."""
    tree, (_, _, seat, *_) = _tree(first), situation
    met = (tree.situations[seat] == situation).all(axis=1).reshape(len(tree.contests), -1)
    return tree.contests[int(met.any(axis=1).argmax())]


def two_player_model(first: Tally, table: TableSettings) -> ExactModel:
    """Build the model. Each seat has a block of openings. Outcomes are openings, then REWARDS."""
    tree = _tree(first)
    count = len(tree.successors)
    paid = count * len(table.seats)  # the first outcome that ends the episode
    width = paid + len(REWARDS)
    openings, endings = [], []
    for block, seat in enumerate(table.seats):
        theirs = opponent_scores(table, 1, tree.situations[1 - seat])
        results = paid + np.arange(len(REWARDS))[:: -1 if seat else 1]
        outcomes = np.concatenate([block * count + np.arange(count), results])[tree.successors]
        if seat == 0:  # their turn comes between the agent's score and the outcome
            openings.append(sparse.eye_array(count))
            endings.append(scattered(theirs, outcomes.reshape(-1, len(SCORES)), width))
        else:  # or between the opening and the agent's situation
            situations = np.arange(theirs.size).reshape(count, -1)
            openings.append(scattered(theirs, situations, theirs.size))
            endings.append(scattered(np.ones((outcomes.size, 1)), outcomes.reshape(-1, 1), width))
    ending = stacked(endings)
    return ExactModel(
        states=two_player_states(first, table.layout, table.seats),
        throws=throws_of(table.layout, table.luck),
        openings=diagonal(openings),
        endings=ending,
        rewards=np.concatenate([np.zeros(paid), REWARDS]),
        leads_to=np.concatenate([np.arange(paid), [END] * len(REWARDS)]),
        starts={seat: block * count for block, seat in enumerate(table.seats)},
        firsts=ending[:, [paid + 2, paid + 1]].toarray().reshape(-1, len(SCORES), 2),
    )
