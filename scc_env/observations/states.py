"""Numbering the observations on which a player acts, so that a policy can be an array."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scc_env.arrays import Bools, Floats, Ints
from scc_env.game.rules import DICE, FACES, House, Move, Turn
from scc_env.observations.actions import action_mask
from scc_env.observations.layout import TURN_FIELDS, Layout, Row, turn_fields

QUESTION_MOVES = (Move.ROLL, Move.SIT_OUT)


@cache
def hands(house: House) -> tuple[Turn, ...]:
    """One turn for each *hand*: each way for the dice to lie that a player can tell apart.

    They are no ship, a ship, a ship and captain, and then the full crews by rising cargo.
    """
    turns = (Turn(1).after_throw(faces) for faces in combinations_with_replacement(FACES, DICE))
    distinct = {turn_fields(turn, house): turn for turn in turns}
    return tuple(distinct[fields] for fields in sorted(distinct))


@cache
def turns(house: House) -> tuple[Turn, ...]:
    """Every hand after the first throw, then after the second... and last with the turn over."""
    rolls = reversed(range(house.throws))
    return tuple(hand._replace(rolls_left=left) for left in rolls for hand in hands(house))


def rows_of(some: tuple[Turn, ...], situations: Ints, house: House) -> Ints:
    """Each of these turns in each situation: (situations × turns, fields)."""
    tiled = np.tile(_fields_of(some, house), (len(situations), 1))
    repeated = situations.astype(np.int16).repeat(len(some), axis=0)
    return np.hstack([tiled[:, :TURN_FIELDS], repeated, tiled[:, TURN_FIELDS:]])


@cache
def _fields_of(some: tuple[Turn, ...], house: House) -> Ints:
    return np.array([sum(turn_fields(turn, house), ()) for turn in some], dtype=np.int16)


def legal_at(rows: Ints, layout: Layout) -> Bools:
    """(rows, moves): the action masks, for rows or for an env's arrays of fields."""
    return _masks(layout.house, layout.moves)[rows[:, 0], rows[:, 1]]


@cache
def _masks(house: House, count: int) -> Bools:
    """The action masks, indexed by `captured` and `rolls_left`."""
    masks = np.zeros((DICE, house.throws + 1, count), dtype=bool)
    masks[:, house.throws] = action_mask(QUESTION_MOVES, count)
    for turn in turns(house):
        masks[turn.captured, turn.rolls_left] = action_mask(turn.moves(house), count)
    return masks


@dataclass(frozen=True, eq=False)
class States:
    """Each situation's unfinished turns, by throw and then hand. After them come the questions."""

    layout: Layout
    situations: Ints  # (situations, fields): rows without the player's dice
    questions: Ints = field(default_factory=lambda: np.zeros((0, 0), dtype=np.int64))  # likewise

    def __len__(self) -> int:
        return self.in_turns + len(self.questions)

    @cached_property
    def turns(self) -> tuple[Turn, ...]:
        """The unfinished turns."""
        return turns(self.layout.house)[: -len(hands(self.layout.house))]

    @property
    def in_turns(self) -> int:
        """How many states are not questions."""
        return len(self.situations) * len(self.turns)

    def rows(self) -> Ints:
        """(states, fields): the row of each state."""
        house = self.layout.house
        asked = (
            [rows_of((Turn(house.throws),), self.questions, house)] if len(self.questions) else []
        )
        return np.vstack([rows_of(self.turns, self.situations, house), *asked])

    def legal(self) -> Bools:
        """(states, moves): the action masks."""
        house = self.layout.house
        thrown = legal_at(_fields_of(self.turns, house), self.layout)
        asked = np.tile(_masks(house, self.layout.moves)[0, house.throws], (len(self.questions), 1))
        return np.vstack([np.tile(thrown, (len(self.situations), 1)), asked])

    def played(self, answers: Callable[[Ints], Floats]) -> Floats:
        """(states, moves): a policy's probabilities, given its answers to the rows with a choice.

        An illegal move is played as ROLL.
        """
        legal = self.legal()
        choices, probs = legal[:, 1:].any(axis=1), np.zeros(legal.shape)
        probs[choices] = answers(self.rows()[choices])
        probs[:, Move.ROLL] += (probs * ~legal).sum(axis=1) + ~choices
        return np.asarray(probs * legal)

    def by_turn(self, array: NDArray[Any]) -> NDArray[Any]:
        """A view of (states, ...) as (situations, throws - 1, hands, ...), less the questions."""
        shape = (len(self.situations), self.layout.house.throws - 1, -1, *array.shape[1:])
        return array[: self.in_turns].reshape(shape)

    def number(self, row: Row) -> int:
        """The number of a row's state, or -1 if there is no such state."""
        end = len(row) - self.layout.has_high
        dice, situation = (row[:TURN_FIELDS], row[end:]), row[TURN_FIELDS:end]
        turn_numbers, firsts, questions = self._numbers
        if dice in turn_numbers and situation in firsts:
            return firsts[situation] + turn_numbers[dice]
        is_question = dice == turn_fields(Turn(self.layout.house.throws), self.layout.house)
        return questions.get(situation, -1) if is_question else -1

    def numbers(self, rows: Ints) -> Ints:
        """`number` for many rows at once."""
        keys, order = self._sorted_keys
        wanted = self._keys(rows)
        found = keys.searchsorted(wanted).clip(max=len(keys) - 1)
        return np.where(keys[found] == wanted, order[found], -1)

    @cached_property
    def _numbers(self) -> tuple[dict[tuple[Row, Row], int], dict[Row, int], dict[Row, int]]:
        return (
            {turn_fields(turn, self.layout.house): i for i, turn in enumerate(self.turns)},
            {tuple(row): i * len(self.turns) for i, row in enumerate(self.situations.tolist())},
            {tuple(row): i for i, row in enumerate(self.questions.tolist(), self.in_turns)},
        )

    @cached_property
    def _sorted_keys(self) -> tuple[Ints, Ints]:
        keys = self._keys(self.rows())
        order = keys.argsort()
        return keys[order], order

    def _keys(self, rows: Ints) -> Ints:
        """One integer for each row, and -1 for any outside the space."""
        encoded, sizes = self.layout.encode(rows), self.layout.sizes
        inside = ((encoded >= 0) & (encoded < sizes)).all(axis=1)
        return np.where(inside, np.ravel_multi_index(tuple(encoded.T), sizes, mode="clip"), -1)
