"""Making tables: checking their settings, and trying out the policies that sit at them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from scc_env import bots
from scc_env.bots import Bot
from scc_env.checks import ImpurePolicy, InputError, luck_score, whole_number
from scc_env.game.rules import House
from scc_env.observations.encodings import encoding_named
from scc_env.observations.layout import MAX_PLAYERS
from scc_env.policies.adapting import adapt
from scc_env.policies.protocol import Policy
from scc_env.policies.showing import view_in
from scc_env.policies.tabulated import Tabulated, probs_of
from scc_env.policies.trials import sampled_states
from scc_env.settings import is_list, one_each
from scc_env.table import Table
from scc_env.variants.base import Variant
from scc_env.variants.pot import POT
from scc_env.words import name_of


def make_table(variant: Variant, **given: Any) -> Table:
    """Check a variant's settings, fill in the defaults, and seat the opponents."""
    settings = {setting.name: setting for setting in variant.arguments}
    for name in given.keys() - settings:
        raise InputError(f"{variant.env_id} takes {', '.join(settings)}, but not {name!r}")
    values = {
        name: each.check(name, given.get(name, each.default)) for name, each in settings.items()
    }
    if "opponents" not in values:
        return Table.of(variant, values)

    players, opponents = values["players"], values["opponents"]
    if players is None and is_list(opponents):
        players = 1 + whole_number("the number of opponents", len(opponents), 1, MAX_PLAYERS - 1)
    players = variant.usual_players if players is None else players
    values["players"] = players = whole_number("players", players, 2, MAX_PLAYERS)
    if (seat := values["seat"]) is not None:
        values["seat"] = whole_number(f"seat, at a table of {players},", seat, 0, players - 1)
    lucks = one_each("opponent_luck", values["opponent_luck"], players - 1)
    values["opponent_luck"] = tuple(luck_score("opponent_luck", luck) for luck in lucks)
    values["opponents"] = tuple(map(_policy, one_each("opponents", opponents, players - 1)))
    return _with_opponents(Table.of(variant, values))


def plain_pot(caller: str, players: int, ties: str, house: Mapping[str, Any]) -> Table:
    """A pot with fair dice. `house` is what `caller` was given for the house rules."""
    for name in house.keys() - House._fields:
        rules = " and ".join(House._fields)
        raise InputError(f"{caller} has no argument {name!r}: the house rules are {rules}")
    return make_table(POT, players=players, ties=ties, **house)


def table_like(table: Table, **changes: Any) -> Table:
    """Copy a table, with some settings changed."""
    return make_table(table.variant, **table.values | changes)


def full_of(table: Table, opponent: Policy | str) -> Table:
    """Copy a table, with fair dice, a drawn seat, and this opponent in every other seat."""
    return table_like(table, seat=None, opponents=opponent, luck=0, opponent_luck=0)


def seat_opponents(variant: Variant, observation: str, **settings: Any) -> Table:
    """An env's table. Its opponents are shown observations encoded as its agent's are."""
    given = settings.get("opponents", "")
    # An array of numbers is one opponent, and any other lists them.
    several = is_list(given) and not np.issubdtype(getattr(given, "dtype", object), np.number)
    agents = list(given) if several else [given]
    if all(isinstance(each, str | Bot | Tabulated) for each in agents):
        return make_table(variant, **settings)
    bare = make_table(
        variant, **settings | {"opponents": ["bar"] * len(agents) if several else "bar"}
    )
    view = view_in(encoding_named(observation, bare), bare)
    ready = {id(each): each if isinstance(each, str) else adapt(each, view) for each in agents}
    return table_like(
        bare, opponents=[ready[id(each)] for each in agents] if several else ready[id(given)]
    )


def refuse_optimal(name: str) -> None:
    if name.strip().lower() == "optimal":
        raise InputError(
            "'optimal' cannot be an opponent, since it is defined by its opponents: use 'nash'"
        )


def _policy(given: Policy | str) -> Policy:
    if not isinstance(given, str):
        return given
    refuse_optimal(given)
    if given.strip().lower() == "nash":
        raise InputError("'nash' must be solved first: pass scc_agents.load('nash', env)")
    return bots.get(given)


def _with_opponents(table: Table) -> Table:
    """Ask each distinct opponent about the seats that it can get."""
    given, ready, impurity = table.given_opponents, {}, ""
    for key, policy in {id(policy): policy for policy in given}.items():
        chairs = [player for player, other in enumerate(given, 1) if other is policy]
        seats = {(seat + chair) % table.players for seat in table.seats for chair in chairs}
        try:
            ready[key] = _tabulated(table, policy, sorted(seats))
        except ImpurePolicy as error:
            ready[key], impurity = policy, error.worded(advice="")
    return replace(table, opponents=tuple(ready[id(p)] for p in given), impurity=impurity)


def prepare(table: Table, policy: Policy) -> Policy:
    """Ask a policy now about the agent's choices, so that a broken one fails at once.

    It comes back tabulated, or as it was if it is impure or the choices are too many.
    """
    try:
        return _tabulated(table, policy, table.seats, is_agent=True)
    except ImpurePolicy:
        return policy


def is_pure(table: Table, policy: Policy) -> bool:
    """Whether a policy, in the agent's seat, shows no sign of being random or having memory."""
    try:
        _tabulated(table, policy, table.seats, is_agent=True)
    except ImpurePolicy:
        return False
    return True


def _tabulated(
    table: Table, policy: Policy, seats: Sequence[int], is_agent: bool = False
) -> Policy:
    if bots.is_built_in(policy):
        return policy
    if not table.variant.too_large(table):
        states = table.variant.states(table, seats, is_agent)
        return Tabulated(
            name_of(policy), states, probs_of(policy, states, table if is_agent else None)
        )
    probs_of(policy, sampled_states(table, is_agent))
    return policy
