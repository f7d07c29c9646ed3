"""Adapters for an array, a dict and a pandas table, each of actions or of Q values.

States and actions that have labels go by those labels, and never by position.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete, Space, Tuple
from numpy.typing import NDArray

from scc_env.checks import PolicyError, WrongTable
from scc_env.policies.answers import MOVE_LABELS, are_probs, numbers_in
from scc_env.policies.recognised import Form, Recognised
from scc_env.policies.showing import View
from scc_env.policies.trials import trial_choices
from scc_env.policies.wrappers import unstack

ENOUGH_TO_MATCH = 20  # Among so many keys of this table's, some would be choices.
# A learner soon meets the top of the index, which holds the best first throws. So k keys that all
# miss its top share f are taken for a smaller table's, if k f² is over this.
SHORTFALL = 5
# What Python and NumPy print around numbers, such as "np.int64(" and "cargo=".
_WRAPPING = re.compile(r"[\w.]+\(|\w+=|[\s,()\[\]'\"]")
_NUMBER = re.compile(r"-?\d+\.?\d*(e[-+]?\d+)?")

Key = tuple[Hashable, ...]


def from_array(given: Any, view: View) -> Recognised:
    """`array[observation]` is an action, or a value for each action."""
    array, space, sizes = numbers_in(given).copy(), view.space, _sizes(view.space)
    if not sizes or array.shape[: len(sizes)] != sizes:
        if array.ndim not in (1, 2) or not len(array):
            raise PolicyError(f"has the shape {array.shape}, which {space} cannot index")
        space, sizes = Discrete(len(array)), array.shape[:1]
    look_up = partial(_indexed, array, len(sizes))
    return _table("an array", look_up, partial(_require_values, look_up), space)


def _indexed(array: NDArray[Any], axes: int, observations: Any) -> NDArray[Any]:
    is_tuple = isinstance(observations, tuple)
    columns = observations if is_tuple else tuple(np.reshape(observations, (-1, axes)).T)
    return np.asarray(array[columns])


def _sizes(space: Space[Any]) -> tuple[int, ...]:
    """The shape of an array with an entry for each observation, or () if no array has."""
    if isinstance(space, Tuple) and all(isinstance(part, Discrete) for part in space):
        return sum(map(_sizes, space), ())
    if isinstance(space, MultiDiscrete):
        return tuple(space.nvec.ravel().tolist())
    return (int(space.n),) if isinstance(space, Discrete) else ()


def from_pandas(table: Any, view: View) -> Recognised:
    """A Series is read as a dict. A DataFrame has a row for each state, and a column per action."""
    kind = f"a {type(table).__name__}"
    if table.ndim == 2 and table.shape[1] == 1 and str(table.columns[0]).lower() != "roll":
        table = table.iloc[:, 0]  # This is how a Series comes back from a CSV file.
    if table.ndim == 2:
        moves = [_move(label, view) for label in table.columns]
        if sorted(moves) != list(range(len(moves))):
            raise PolicyError(f"has the columns {list(table.columns)}, and needs one for each move")
        table = table.iloc[:, np.argsort(moves)]
    if not table.index.is_unique:
        raise PolicyError("has several rows for one observation")
    if table.index.tolist() == list(range(len(table))):
        return from_array(table.to_numpy(), view)
    return from_dict(dict(zip(table.index, table.to_numpy(), strict=True)), view, kind)


def from_dict(given: Mapping[Any, Any], view: View, kind: str = "a dict") -> Recognised:
    """Its entries are actions, a value for each action, or values under (observation, action)."""
    lookup = Lookup(given, view)
    return _table(kind, lookup, lookup.check, None)


def _table(kind: str, look_up: Any, check: Any, space: Any) -> Recognised:
    forms = Form.BATCH_OF_ONE, Form.BATCH
    return Recognised(f"{kind}, greedy", look_up, forms, pure=True, space=space, check=check)


def _require_values(look_up: Any, choices: Any) -> None:
    """Refuse a table whose rows could as well be probabilities. Rows of 0 are not yet learned."""
    entries = look_up(choices)
    if entries.ndim == 2:
        rows = entries[entries.any(axis=1)]
        if are_probs(rows).all() and ((rows > 0) & (rows < 1)).any():
            raise PolicyError(
                "has rows that add up to 1, and so may be probabilities or Q values",
                advice="write single(agent, 'probs') or single(agent, 'values')",
            )


class Lookup:
    """A copy of a dict, under keys that do not depend on how an observation was written."""

    def __init__(self, given: Mapping[Any, Any], view: View) -> None:
        table = view.table
        self._view, self._moves = view, table.layout.moves
        [example] = view.show_each(table.layout.encode(trial_choices(table, few=True)[:1]))
        self._example, self._is_text = example, isinstance(example, str)
        self._given = {self._key(label): entry for label, entry in given.items()}
        if len(self._given) < len(given):
            raise PolicyError("has two keys for one observation, such as 12 and '12'")
        width = len(self._key(example))
        self._by_pair = len(next(iter(self._given), ())) == width + 1
        for label, key in zip(given, self._given, strict=True):
            is_named = self._by_pair and str(key[-1]).lower() in MOVE_LABELS
            state = key[:-1] if is_named else key
            is_numeric = self._is_text or not any(isinstance(part, str) for part in state)
            if len(state) != width or is_named != self._by_pair or not is_numeric:
                raise self._other_env(f"has keys such as {label!r:.80}")
        if self._by_pair:
            pairs = self._given.items()
            self._given = {(*key[:-1], _move(key[-1], view)): value for key, value in pairs}
        self._states = {key[:width] for key in self._given}
        factory = given.default_factory if isinstance(given, defaultdict) else None
        self._default = [factory()] if factory else []

    def __call__(self, observations: Any) -> NDArray[Any]:
        return numbers_in([self._entry(self._key(each)) for each in unstack(observations)])

    def check(self, choices: Any) -> None:
        """Refuse a dict that was learned at another table, or that may hold probabilities."""
        space, states = self._view.space, self._states
        if self._view.masked is None and states:  # Otherwise it was watched learning here.
            is_enough = len(states) >= ENOUGH_TO_MATCH
            if is_enough and states.isdisjoint(map(self._key, unstack(choices))):
                raise self._other_env(f"has no entry for a choice, only such as {min(states)}")
            if isinstance(space, Discrete):
                self._require_fit(int(space.n), max(states)[0] - int(space.start))  # type: ignore[operator]
        _require_values(self, choices)

    def _require_fit(self, size: int, highest: int) -> None:
        cause = f"has entries up to state {highest:,}, and this env has {size:,} states"
        cure = "evaluate it at the table that it was learned at"
        if highest >= size:
            raise WrongTable(cause, advice=cure)
        if self._default and len(self._states) * (1 - highest / size) ** 2 > SHORTFALL:
            output = "values" if self._entry(max(self._states)).size > 1 else "actions"
            raise WrongTable(
                cause, advice=f"{cure}. If that is this one, write single(agent, {output!r})"
            )

    def _entry(self, state: Key) -> NDArray[Any]:
        if self._by_pair:
            return numbers_in([self._get(state, move) for move in range(self._moves)])
        entry = self._get(state)
        if isinstance(entry, Mapping):  # It never takes an action that it lacks.
            lacking = entry.default_factory() if isinstance(entry, defaultdict) else -np.inf  # type: ignore[misc]
            by_move = {_move(label, self._view): value for label, value in entry.items()}
            entry = [by_move.get(move, lacking) for move in range(self._moves)]
        return numbers_in(entry, vectors=True)

    def _get(self, state: Key, *move: int) -> Any:
        key = (*state, *move)
        if key in self._given or self._default:
            return self._given.get(key, *self._default)
        if move and state in self._states:  # NaN passes only if the move is illegal.
            return np.nan
        raise WrongTable(
            f"has no entry for {state[0] if len(state) == 1 else state}, where there is a choice",
            advice="a collections.defaultdict can say what to do where it has none",
        )

    def _key(self, label: Any) -> Key:
        """An observation or a label as a flat tuple: 12, "12" and (12,) are one key."""
        plain = label.tolist() if hasattr(label, "tolist") else label
        if isinstance(plain, list | tuple):
            return tuple(part for each in plain for part in self._key(each))
        if isinstance(plain, dict):
            return self._key(list(plain.values()))
        if isinstance(plain, str) and not self._is_text:
            parts = _WRAPPING.sub(" ", plain).split()
            return tuple(_number(part) for part in parts)
        return (int(plain) if isinstance(plain, float | int) and plain % 1 == 0 else plain,)

    def _other_env(self, cause: str) -> WrongTable:
        return WrongTable(
            f"{cause}, and this env's observations are such as {self._example!r:.80}",
            advice="evaluate it on the env that it learned in, or look its entry up yourself, "
            "as in single(lambda obs: agent[key_of(obs)], 'values')",
        )


def _number(text: str) -> Hashable:
    if not _NUMBER.fullmatch(text):
        return text
    return int(number) if (number := float(text)).is_integer() else number


def _move(label: Any, view: View) -> int:
    """The move that a label names, such as 1, "1" or "keep"."""
    plain = int(label) if isinstance(label, int | np.integer) else _number(str(label).strip())
    move = MOVE_LABELS.get(str(plain).lower(), view.table.layout.moves)
    if move >= view.table.layout.moves:
        raise PolicyError(
            f"has the label {label!r:.80}, which is no move at this table",
            advice="label actions by number or by name, such as 1 or 'keep', and keep states in "
            "the keys or the index, as read_csv(path, index_col=0) does",
        )
    return move
