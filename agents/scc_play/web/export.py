"""The tables that the page's script needs, so that it restates neither the dice rules nor a bot.

`js/data.js` declares the same data as types.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement, product
from typing import Any

import numpy as np

from scc_agents.solving.ordering import rounded
from scc_agents.solving.solver import solve
from scc_env.game.rules import CREW, DICE, FACES, FULL_CREW, SCORES, House, Turn, face_probs
from scc_env.observations.layout import turn_fields
from scc_env.observations.states import States, hands
from scc_env.policies.protocol import Policy
from scc_env.policies.tabulated import probs_of
from scc_env.table import Table
from scc_play.terminal.players import Player

DECIMALS = 10  # Every processor agrees on these, and so writes the same page.

Json = dict[str, Any]


def export(tables: Sequence[Table], characters: Sequence[Player]) -> Json:
    """Return the script's data. `tables` are alike but for their size, with the largest last."""
    largest, house = tables[-1], tables[-1].house
    seat_values = {table.players: [*solve(table).seat_values.values()] for table in tables}
    return {
        "crew": CREW,
        "scores": SCORES,
        "fairProbs": face_probs(0),
        "hands": [_hand(turn, house) for turn in hands(house)],
        "results": [_results(captured, house) for captured in range(FULL_CREW + 1)],
        "ways": np.rint(largest.exact_model.throws.after * 6**DICE).astype(int).tolist(),
        "seatValues": {n: rounded(np.array(v), DECIMALS).tolist() for n, v in seat_values.items()},
        "styles": {each.style: _style(each.policy, largest) for each in characters if each.policy},
        "characters": [
            {"name": each.name, "style": each.style, "faceProbs": face_probs(each.luck)}
            for each in characters
        ],
    }


def _hand(turn: Turn, house: House) -> Json:
    return {
        "captured": turn.captured,
        "cargo": turn.cargo,
        "high": max(turn.loose) if turn.cargo else 0,
        "moves": turn._replace(rolls_left=1).moves(house),
    }


def _results(captured: int, house: House) -> dict[str, int]:
    """Return the hand that each throw of the dice that are not captured makes."""
    numbers = {turn_fields(hand, house): number for number, hand in enumerate(hands(house))}
    turn = Turn(1, captured)
    return {
        "".join(map(str, faces)): numbers[turn_fields(turn.after_throw(faces), house)]
        for faces in combinations_with_replacement(FACES, DICE - captured)
    }


def _style(bot: Policy, table: Table) -> Json:
    """Tabulate a built-in bot, which sees only its dice, the point and the players to come.

    Many situations share one plan, an array of (rolls left - 1, hands, moves) probabilities.
    """
    seen = product(SCORES, range(table.players))
    states = States(table.layout, np.array([(p, int(p > 0), 1, after) for p, after in seen]))
    probs = states.by_turn(probs_of(bot, states))[:, ::-1]
    plans, numbers = np.unique(probs, axis=0, return_inverse=True)
    return {"plans": plans.tolist(), "planNumbers": numbers.reshape(len(SCORES), -1).tolist()}
