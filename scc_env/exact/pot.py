"""The exact model of one pot. Its openings are the places where the agent can throw."""

from functools import cache, reduce
from itertools import product

import numpy as np
from scipy import sparse

from scc_env.arrays import Floats, Ints
from scc_env.exact.model import Model, NoExactModel, scattered
from scc_env.exact.turn import roll_matrix, turn_odds
from scc_env.game import rules
from scc_env.game.rules import SCORES, Pot, Ties
from scc_env.policy import PolicyFunction, keep_array
from scc_env.situations import (
    STANDINGS,
    Place,
    next_standing,
    places,
    pot_situations,
    standings_after,
)
from scc_env.table import Table


def pot_model(table: Table) -> Model:
    require_alike_in_playoffs(table)
    where = places(table.players, table.seats, table.ties)
    payouts = [0.0, *(1 / winners for winners in range(1, table.players + 1))]
    targets: list[Place | float] = [*where, *payouts]
    columns = {target: column for column, target in enumerate(targets)}

    @cache
    def opponent_turn(policy: PolicyFunction, luck: float, place: Place) -> sparse.csr_array:
        """The chance of each standing after this opponent's turn, given the standing before."""
        keep = keep_array(policy, pot_situations([place]), table.space)
        scores = turn_odds(roll_matrix(luck), keep).scores
        return scattered(scores, next_standing(), standings_after(place[0] + 1))

    def turn_at(position: int, agent: Place) -> sparse.csr_array:
        size = sum(agent) + 1
        # In a playoff all opponents are alike, so it does not matter who is left.
        who = 0 if table.ties == "playoff" else (position - agent[0] - 1) % size
        place = (position, size - 1 - position)
        return opponent_turn(table.opponents[who], table.opponent_luck[who], place)

    openings, endings, tied = [], [], []
    for place in where:
        seat, size = place[0], sum(place) + 1
        earlier = [turn_at(position, place) for position in range(seat)]
        later = [turn_at(position, place) for position in range(size - 1, seat, -1)]
        faced = reduce(lambda odds, turn: odds @ turn, earlier, np.ones((1, 1)))
        rest = reduce(lambda odds, turn: turn @ odds, later, np.eye(standings_after(size)))
        # The chance of each last standing, by the standing faced and the agent's score.
        last = rest[next_standing()[: standings_after(seat)]]
        ending, level = _endings(place, last, _verdicts(place, table.ties, columns), len(columns))
        openings.append(sparse.csr_array(faced))
        endings.append(ending)
        tied.append(level)
    return Model(
        situations=pot_situations(where),
        roll=roll_matrix(table.luck),
        openings=sparse.block_diag(openings, format="csr"),
        endings=sparse.vstack(endings, format="csr"),
        payouts=np.array(payouts),
        starts={seat: opening for opening, seat in enumerate(table.seats)},
        tied=np.vstack(tied),
    )


def require_alike_in_playoffs(table: Table) -> None:
    if table.ties != "playoff":
        return
    policies = list(dict.fromkeys(table.opponents))
    alike = len(set(table.opponent_luck)) == 1
    if alike and len(policies) > 1:
        situations = pot_situations(places(table.players, range(table.players), table.ties))
        first = keep_array(policies[0], situations, table.space)
        others = (keep_array(policy, situations, table.space) for policy in policies[1:])
        alike = all(np.array_equal(first, other) for other in others)
    if not alike:
        raise NoExactModel(
            "playoffs among opponents who differ in policy or luck have no exact model, since the "
            "observation hides who is left: seat like opponents, use another tie rule, or "
            "simulate with scc-evaluate"
        )


def _verdicts(place: Place, ties: Ties, columns: dict[Place | float, int]) -> Ints:
    """Where the rules send the agent, by how many earlier players and how many in all are best.

    The last row is for an agent who is not among the best.
    """
    before, after = place
    order = tuple(range(before + 1 + after))
    agent = before

    def column(best: list[int]) -> int:
        pot = Pot(order, ties).after_round(tuple(int(player in best) for player in order))
        if pot.winners or agent not in pot.order:
            return columns[rules.share(pot.winners, agent)]
        position = pot.order.index(agent)
        return columns[position, len(pot.order) - 1 - position]

    verdicts = np.zeros((before + 2, len(order) + 1), dtype=np.int64)
    for earlier, later in product(range(before + 1), range(after + 1)):
        best = list(range(agent - earlier, agent + later + 1))
        verdicts[earlier, len(best)] = column(best)
    others = [player for player in order if player != agent]
    for count in range(1, len(order)):
        verdicts[-1, count] = column(others[:count])
    return verdicts


def _endings(
    place: Place, last: Floats, verdicts: Ints, width: int
) -> tuple[sparse.csr_array, Floats]:
    """Sort the last standings of a round into endings. Also give the agent's chance of a tie."""
    before, after = place
    scores = np.array(SCORES)
    point, leaders = STANDINGS[: last.shape[0]].T[:, :, None]
    last_point, last_leaders = STANDINGS[: last.shape[2]].T
    # Point 0 has no leaders, but those who bust are level with each other.
    level_before = np.where(point == scores, np.where(point, leaders, before), 0)
    best = np.where(last_point, last_leaders, before + 1 + after)
    among_best = scores[:, None] == last_point
    targets = verdicts[np.where(among_best, level_before[:, :, None], -1), best]
    rows = (-1, last.shape[2])
    tied = np.einsum("isl,sl->is", last, among_best & (best > 1))
    return scattered(last.reshape(rows), targets.reshape(rows), width), tied
