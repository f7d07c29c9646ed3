"""Policies for a night at the bar, where the table shrinks as players sit out."""

from functools import cache

from scc_agents.policies.loading import load
from scc_agents.solving.nash import equilibrium
from scc_env import bots
from scc_env.game.rules import Ties
from scc_env.observation import FIELDS, MAX_PLAYERS, this_round
from scc_env.policy import PolicyFunction, as_function, keep_array
from scc_env.situations import opening_round
from scc_env.table import match_table, pot_table, refuse_optimal

MAX_AT_THE_BAR = 100


@cache
def _nash(players: int, ties: Ties) -> PolicyFunction:
    return equilibrium(players, ties).policy


def seat_policy(source: str, players: int, ties: Ties, rounds: int | None = None) -> PolicyFunction:
    """Load a policy and try it out. With `rounds`, it is to play a match."""
    refuse_optimal(source)
    name = source.strip().lower()
    if name in bots.NAMES:
        return bots.get(name)
    policy = None if name == "nash" else load(source)
    own = getattr(policy, "observation_space", None)
    if players > MAX_PLAYERS and (policy is None or own is not None):
        raise ValueError(f"{source} plays at tables of up to {MAX_PLAYERS}, not {players}")
    if policy is None:
        if rounds:
            raise ValueError("'nash' is solved for a pot, not for a match: try 'sharp'")
        return lambda seen: _nash(seen.before + 1 + seen.after, ties)(seen)

    size = min(players, MAX_PLAYERS)
    if rounds and (own is None or len(own.nvec) > FIELDS):
        table = match_table(rounds, size)
        keep_array(policy, opening_round(size, size - 1, rounds), table.space)
        return as_function(policy, table.space)
    table = pot_table(size)
    table.prepare(policy, table.seats)
    function = as_function(policy, table.space)

    return lambda seen: function(this_round(seen))
