"""Dice that depend only on the seed, the game, the round, the player and the throw.

So every policy meets the same luck, whatever it did before, and a game falls the same whether it
is played in a batch or by the dealer. Each throw is of five dice, of which the first few count.
"""

from bisect import bisect
from functools import cache, lru_cache, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scc_env.arrays import Floats, Ints
from scc_env.engine.dice import NONE_DRAWN, Dice, Drawn, every_throw
from scc_env.game.rules import DICE, FACES, Faces, face_probs

THROWS = len(FACES) ** DICE  # numbered as `itertools.product` lists them
Keys = NDArray[np.uint64]
_BITS = 2**64 - 1


def _split_mix(key: Any, counter: int) -> Any:
    """The number at `counter` in the SplitMix64 stream of one key, or of an array of keys."""
    bits = (key + (counter * 0x9E3779B97F4A7C15 & _BITS)) & _BITS
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & _BITS
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & _BITS
    return bits ^ bits >> 31


def game_keys(seed: int, count: int) -> Keys:
    """A random key for each game. A larger `count` begins with the same keys."""
    return np.random.default_rng(seed).integers(2**64, size=count, dtype=np.uint64)


def turn_slot(round_: int, player: int) -> int:
    """Where a turn's draws start: one for the answer to a question, then throws and moves."""
    return (round_ << 8 | player) << 4


def fractions(keys: Any, slot: int) -> Any:
    """A uniform draw from [0, 1), for one game's key or for an array of them."""
    return (_split_mix(keys, slot + 1) >> 11) * 2.0**-53


SEAT_SLOT = turn_slot(0, 255)


@lru_cache(maxsize=128)
def _edges(luck: float) -> Floats:
    return np.cumsum(reduce(np.multiply.outer, [np.array(face_probs(luck))] * DICE))[:-1]


def throw_numbers(draws: Floats, luck: float) -> Ints:
    """The throw that each uniform draw stands for."""
    return _edges(luck).searchsorted(draws, "right") if luck else (draws * THROWS).astype(np.intp)


@cache
def _first_dice(count: int) -> list[Faces]:
    return list(every_throw(count, sort=True).ravel().repeat(THROWS // len(FACES) ** count))


class CommonDice(Dice):
    """One game's draws, for the dealer."""

    def __init__(self, key: int) -> None:
        self._key, self._turn, self._slot = key, SEAT_SLOT, SEAT_SLOT

    def hand_to(self, round_: int, player: int, luck: float) -> Drawn:
        if (turn := turn_slot(round_, player)) != self._turn:
            self._turn = self._slot = turn
        return NONE_DRAWN

    def throw(self, count: int, luck: float = 0.0) -> Faces:
        self._slot += 2
        draw = fractions(self._key, self._slot - 1)
        number = bisect(_edges(luck).data, draw) if luck else int(draw * THROWS)
        return _first_dice(count)[number]

    def fraction(self) -> float:
        draw: float = fractions(self._key, self._slot)
        return draw
