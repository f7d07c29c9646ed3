"""Policies for a game at the bar, where up to 100 play and the table shrinks as they sit out."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from gymnasium.spaces import MultiDiscrete

from scc_agents.loading.loading import load, model_path
from scc_env import bots
from scc_env.arrays import Floats, Ints
from scc_env.checks import InputError, PolicyError
from scc_env.engine.table_setup import make_table, prepare, refuse_optimal, table_like
from scc_env.game.rules import Move
from scc_env.observations.actions import Answer, as_answer
from scc_env.observations.layout import FIELDS, MAX_PLAYERS, AnyObservation, Layout, flat
from scc_env.policies.pipeline import Pipeline, ask
from scc_env.policies.protocol import Policy, PurePolicy
from scc_env.table import Table
from scc_env.variants.base import Variant
from scc_env.variants.pot import POT
from scc_env.variants.spaces import variant_behind

MAX_AT_THE_BAR = 100


@dataclass(frozen=True, eq=False)
class RoundByRound(PurePolicy):
    """A model from another game, which plays each round as if it were a pot on its own."""

    name: str
    model: Policy
    home: Table  # where it was trained

    def probs(self, rows: Ints) -> Floats:
        """(rows, moves), where the moves are those of a turn."""
        home, turn_moves = self.home.layout, Layout(self.home.house).moves
        added = np.zeros((len(rows), len(home.sizes) - FIELDS - home.has_high), rows.dtype)
        shown = np.hstack([rows[:, :FIELDS], added, rows[:, rows.shape[1] - home.has_high :]])
        distinct, each = np.unique(shown, axis=0, return_inverse=True)
        probs = ask(self.model, distinct, home)[each.ravel()]
        probs[:, Move.ROLL] += probs[:, turn_moves:].sum(axis=1)
        return probs[:, :turn_moves]

    def __call__(self, obs: AnyObservation) -> Answer:
        return as_answer(self.probs(np.array([flat(obs)]))[0].tolist())


@dataclass(frozen=True, eq=False)
class NashForAnySize(PurePolicy):
    """The equilibrium for however many are in the round, solved when that size first comes up."""

    table: Table
    name: str = "nash"
    _solved: dict[int, Any] = field(default_factory=dict, repr=False)

    def probs(self, rows: Ints) -> Floats:
        """(rows, moves)."""
        *_, before, after = rows.T[:FIELDS]
        sizes, probs = before + 1 + after, np.empty((len(rows), self.table.layout.moves))
        for size in np.unique(sizes).tolist():
            probs[sizes == size] = self._at(size).probs(rows[sizes == size])
        return probs

    def __call__(self, obs: AnyObservation) -> Any:
        return self._at(obs.before + 1 + obs.after)(obs)

    def _at(self, players: int) -> Any:
        if players not in self._solved:
            table = table_like(self.table, players=players, opponents="bar", opponent_luck=0)
            self._solved[players] = load("nash", table)
        return self._solved[players]


def require_source(source: str) -> None:
    """Refuse what no table could seat, before the table is known."""
    refuse_optimal(source)
    if source.strip().lower() != "nash" and not model_path(source):
        load(source)


def seat_policy(source: str, players: int, variant: Variant = POT, **settings: Any) -> Policy:
    """Load a policy and try it out. `settings` are the variant's own, and the house rules."""
    refuse_optimal(source)
    name = source.strip().lower()
    if name in bots.NAMES:
        return bots.get(name)
    table = make_table(variant, players=min(max(players, 2), MAX_PLAYERS), **settings)
    policy = None if name == "nash" else _loaded(source, table)
    if players > MAX_PLAYERS and not (isinstance(policy, Pipeline) and policy.on_names):
        raise InputError(f"{source} plays at tables of up to {MAX_PLAYERS}, not {players}")
    if policy is None and variant.why_no_equilibrium():
        raise InputError(f"'nash' is solved for a pot, not for a {variant.name}: try 'sharp'")
    if policy is None:
        return NashForAnySize(table)
    prepare(table, policy)
    return policy


def _loaded(source: str, table: Table) -> Policy:
    try:
        return load(source, table)
    except PolicyError:
        for home in _other_homes(source, table):
            with suppress(PolicyError):
                return RoundByRound(source, load(source, home), home)
        raise


def _other_homes(source: str, table: Table) -> Iterator[Table]:
    """The tables with these house rules whose models can play a round without knowing more."""
    house = {"players": table.players, **table.house._asdict()}
    yield make_table(POT, **house)
    with suppress(InputError):
        space = getattr(load(source), "observation_space", None)
        if isinstance(space, MultiDiscrete):
            variant, own = variant_behind(tuple(space.nvec.tolist()))
            if variant.pot_by_pot:
                yield make_table(variant, **own | house)
