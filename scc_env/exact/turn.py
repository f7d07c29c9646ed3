"""One turn as a small Markov chain, found by running the rules over every throw."""

from collections import Counter
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from scc_env.arrays import Floats, Ints
from scc_env.game.rules import FACES, SCORES, Faces, House, Move, face_probs
from scc_env.observations.layout import Layout, turn_fields
from scc_env.observations.states import hands


class Throws(NamedTuple):
    """The transition probabilities between one player's hands, which hold in every situation."""

    first: Floats  # (hands,): the probability of each hand after the first throw
    after: Floats  # (moves, hands, hands): from hand to hand. A row is 0 where the move keeps.
    keeps: Floats  # (hands, moves): 1 where the move keeps
    scores: Ints  # (hands,): the place in SCORES of each hand's score


@cache
def _every_throw(dice: int) -> Counter[Faces]:
    """Each distinct throw, with the number of orders in which it can fall."""
    return Counter(tuple(sorted(faces)) for faces in product(FACES, repeat=dice))


def throws_of(layout: Layout, luck: float) -> Throws:
    return _throws(layout.house, layout.moves, luck)


@lru_cache(maxsize=256)
def _throws(house: House, moves: int, luck: float) -> Throws:
    every, probs = hands(house), np.array(face_probs(luck))
    numbers = {turn_fields(hand, house): number for number, hand in enumerate(every)}
    after = np.zeros((moves, len(every), len(every)))
    for move, (number, hand) in product(range(moves), enumerate(every)):
        turn = hand._replace(rolls_left=1)
        turn = turn.after_move(Move(move if move in turn.moves(house) else Move.ROLL), house)
        if turn.rolls_left:
            throws = _every_throw(turn.dice_in_hand)
            weights = probs[np.array(list(throws)) - 1].prod(axis=1) * list(throws.values())
            results = [numbers[turn_fields(turn.after_throw(faces), house)] for faces in throws]
            np.add.at(after[move, number], results, weights)
    scores = np.array([SCORES.index(hand.cargo) for hand in every])
    # With nothing aboard, a ROLL throws all five dice, as the first throw does.
    return Throws(after[Move.ROLL, 0], after, 1.0 * (after.sum(axis=2) == 0).T, scores)


def move_matrices(throws: Throws, house: House) -> Floats:
    """(moves, unfinished turns, all turns): transition probabilities, in `states.turns` order."""
    stages = house.throws
    onward, finish = np.eye(stages - 1, stages, k=1), np.eye(stages)[[-1] * (stages - 1)]
    pairs = zip(throws.after, throws.keeps.T, strict=True)
    return np.array([np.kron(onward, to) + np.kron(finish, np.diag(kept)) for to, kept in pairs])


class TurnDistribution(NamedTuple):
    """A turn's visits and final scores, each discounted by `gamma` for every earlier step."""

    visits: Floats  # (situations, throws - 1, hands): the probability of acting there
    scores: Floats  # (situations, SCORES): the probability of the step that ends the turn so


def turn_distribution(throws: Throws, probs: Floats, gamma: float = 1.0) -> TurnDistribution:
    """Follow `probs`, (situations, throws - 1, hands, moves), through a turn in each situation."""
    visits = np.empty(probs.shape[:-1])
    lying = np.tile(throws.first, (len(probs), 1))  # (situations, hands)
    ended = np.zeros_like(lying)
    for step in range(probs.shape[1]):
        visits[:, step] = lying = lying * (gamma if step else 1)
        flows = [lying * probs[:, step, :, move] for move in range(len(throws.after))]
        ended += flows[Move.KEEP] * throws.keeps[:, Move.KEEP]
        lying = sum(map(np.matmul, flows, throws.after), np.zeros_like(lying))
    return TurnDistribution(visits, (ended + lying) @ np.eye(len(SCORES))[throws.scores])
