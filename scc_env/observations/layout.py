"""What a player sees, as named fields, as flat rows and as Gymnasium arrays.

A *row* is the player's dice (`captured`, `rolls_left`, `cargo`), then their situation, then the
higher cargo die if the house lets one be held. An env's array is a row shifted to start at 0.
"""

from collections import namedtuple
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import MultiDiscrete

from scc_env.arrays import Ints
from scc_env.checks import InputError
from scc_env.game.rules import BEST_SCORE, FACES, FULL_CREW, House, Move, Turn

MAX_PLAYERS = 20


class Observation(NamedTuple):
    """What a policy sees in a pot or alone. Every other observation starts with these fields."""

    captured: int  # 0 none, 1 ship, 2 ship and captain, 3 full crew
    rolls_left: int
    cargo: int  # 0 without a full crew
    point: int  # the score to beat in this round
    leaders: int  # how many hold the point
    before: int  # players who throw earlier in this round
    after: int  # players still to throw


AnyObservation = Any  # a named tuple whose class depends on the table
Row = tuple[int, ...]

FIELDS = len(Observation._fields)
TURN_FIELDS = 3
SPOT_FIELDS = FIELDS - TURN_FIELDS  # what is seen of the round: point, leaders, before, after


class Field(NamedTuple):
    """A field that a variant adds. A variant's last field may be a tuple of `length` numbers."""

    size: int
    low: int = 0
    length: int | None = None


def turn_fields(turn: Turn, house: House) -> tuple[Row, Row]:
    """A turn's fields, in two parts: before the situation in a row, and after it."""
    high = (max(turn.loose) if turn.cargo else 0,)
    return (turn.captured, turn.rolls_left, turn.cargo), high if house.reroll == "either" else ()


@cache
def _with_high(kind: Any) -> Any:
    either: Any = namedtuple(f"Either{kind.__name__}", (*kind._fields, "high"))  # type: ignore[misc]
    members = {"__slots__": (), "__reduce__": lambda self: (_unpickled, (kind, tuple(self)))}
    return type(either.__name__, (either,), members)


def _unpickled(kind: Any, fields: tuple[Any, ...]) -> AnyObservation:
    return _with_high(kind)(*fields)


def flat(observation: AnyObservation) -> Row:
    """A named observation as a row."""
    return tuple(x for each in observation for x in (each if type(each) is tuple else [each]))


def this_round(observation: AnyObservation) -> AnyObservation:
    """An observation without what its variant adds."""
    if hasattr(observation, "high"):
        return _with_high(Observation)(*observation[:FIELDS], observation.high)
    return Observation._make(observation[:FIELDS])


@dataclass(frozen=True)
class Layout:
    """The shape of one table's observations and moves."""

    house: House
    kind: Any = Observation  # the named tuple, but for `high`
    added: tuple[Field, ...] = ()
    question: tuple[Move, ...] = ()  # the legal moves when asked between rounds, if it ever is

    @cached_property
    def has_high(self) -> bool:
        return self.house.reroll == "either"

    @cached_property
    def cargo_moves(self) -> tuple[Move, ...]:
        """The legal moves with a full crew and a throw left."""
        return Turn(1, FULL_CREW, FACES[:2]).moves(self.house)

    @cached_property
    def moves(self) -> int:
        return 1 + max((*self.cargo_moves, *self.question))

    @cached_property
    def columns(self) -> tuple[Field, ...]:
        """One entry for each number of a row."""
        turn = (FULL_CREW + 1, self.house.throws + bool(self.question), BEST_SCORE + 1)
        round_ = (BEST_SCORE + 1, MAX_PLAYERS + 1, MAX_PLAYERS, MAX_PLAYERS)
        added = (
            field
            for field in self.added
            for _ in range(1 if field.length is None else field.length)
        )
        return (*map(Field, turn + round_), *added, *[Field(max(FACES) + 1)] * self.has_high)

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        return tuple(column.size for column in self.columns)

    @cached_property
    def lows(self) -> Ints:
        """The least value of each field. `encode` subtracts it, as Stable-Baselines3 needs."""
        return np.array([column.low for column in self.columns])

    def space(self) -> MultiDiscrete:
        return MultiDiscrete(list(self.sizes))

    def named(self, row: Sequence[int]) -> AnyObservation:
        kind = _with_high(self.kind) if self.has_high else self.kind
        if not self.added or (count := self.added[-1].length) is None:
            return tuple.__new__(kind, row)
        end = len(row) - self.has_high
        return tuple.__new__(kind, (*row[: end - count], tuple(row[end - count : end]), *row[end:]))

    def each_named(self, rows: Ints) -> Iterator[AnyObservation]:
        """The named observation of each row, several times faster than calling `named` on each."""
        each = zip(*rows.T.tolist(), strict=True)
        if self.added and self.added[-1].length is not None:
            return map(self.named, each)
        kind = _with_high(self.kind) if self.has_high else self.kind
        return map(tuple.__new__, repeat(kind), each)

    def encode(self, rows: Ints | Row) -> Ints:
        return np.asarray(rows - self.lows, dtype=np.int64)

    def rows(self, observations: Any) -> Ints:
        """One row or several, from named observations or from the arrays that an env gives."""
        is_named = hasattr(observations, "_fields")
        if isinstance(observations, list) and observations and hasattr(observations[0], "_fields"):
            is_named, given = True, np.column_stack(list(zip(*observations, strict=True)))
        else:
            given = np.asarray(flat(observations) if is_named else observations)
        if given.shape[-1:] != self.lows.shape or given.dtype.kind not in "biuf":
            raise InputError(
                f"an observation of this table is {len(self.sizes)} whole numbers, and has shape "
                f"{self.lows.shape}, not {given.shape} of {given.dtype}"
            )
        if given.dtype.kind == "f" and len(wrong := given[given % 1 != 0]):
            raise InputError(f"an observation's fields are whole numbers, not {wrong[0]}")
        return given.astype(np.int64) + (0 if is_named else self.lows)
