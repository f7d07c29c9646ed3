"""One turn as a small Markov chain, found by running the rules over every throw.

A *hand* is what lies on the table after a throw: nothing, a ship, a ship and captain, or a full
crew with one of eleven cargoes.
"""

from collections import Counter
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from scc_env.arrays import Floats, Ints
from scc_env.game import rules
from scc_env.game.rules import CARGOES, FACES, FULL_CREW, SCORES, Faces, Turn
from scc_env.policy import ROLLS_LEFT

HANDS = (*((held, 0) for held in range(FULL_CREW)), *((FULL_CREW, cargo) for cargo in CARGOES))
CREWED = slice(FULL_CREW, None)  # the hands that can be kept
HAND_SCORE: Ints = np.array([SCORES.index(cargo) for _, cargo in HANDS])

# Every turn that an agent can see: the hands with two rolls left, with one, and finished.
TURNS: Ints = np.array(
    [(held, rolls, cargo) for rolls in (*ROLLS_LEFT, 0) for held, cargo in HANDS]
)
LIVE_TURNS = len(ROLLS_LEFT) * len(HANDS)


@cache
def _throws(dice: int) -> Counter[Faces]:
    """Each distinct throw, with the number of orders in which it can fall."""
    return Counter(tuple(sorted(faces)) for faces in product(FACES, repeat=dice))


@lru_cache(maxsize=256)
def roll_matrix(luck: float) -> Floats:
    """The chance of each hand after throwing from each hand. Row 0 is also the first throw."""
    chances = np.array(rules.face_chances(luck))
    matrix = np.zeros((len(HANDS), len(HANDS)))
    for row, (captured, cargo) in enumerate(HANDS):
        turn = Turn(captured, 1, cargo)
        throws = _throws(turn.dice_in_hand)
        weights = chances[np.array(list(throws)) - 1].prod(axis=1) * list(throws.values())
        results = [rules.throw(turn, faces) for faces in throws]
        np.add.at(matrix[row], [HANDS.index((r.captured, r.cargo)) for r in results], weights)
    matrix.flags.writeable = False
    return matrix


def move_matrices(roll: Floats) -> Floats:
    """The chance of each of `TURNS`, by action and live turn."""
    hands = np.arange(len(HANDS))
    moves = np.zeros((2, len(ROLLS_LEFT), len(HANDS), len(ROLLS_LEFT) + 1, len(HANDS)))
    for throw in range(len(ROLLS_LEFT)):
        moves[:, throw, :, throw + 1] = roll
        moves[1, throw, CREWED] = 0
        moves[1, throw, hands[CREWED], -1, hands[CREWED]] = 1
    return moves.reshape(2, LIVE_TURNS, len(TURNS))


class TurnOdds(NamedTuple):
    choices: Floats  # the chance of meeting each choice, shaped like a keep array
    scores: Floats  # the chance of each of SCORES, by situation


def turn_odds(roll: Floats, keep: Floats) -> TurnOdds:
    """Follow a keep array through one turn in each of its situations."""
    hands = np.tile(roll[0], (len(keep), 1))
    kept = np.zeros_like(hands)
    choices = np.empty(keep.shape)
    for throw in range(len(ROLLS_LEFT)):
        choices[:, throw] = hands[:, CREWED]
        stopping = hands[:, CREWED] * keep[:, throw]
        kept[:, CREWED] += stopping
        hands[:, CREWED] -= stopping
        hands = hands @ roll
    return TurnOdds(choices, (kept + hands) @ np.eye(len(SCORES))[HAND_SCORE])
