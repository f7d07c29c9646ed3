"""The exact model of a match of two. Its openings are the nodes of the match tree, by seat."""

import numpy as np
from scipy import sparse

from scc_env.exact.model import Model, NoExactModel, scattered
from scc_env.exact.turn import roll_matrix, turn_odds
from scc_env.game import rules
from scc_env.game.rules import SCORES
from scc_env.policy import keep_array
from scc_env.situations import match_tree
from scc_env.table import MAX_EXACT_ROUNDS, Table

PAYOUTS = (0.0, 0.5, 1.0)


def match_model(table: Table) -> Model:
    if table.rounds is None or table.is_large_match:
        raise NoExactModel(
            f"a match of {table.players} players and {table.rounds} rounds is too large to solve: "
            f"the limit is 2 players and {MAX_EXACT_ROUNDS} rounds. Simulate it instead, with "
            "scc-evaluate or scc_agents.simulate"
        )
    tree = match_tree(table.rounds)
    nodes = len(tree.successors)
    first_payout = nodes * len(table.seats)
    width = first_payout + len(PAYOUTS)
    openings, endings = [], []
    for block, seat in enumerate(table.seats):
        keep = keep_array(table.opponents[0], tree.situations[1 - seat], table.space)
        theirs = turn_odds(roll_matrix(table.opponent_luck[0]), keep).scores
        paid = [first_payout + PAYOUTS.index(rules.share(won, seat)) for won in tree.endings]
        targets = np.concatenate([block * nodes + np.arange(nodes), paid])[tree.successors]
        if seat == 0:
            openings.append(sparse.eye_array(nodes))
            endings.append(scattered(theirs, targets.reshape(-1, len(SCORES)), width))
        else:
            openings.append(
                scattered(theirs, np.arange(theirs.size).reshape(nodes, -1), theirs.size)
            )
            endings.append(scattered(np.ones((targets.size, 1)), targets.reshape(-1, 1), width))
    ending = sparse.vstack(endings, format="csr")
    return Model(
        situations=np.vstack([tree.situations[seat] for seat in table.seats]),
        roll=roll_matrix(table.luck),
        openings=sparse.block_diag(openings, format="csr"),
        endings=ending,
        payouts=np.array(PAYOUTS),
        starts={seat: block * nodes for block, seat in enumerate(table.seats)},
        tied=ending[:, [first_payout + PAYOUTS.index(0.5)]].toarray().reshape(-1, len(SCORES)),
    )
