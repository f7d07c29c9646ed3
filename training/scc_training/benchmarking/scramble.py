"""Relabelling observations by a key, so that only learning can score.

An index is shuffled, and so are the values of each field and the columns of the features. Spaces
stay as they are, and so do `captured` and `rolls_left`, which settle the action mask.

Actions keep their labels. `argmax` gives a tie to the first, so a learner could tell if they moved.
"""

from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np

from scc_agents import batched
from scc_agents.policies.loading import policy_for
from scc_env.arrays import Floats, Ints
from scc_env.checks import InputError
from scc_env.observations.encodings import Encoding, Features, Fields
from scc_env.policies.adapting import Agent
from scc_env.policies.protocol import ask, require_fit
from scc_env.policies.tabulated import Tabulated
from scc_env.policies.unwrapping import View
from scc_env.table import Table
from scc_env.words import name_of

KEPT_FIELDS = 2  # captured and rolls_left


class Scramble:
    """The envs' own encodings stay plain, so the solver and `values` know nothing of it."""

    def __init__(self, key: str, table: Table) -> None:
        self._key, self._table, self._layout = key, table, table.layout

    def relabel(self, observations: Any, encoding: Encoding) -> Any:
        """One observation or a batch, in this encoding."""
        if isinstance(encoding, Features):
            return observations.take(self._columns, axis=-1)
        if isinstance(encoding, Fields):
            return self._shuffle_values(observations)
        return (
            self._order.item(observations)
            if type(observations) is int
            else self._order[observations]
        )

    def true_policy(self, agent: Agent | str, view: View, encoding: Encoding) -> Agent:
        """What an agent does in the real game, when it plays in a scrambled env with this view.

        It is asked about shuffled fields, so one that reads them by name is no better off.
        """
        by_value = isinstance(encoding, Fields) and not isinstance(agent, Tabulated)
        shuffle = self._shuffle_values if by_value else self._shuffle_index
        if isinstance(encoding, Features):
            view = self._features_view(view)
        policy, layout = policy_for(agent, view), self._layout
        require_fit(policy, layout)

        def scrambled(fields: Ints) -> Floats:
            return ask(policy, shuffle(fields) + layout.lows, layout)

        scrambled.__name__ = name_of(agent)  # for warnings
        return batched(scrambled, "probs")

    def _features_view(self, view: View) -> View:
        """From shuffled fields to the real ones' features, with their columns shuffled."""
        if not view.maps or not isinstance(features := view.maps[0], Features):
            raise InputError(
                "under a scramble, call task.watch(agent, env) with one of the vector env's members"
            )

        def show(fields: Ints) -> Any:
            return self.relabel(features(self._shuffle_index(fields, undo=True)), features)

        return replace(view, maps=(show, *view.maps[1:]))

    def _shuffle_values(self, fields: Ints) -> Ints:
        return self._values[np.arange(len(self._values)), fields]

    def _shuffle_index(self, fields: Ints, undo: bool = False) -> Ints:
        """The fields of the observations whose numbers these are given."""
        index, order = self._table.index, self._order.argsort() if undo else self._order
        return self._layout.encode(index.rows[order[index.numbers(fields + self._layout.lows)]])

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(int.from_bytes(sha256(ascii(self._key).encode()).digest()))

    @cached_property
    def _values(self) -> Ints:
        """(fields, the largest size): what each value is shown as."""
        generator, sizes = self._generator(), self._layout.sizes
        values = np.tile(np.arange(max(sizes)), (len(sizes), 1))
        for field in range(KEPT_FIELDS, len(sizes)):
            generator.shuffle(values[field, : sizes[field]])
        return values

    @cached_property
    def _order(self) -> Ints:
        # The index is sorted by its fields, so this shuffles within each run of the kept ones.
        captured, rolls_left = self._table.index.rows[:, :KEPT_FIELDS].T
        return np.lexsort((self._generator().random(len(captured)), rolls_left, captured))

    @cached_property
    def _columns(self) -> Ints:
        shape: Any = Features(self._table).space().shape
        return self._generator().permutation(shape[0])
