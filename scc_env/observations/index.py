"""Numbering a table's observations, for tabular methods.

The numbering is public, and must never change: it is every observation that the table can give,
whoever the opponents and whatever the luck, in the order of their fields.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from scc_env.arrays import Bools, Ints
from scc_env.checks import WrongTable, whole_number
from scc_env.observations.layout import AnyObservation, Layout


@dataclass(frozen=True, eq=False)
class Index:
    """A table's observations, the last ones of an episode included."""

    layout: Layout
    rows: Ints  # (observations, fields), in rising order

    @classmethod
    def of(cls, layout: Layout, rows: Ints) -> "Index":
        """Make an index from rows in any order, which may repeat."""
        return cls(layout, rows[np.unique(_keys(layout, rows), return_index=True)[1]])

    def __len__(self) -> int:
        return len(self.rows)

    def __deepcopy__(self, memo: object) -> "Index":
        return self

    @property
    def live(self) -> Bools:
        """(observations,): whether the episode goes on there."""
        return np.asarray(self.rows[:, 1] > 0)

    def decode(self, number: Any) -> AnyObservation:
        number = whole_number("an index", np.asarray(number)[()], 0, len(self) - 1)
        return self.layout.named(self.rows[number].tolist())

    def find(self, rows: Ints) -> Ints:
        """The number of each row, or -1."""
        wanted = _keys(self.layout, rows)
        found = self._keys.searchsorted(wanted).clip(max=len(self) - 1)
        return np.where((self.rows[found] == rows).all(axis=1), found, -1)

    def numbers(self, rows: Ints) -> Ints:
        """The number of each row, all of which must have one."""
        numbers = self.find(rows)
        if (numbers < 0).any():
            obs = self.layout.named(rows[numbers.argmin()].tolist())
            raise WrongTable(f"goes by the index of another table, which has no {obs}")
        return numbers

    @cached_property
    def _keys(self) -> Ints:
        return _keys(self.layout, self.rows)


def _keys(layout: Layout, rows: Ints) -> Ints:
    return np.asarray(np.ravel_multi_index(tuple(layout.encode(rows).T), layout.sizes, mode="clip"))
