"""Numbering a table's observations, for tabular methods.

The numbering is public, and must never change: it is every observation that the table can give,
whoever the opponents and whatever the luck, in the order of their fields.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from scc_env.arrays import Bools, Ints
from scc_env.checks import InputError, whole_number
from scc_env.exact.model import END, ExactModel
from scc_env.game.rules import SCORES, Turn
from scc_env.observation import AnyObservation, Layout
from scc_env.policy import PolicyError
from scc_env.states import States, rows_of, turns
from scc_env.table import Table, make_table
from scc_env.variants import Variant

MAX_OBSERVATIONS = 2_000_000
_ANYTHING_GOES = {"opponents": "random", "luck": 0, "opponent_luck": 0}  # every score can fall


@dataclass(frozen=True, eq=False)
class Index:
    """A table's observations, the last ones of an episode included."""

    layout: Layout
    rows: Ints  # (observations, fields), in rising order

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
            seen = self.layout.named(rows[numbers.argmin()].tolist())
            raise PolicyError(f"it goes by the index of another table, which has no {seen}")
        return numbers

    @cached_property
    def _keys(self) -> Ints:
        return _keys(self.layout, self.rows)


def index_of(table: Table) -> Index:
    """Raises if the table has too many observations to number."""
    if reason := table.variant.too_large(table):
        raise InputError(f"observation='index' needs a smaller table: {reason}")
    settings = {name: _ANYTHING_GOES.get(name, value) for name, value in table.values.items()}
    return _index(table.variant, tuple(settings.items()))


@lru_cache(maxsize=4)
def _index(variant: Variant, settings: tuple[tuple[str, Any], ...]) -> Index:
    table = make_table(variant, **dict(settings))
    if len(states := variant.states(table, table.seats, is_agent=True)) <= MAX_OBSERVATIONS:
        live, final = _reachable(table.exact_model)
        rows = np.vstack([states.rows()[live], closes(states)[final]])
        # Sitting out can look just like a bust.
        _, order = np.unique(_keys(table.layout, rows), return_index=True)
        if len(order) <= MAX_OBSERVATIONS:
            return Index(table.layout, rows[order])
    raise InputError(
        f"this table has more than {MAX_OBSERVATIONS:,} observations, the limit for "
        "observation='index': use a smaller one, or observation='features'"
    )


def closes(states: States) -> Ints:
    """The rows with which a turn can end: each situation's finished hands, then the questions."""
    house = states.layout.house
    asked = [rows_of((Turn(0),), states.questions, house)] if len(states.questions) else []
    return np.vstack([rows_of(turns(house)[len(states.turns) :], states.situations, house), *asked])


def ending_rows(model: ExactModel) -> Ints:
    """The row of the model's endings for each situation's finished hands."""
    situations = np.arange(len(model.states.situations))
    return np.asarray(len(SCORES) * situations[:, None] + model.throws.scores).ravel()


def _reachable(model: ExactModel) -> tuple[Bools, Bools]:
    """Which states can be met, and with which closes an episode can end."""
    openings, onward = model.openings.shape[0], model.endings @ model.onward
    nodes, known = model.start > 0, -1
    while nodes.sum() > known:
        known = nodes.sum()
        situations, questions = nodes[:openings] @ model.openings > 0, nodes[openings:]
        endings = np.concatenate([situations.repeat(len(SCORES)), questions.repeat(2)])
        nodes |= endings @ onward > 0
    last = endings & (model.endings @ (1.0 * (model.leads_to == END)) > 0)
    return (
        np.concatenate([situations.repeat(len(model.states.turns)), questions]),
        np.concatenate([last[ending_rows(model)], last[model.answer_rows].any(axis=1)]),
    )


def _keys(layout: Layout, rows: Ints) -> Ints:
    return np.asarray(np.ravel_multi_index(tuple(layout.encode(rows).T), layout.sizes, mode="clip"))
