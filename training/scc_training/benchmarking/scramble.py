"""Relabelling observations by a key, so that only learning can score.

An index is shuffled, and so are the values of each field and the columns of the features. Spaces
stay as they are, and so do `captured` and `rolls_left`, which settle the action mask.

Actions keep their labels. `argmax` gives a tie to the first, so a learner could tell if they moved,
and one of the constant policies would still be the best of them.
"""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import sha256
from typing import Any, cast

import numpy as np

from scc_agents import evaluate
from scc_agents.loading.loading import policy_for
from scc_env.arrays import Floats, Ints
from scc_env.checks import InputError, PolicyWarning
from scc_env.observations.encodings import Encoding, Features, Fields, Indexed
from scc_env.observations.index import Index
from scc_env.policies.adapting import Agent
from scc_env.policies.guards import warn_if_constant
from scc_env.policies.pipeline import adapted, ask
from scc_env.policies.showing import View, view_in
from scc_env.policies.tabulated import Tabulated
from scc_env.table import Table
from scc_env.words import name_of

KEPT_FIELDS = 2  # captured and rolls_left
READY_MADE = ("sharp", "steady")
MOST_DRAWS = 50
MOST_REGRET = 1.2  # over random play's. With more, the opposite policy would do well.


@dataclass(frozen=True, eq=False)
class Scramble:
    """The shuffles that one key gives. The solver and `values` know nothing of them."""

    values: Ints  # (fields, the largest size): what each value of a field is shown as
    order: Ints  # what each number of the index is shown as
    columns: Ints  # the features, in the order shown

    def relabel(self, observations: Any, encoding: Encoding) -> Any:
        """Return one observation or a batch of this encoding, as the scrambled env shows it."""
        if isinstance(encoding, Features):
            return observations.take(self.columns, axis=-1)
        if isinstance(encoding, Fields):
            return self.values[np.arange(len(self.values)), observations]
        if not isinstance(encoding, Indexed):
            raise InputError(f"{encoding.words} cannot be scrambled: choose another observation")
        if type(observations) is int:
            return self.order.item(observations)
        return self.order[observations]

    def true_policy(self, agent: Agent | str, view: View, encoding: Encoding) -> Agent:
        """What an agent does in the real game, when it plays in a scrambled env with this view.

        It is asked about shuffled fields, so one that reads them by name is no better off.
        """
        policy, layout = policy_for(agent, cast(Any, view)), view.table.layout
        # Shuffled values make observations that no game has, which a tabulated policy refuses.
        by_value = isinstance(encoding, Fields) and not isinstance(policy, Tabulated)
        fitted, states = adapted(policy, layout), view.table.exact_model.states

        def scrambled(rows: Ints) -> Floats:
            fields = layout.encode(rows)
            if by_value:
                shown = self.relabel(fields, encoding) + layout.lows
            else:
                shown = _renumbered(fields, view.table.index, self.order) + layout.lows
            return fitted.checked_probs(shown) if fitted is policy else ask(policy, shown, layout)

        probs = states.played(scrambled)
        warn_if_constant(policy, states, probs)
        return Tabulated(name_of(agent), states, probs)


class ScrambledFeatures(Features):
    """Maps the renumbered fields that `true_policy` asks about to the features that are shown."""

    def __init__(self, table: Table, scramble: Scramble) -> None:
        super().__init__(table)
        self._index, self._scramble = table.index, scramble

    def __call__(self, fields: Ints) -> Floats:
        real = _renumbered(fields, self._index, self._scramble.order.argsort())
        return np.asarray(self._scramble.relabel(super().__call__(real), self))


def evaluated_encoding(plain: Encoding, table: Table, scramble: Scramble | None) -> Encoding:
    """The encoding that evaluation finds on a task's env, under any wrappers and vector envs."""
    return ScrambledFeatures(table, scramble) if scramble and isinstance(plain, Features) else plain


def _renumbered(fields: Ints, index: Index, order: Ints) -> Ints:
    """The fields of the observations whose numbers these are given."""
    return index.layout.encode(index.rows[order[index.numbers(fields + index.layout.lows)]])


@lru_cache(maxsize=1)
def scramble_for(key: str, table: Table) -> Scramble:
    """The key's first shuffles under which ready-made policies are a little worse than random.

    A cargo has few values, so one shuffle in ten leaves `sharp` a third of the way to optimal.
    """
    rng = np.random.default_rng(int.from_bytes(sha256(ascii(key).encode()).digest()))
    shape: Any = Features(table).space().shape
    first = Scramble(_values(rng, table), _order(rng, table), rng.permutation(shape[0]))
    draws = (replace(first, values=_values(rng, table)) for _ in range(MOST_DRAWS))
    second = _first_fair(draws, READY_MADE, Fields(table), table)
    # Holding the higher die pays wherever it is done, and the solver often holds it.
    solver = () if table.layout.has_high else ("optimal",)
    draws = (replace(second, order=_order(rng, table)) for _ in range(MOST_DRAWS))
    return _first_fair(draws, (*solver, *READY_MADE), Indexed(table), table)


def _first_fair(
    draws: Iterable[Scramble], policies: Iterable[str], encoding: Encoding, table: Table
) -> Scramble:
    """The first draw under which every policy is a little worse than random, or else the last."""
    view, chance = view_in(encoding, table), evaluate("random", table).regret
    with warnings.catch_warnings(action="ignore", category=PolicyWarning):
        for draw in draws:
            played = (draw.true_policy(policy, view, encoding) for policy in policies)
            if all(1 <= evaluate(each, table).regret / chance <= MOST_REGRET for each in played):
                break
    return draw


def _values(rng: np.random.Generator, table: Table) -> Ints:
    sizes = table.layout.sizes
    values = np.tile(np.arange(max(sizes)), (len(sizes), 1))
    for field in range(KEPT_FIELDS, len(sizes)):
        rng.shuffle(values[field, : sizes[field]])
    return values


def _order(rng: np.random.Generator, table: Table) -> Ints:
    # The index is sorted by its fields, so this shuffles within each run of the kept ones.
    captured, rolls_left = table.index.rows[:, :KEPT_FIELDS].T
    return np.lexsort((rng.random(len(captured)), rolls_left, captured))
