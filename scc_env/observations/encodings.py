"""The encodings of observations that an env can give. Each is a function of the fields."""

import string
from abc import ABC, abstractmethod
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any, Protocol

import numpy as np
from gymnasium.spaces import Box, Discrete, Space, Text, flatten_space

from scc_env.arrays import Bools, Floats, Ints
from scc_env.checks import InputError, one_of
from scc_env.observations.features import thermometer
from scc_env.observations.index import Index
from scc_env.observations.layout import TURN_FIELDS, AnyObservation, Layout, Row
from scc_env.observations.positions import halves


class Encodable(Protocol):
    """What an encoding needs of a table."""

    @property
    def layout(self) -> Layout: ...

    @property
    def index(self) -> Index: ...

    def told(self, obs: AnyObservation) -> str: ...


class Encoding(ABC):
    words: str  # for "read on ..."

    def __init__(self, table: Encodable) -> None:
        self.layout = table.layout

    @abstractmethod
    def space(self) -> Space[Any]: ...

    @abstractmethod
    def __call__(self, fields: Ints) -> Any:
        """A batch of observations, from (observations, fields) as `Layout.encode` gives them."""

    @cached_property
    def shape(self) -> tuple[int, ...] | None:
        """The shape of one observation, or None if it is no array."""
        return self.space().shape

    def one(self, row: Row) -> Any:
        """The observation for one row."""
        return self(self.layout.encode(row)[None])[0]


@lru_cache(maxsize=8192)
def _array(row: Row) -> Ints:
    """A cached array of the row. Copying it is several times faster than making an array."""
    return np.array(row, np.int64)


class Fields(Encoding):
    words = "fields"

    def space(self) -> Space[Any]:
        return self.layout.space()

    def __call__(self, fields: Ints) -> Ints:
        return fields

    def one(self, row: Row) -> Ints:
        return _array(row) - self.layout.lows if self._shifted else _array(row).copy()

    def rows(self, observations: Any) -> Ints:
        """(observations, fields): the rows that a batch of observations encodes."""
        return self.layout.rows(observations)

    @cached_property
    def _shifted(self) -> bool:
        return bool(self.layout.lows.any())


class Features(Encoding):
    words = "features"

    def space(self) -> Space[Any]:
        return Box(0, 1, thermometer(self.layout)[1].shape, np.float32)

    def __call__(self, fields: Ints) -> Floats:
        weights, offsets = thermometer(self.layout)
        features: Floats = fields.astype(np.float32) @ weights
        features += offsets
        return np.clip(features, 0, 1, out=features)


class Indexed(Encoding):
    words = "the index"

    def __init__(self, table: Encodable) -> None:
        super().__init__(table)
        self.index = table.index
        self._known: dict[Row, int] = {}

    def space(self) -> Space[Any]:
        return Discrete(len(self.index))

    def __call__(self, fields: Ints) -> Ints:
        return self.index.numbers(fields + self.layout.lows)

    def one(self, row: Row) -> int:
        if row not in self._known:
            self._known[row] = int(super().one(row))
        return self._known[row]

    def rows(self, observations: Any) -> Ints:
        """(observations, fields): the rows that a batch of observations encodes."""
        numbers, count = np.asarray(observations), len(self.index)
        if len(wrong := numbers[(numbers < 0) | (numbers >= count) | (numbers % 1 != 0)]):
            raise InputError(f"an index of this table is from 0 to {count - 1}, not {wrong[0]}")
        return self.index.rows[numbers.astype(np.intp)]


class OneHot(Encoding):
    """The one-hot encoding that `FlattenObservation` makes of the fields."""

    words = "flattened fields"

    def space(self) -> Space[Any]:
        return flatten_space(self.layout.space())

    def __call__(self, fields: Ints) -> Ints:
        sizes = np.array(self.layout.sizes)
        flat = np.zeros((len(fields), sizes.sum()), dtype=np.int64)
        np.put_along_axis(flat, fields + sizes.cumsum() - sizes, 1, axis=1)
        return flat


class Worded(Encoding):
    """The position in plain words. A batch is a tuple, as in Gymnasium's own vector envs."""

    words = "text"

    def __init__(self, table: Encodable) -> None:
        super().__init__(table)
        self._table = table

    def space(self) -> Space[Any]:
        return Text(1000, charset=f"{string.ascii_letters}{string.digits} \n.,:?()_")

    def __call__(self, fields: Ints) -> tuple[str, ...]:
        return tuple(map(self.one, (fields + self.layout.lows).tolist()))

    def one(self, row: Row) -> str:
        return self._table.told(self.layout.named(row))

    def rows(self, observations: Any) -> Ints:
        """(observations, fields): the rows that a batch of observations encodes."""
        situations, turns = self._halves
        rows = []
        for text in observations:
            situation, turn = halves(str(text).strip())
            if situation not in situations or turn not in turns:
                raise InputError(f"this table never gives the text {text!r:.300}")
            rows.append(np.where(self._in_turn, turns[turn], situations[situation]))
        return np.array(rows)

    @cached_property
    def _in_turn(self) -> Bools:
        """Whether each field is about the player's own dice."""
        columns = np.arange(len(self.layout.sizes))
        return np.asarray((columns < TURN_FIELDS) | (columns == columns[-1]) & self.layout.has_high)

    @cached_property
    def _halves(self) -> list[dict[str, Ints]]:
        """For each half of a text, a row that has it. Whole texts would be too many to list."""
        rows = self._table.index.rows
        is_question = rows[:, 1] == self.layout.house.throws
        keys = np.column_stack([rows[:, ~self._in_turn], is_question]), rows[:, self._in_turn]
        distinct = (rows[np.unique(each, axis=0, return_index=True)[1]] for each in keys)
        return [
            {halves(self.one(row.tolist()))[half]: row for row in some}
            for half, some in enumerate(distinct)
        ]


ENCODINGS: dict[str, type[Encoding]] = {
    "fields": Fields,
    "features": Features,
    "index": Indexed,
    "text": Worded,
}


def encoding_named(name: object, table: Encodable) -> Encoding:
    """The encoding that an env's `observation` argument names."""
    return ENCODINGS[one_of("observation", name, list(ENCODINGS))](table)


def encoding_with(space: object, table: Encodable) -> Encoding | None:
    """The encoding of this table's observations that has this space, if any has."""
    with suppress(InputError):  # the table is too large to number
        for kind in (
            (Indexed,) if isinstance(space, Discrete) else (Fields, Features, OneHot, Worded)
        ):
            if same_space((encoding := kind(table)).space(), space):
                return encoding
    return None


def same_space(one: object, other: object) -> bool:
    """Whether two spaces are equal, but for the dtype of a `Box`."""
    if isinstance(one, Box) and isinstance(other, Box) and one.shape == other.shape:
        return np.allclose(one.low, other.low) and np.allclose(one.high, other.high)
    return one == other
