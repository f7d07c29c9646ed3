"""One player's turn in many games, throwing every die. Their policy is asked in batches.

It runs the rules itself and reads nothing of the exact model, so that it can check that model.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from scc_env.arrays import Floats, Ints
from scc_env.engine.computer import Computer
from scc_env.engine.dice import every_throw
from scc_env.game.rules import House, Move, Turn
from scc_env.observations.layout import SPOT_FIELDS, turn_fields
from scc_env.observations.states import hands
from scc_env.policies.pipeline import ask
from scc_env.sampling.common_dice import THROWS, throw_numbers
from scc_env.sampling.turns import TurnNumbers, numbers_of

# Uniform draws for some of the games, by the draw's place in the turn: see `turn_slot`.
Draws = Callable[[int, Ints | slice], Floats]
ALL = slice(None)


@cache
def _landings(house: House) -> Ints:
    """(hands, every Move, THROWS): the hand that follows. A KEEP leaves it as it is."""
    numbers = {turn_fields(hand, house): number for number, hand in enumerate(hands(house))}

    @cache
    def thrown(turn: Turn) -> Ints:
        throws = every_throw(turn.dice_in_hand, sort=True).ravel().tolist()
        lands = {f: numbers[turn_fields(turn.after_throw(f), house)] for f in set(throws)}
        return np.repeat([lands[faces] for faces in throws], THROWS // len(throws))

    landings = np.zeros((len(numbers), len(Move), THROWS), dtype=np.int8)
    for number, hand in enumerate(hands(house)):
        turn = hand._replace(rolls_left=hand.rolls_left + 1)
        for move in Move:
            after = turn.after_move(move if move in turn.moves(house) else Move.ROLL, house)
            landings[number, move] = thrown(after) if after.rolls_left else number
    return landings


def choose(computer: Computer, turn: Ints, situations: Ints, draws: Callable[[], Floats]) -> Ints:
    """The move in each of these games. As in the dealer, only a mixed answer uses a draw."""
    policy, layout = computer.policy, computer.layout
    obs = situations if layout.added else situations[:SPOT_FIELDS]
    rows = numbers_of(layout.house).rows(turn, obs)
    each: Ints | slice = ALL
    if not layout.added and computer.pure:
        # Such a policy is pure, and sees so little that most rows repeat.
        keys = np.ravel_multi_index((turn, *obs), (turn.max() + 1, *(obs.max(axis=1) + 1)))
        distinct, each = np.unique(keys, return_inverse=True)
        some = np.empty(len(distinct), dtype=np.intp)
        some[each] = np.arange(len(keys))
        rows = rows[:, some]
    probs = ask(policy, np.ascontiguousarray(rows.T, dtype=np.int64), layout)
    if (probs.max(axis=1) == 1).all():
        return np.asarray(probs.argmax(axis=1)[each])
    passed = draws()[:, None] >= probs[:, Move.KEEP :].cumsum(axis=1)[each]
    return np.asarray((1 + passed.sum(axis=1)) % probs.shape[1])


def throw_turns(computer: Computer, luck: float, situations: Ints, draws: Draws) -> Ints:
    """The score of a turn in each of these situations, (fields, games)."""
    house = computer.layout.house
    landings, count = _landings(house).ravel(), len(hands(house))
    cargoes = numbers_of(house).cargoes[TurnNumbers.FIRST :]
    # With nothing aboard, a ROLL throws all five dice, as the first throw does.
    hand = landings.take(throw_numbers(draws(1, ALL), luck)).astype(np.intp)
    moves = np.full(len(hand), Move.ROLL)
    for step in range(1, house.throws):
        free = ((cargoes.take(hand) > 0) & (moves != Move.KEEP)).nonzero()[0]
        if len(free):
            turn = TurnNumbers.FIRST + (step - 1) * count + hand[free]
            faced = situations.take(free, axis=1)
            moves[free] = choose(computer, turn, faced, lambda: draws(2 * step, free))  # noqa: B023
        thrown = throw_numbers(draws(2 * step + 1, ALL), luck)
        hand = landings.take((hand * len(Move) + moves) * THROWS + thrown).astype(np.intp)
    return np.asarray(cargoes.take(hand))
