"""From stored observations back to the table's, of which several may look alike."""

from typing import Any

import numpy as np

from scc_agents.checking.inputs import numbers_in, shown
from scc_env.arrays import Bools, Ints
from scc_env.checks import InputError
from scc_env.policies.showing import View

MAX_COMPARED = 300_000  # observations that are written out as features, or through wrappers


class ObservationIds:
    """Numbers what the env shows. Observations that it encodes alike share an id, the last's index.

    Features, for one, show a finished turn as they do its last throw.
    """

    def __init__(self, view: View) -> None:
        self._view, self._index = view, view.table.index
        self.of: Ints = np.arange(len(self._index))  # each observation's id
        if view.space.shape is None:
            raise InputError(f"stored observations must be arrays, and this env gives {view.space}")
        self._shape = view.space.shape
        if view.maps:
            if len(self.of) > MAX_COMPARED and self._shape:
                raise InputError(
                    f"this table has {len(self.of):,} observations, and in this form the limit is "
                    f"{MAX_COMPARED:,}: use a smaller table, or the bare env's fields"
                )
            keys = _keys(shown(view), len(self.of))
            self._known = {key: number for number, key in enumerate(keys)}
            self.of = np.array([self._known[key] for key in keys])

    def read(self, name: str, given: Any, count: int) -> Ints:
        """The id of each stored observation, or -1 for one that the env never gives."""
        array, shape = numbers_in(name, given), self._shape
        if array.size != count * np.prod(shape) or array.shape[array.ndim - len(shape) :] != shape:
            raise InputError(
                f"{name} has shape {array.shape}, and needs {(count, *shape)} in this env"
            )
        if self._view.maps:
            ids = np.array([self._known.get(key, -1) for key in _keys(array, count)])
        else:
            fields = array.reshape(count, -1)
            found = self._index.find(fields.astype(np.int64) + self._index.layout.lows)
            ids = np.where((fields % 1).any(axis=1), -1, found)
        if (ids < 0).mean() > 0.5:
            raise InputError(
                f"this env never gives most of the {name}: pass the env that they came from, "
                "and store them before any wrapper that keeps running statistics"
            )
        return ids

    def may_be(self, ids: Ints, which: Bools) -> Bools:
        """Whether each id is that of one of these observations."""
        return np.isin(ids, self.of[which])


def _keys(observations: Any, count: int) -> list[bytes]:
    rows = np.asarray(observations, dtype=np.float32).reshape(count, -1) + 0.0  # -0 becomes 0
    return [row.tobytes() for row in rows]
