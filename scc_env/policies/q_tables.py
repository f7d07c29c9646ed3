"""An array, a dict or a pandas table as a policy: a table of actions or of Q values."""

import warnings
from collections import defaultdict
from collections.abc import Hashable, Mapping
from itertools import compress
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete, Space, Tuple

from scc_env.arrays import Bools, Floats
from scc_env.checks import PolicyError, PolicyWarning
from scc_env.game.rules import Move
from scc_env.policies.batched import BatchPolicy, as_array, read
from scc_env.policies.protocol import without_gradient
from scc_env.policies.wrappers import unstack

ENOUGH_TO_MATCH = 20  # keys, of which some would be choices if they were this env's


class ArrayPolicy(BatchPolicy):
    """`array[observation]` is an action, or a value for each. The first of equal values wins."""

    name = "array"
    kind = "an array, greedy"

    def __init__(self, given: Any, space: Space[Any]) -> None:
        self.array = array = as_array(given, self).copy()
        sizes = _sizes(space)
        if sizes and array.shape[: len(sizes)] == sizes:
            self.observation_space = space
        elif array.ndim in (1, 2) and len(array):
            self.observation_space, sizes = Discrete(len(array)), array.shape[:1]
        else:
            raise PolicyError(f"an array of shape {array.shape} cannot be indexed by {space}")
        self._axes = len(sizes)

    def answer(self, observations: Any, legal: Bools) -> Floats:
        is_tuple = isinstance(observations, tuple)
        columns = observations if is_tuple else np.reshape(observations, (-1, self._axes)).T
        return _probs(self.array[tuple(columns)], legal.shape, self.name)


class DictPolicy(BatchPolicy):
    """Its entries are actions, or a value for each action, or values under `(observation, action)`.

    An observation is a key as an int or as a tuple. A `defaultdict` is not added to.
    """

    def __init__(self, given: Mapping[Any, Any], name: str = "dict") -> None:
        self.entries, self.name = dict(given), name
        factory = given.default_factory if isinstance(given, defaultdict) else None
        self._default = [factory()] if factory else []
        self._by_pair: bool | None = None

    @property
    def kind(self) -> str:
        return f"a {self.name}, greedy"

    def require_fit(self, space: Space[Any], choices: Any) -> None:
        """A dict from another table may have entries for many of these choices, or a default."""
        keys = set(map(_key, unstack(choices)))
        by_pair = self._is_by_pair(next(iter(keys)))
        own = {key[0] for key in self.entries} if by_pair else self.entries.keys()
        if isinstance(space, Discrete) and max(own, default=0) >= space.start + space.n:
            raise PolicyError(
                f"the dict has an entry for state {max(own)}, and this env has {space.n:,} states: "
                "evaluate it at the table that it was learned at"
            )
        known = len(keys & own)
        if not known and len(own) >= ENOUGH_TO_MATCH:
            raise PolicyError(
                f"none of the dict's keys, such as {next(iter(own))!r:.80}, is a choice of this "
                f"env, such as {next(iter(keys))!r:.80}: evaluate it on the env that it learned in"
            )
        if self._default and known < len(keys) / 2:
            warnings.warn(
                f"the dict has entries for only {known:,} of {len(keys):,} choices, and its "
                "default plays the rest: check that it was learned at this table",
                PolicyWarning,
                stacklevel=2,
            )

    def answer(self, observations: Any, legal: Bools) -> Floats:
        # Where there is no choice, it need have no entry.
        choices, probs = legal[:, 1:].any(axis=1), np.zeros(legal.shape)
        probs[~choices, Move.ROLL] = 1
        if choices.any():
            keys = list(map(_key, compress(unstack(observations), np.ravel(choices))))
            entries = as_array([self._entry(key, legal.shape[1]) for key in keys], self)
            probs[choices] = _probs(entries, (len(keys), legal.shape[1]), self.name)
        return probs

    def _entry(self, key: Hashable, moves: int) -> Any:
        if self._by_pair is None:
            self._by_pair = self._is_by_pair(key)
        if self._by_pair:
            return [self._get((key, move)) for move in range(moves)]
        entry = self._get(key)
        if isinstance(entry, Mapping):  # an action that it lacks is one that it never takes
            lacking = entry.default_factory() if isinstance(entry, defaultdict) else -np.inf  # type: ignore[misc]
            return [entry.get(move, lacking) for move in range(moves)]
        return without_gradient(entry)

    def _is_by_pair(self, key: Hashable) -> bool:
        """A default would otherwise stand in for every entry of a dict with other keys."""
        own = next(iter(self.entries), key)
        if _outline(own) not in (_outline(key), _outline((key, 0))):
            raise PolicyError(
                f"the dict has keys such as {own!r:.80}, and this env's observations are such as "
                f"{key!r:.80}: evaluate it on the env that it learned in, or write a function"
            )
        return _outline(own) != _outline(key)

    def _get(self, key: Hashable) -> Any:
        if key not in self.entries and not self._default:
            raise PolicyError(
                f"the {self.name} has no entry for {key!r:.80}, where there is a choice: "
                "a collections.defaultdict can say what to do where it has none"
            )
        return self.entries.get(key, *self._default)


def from_pandas(table: Any, space: Space[Any]) -> BatchPolicy:
    """A DataFrame or a Series goes by its labels, and not by where its rows and columns stand."""
    name = type(table).__name__
    if not table.index.is_unique:
        raise PolicyError(f"the {name} has several rows for one observation")
    if table.ndim == 2:
        moves = [Move.__members__.get(str(label).upper(), label) for label in table.columns]
        if set(moves) == set(range(len(moves))):
            table = table.iloc[:, np.argsort(moves)]
    if table.index.tolist() == list(range(len(table))):
        return ArrayPolicy(table.to_numpy(), space)
    return DictPolicy(dict(zip(table.index, table.to_numpy(), strict=True)), name)


def _probs(entries: Any, shape: tuple[int, ...], name: str) -> Floats:
    if entries.ndim == 1:
        return read(entries, "actions", True, shape, name)
    mixed = ((entries > 0) & (entries < 1)).any()
    if mixed and len(entries) > 1 and np.allclose(entries.sum(axis=1), 1):
        warnings.warn(
            f"the {name}'s entries add up to 1, but are read as Q values, by the greatest. "
            "If they are probabilities, evaluate batched(lambda s: array[s], output='probs')",
            PolicyWarning,
            stacklevel=2,
        )
    return read(entries, "values", True, shape, name)


def _sizes(space: Space[Any]) -> tuple[int, ...]:
    """The shape of an array with an entry for each observation, or () if none can have."""
    if isinstance(space, Tuple) and all(isinstance(part, Discrete) for part in space):
        return sum(map(_sizes, space), ())
    if isinstance(space, MultiDiscrete):
        return tuple(space.nvec.ravel().tolist())
    return (int(space.n),) if isinstance(space, Discrete) else ()


def _key(observation: Any) -> Hashable:
    plain = observation.tolist() if hasattr(observation, "tolist") else observation
    return tuple(map(_key, plain)) if isinstance(plain, list | tuple) else plain


def _outline(key: object) -> object:
    """A key's nesting, without its numbers."""
    return tuple(map(_outline, key)) if isinstance(key, tuple) else isinstance(key, str | bytes)
