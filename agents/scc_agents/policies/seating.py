"""Policies for a night at the bar, where the table shrinks as players sit out."""

from functools import cache

from scc_agents.policies.loading import load
from scc_agents.solving.nash import equilibrium
from scc_env import bots
from scc_env.checks import InputError
from scc_env.game.rules import Ties
from scc_env.observation import FIELDS, MAX_PLAYERS, this_round
from scc_env.policy import Policy
from scc_env.table import make_table, refuse_optimal
from scc_env.tabulated import Tabulated
from scc_env.variants.match import MATCH
from scc_env.variants.pot import POT

MAX_AT_THE_BAR = 100


@cache
def _nash(players: int, ties: Ties) -> Tabulated:
    return equilibrium(players, ties).policy


def seat_policy(source: str, players: int, ties: Ties, rounds: int | None = None) -> Policy:
    """Load a policy and try it out. With `rounds`, it is to play a match."""
    refuse_optimal(source)
    name = source.strip().lower()
    if name in bots.NAMES:
        return bots.get(name)
    policy = None if name == "nash" else load(source)
    own = getattr(policy, "observation_space", None)
    if players > MAX_PLAYERS and (policy is None or own is not None):
        raise InputError(f"{source} plays at tables of up to {MAX_PLAYERS}, not {players}")
    if policy is None:
        if rounds:
            raise InputError("'nash' is solved for a pot, not for a match: try 'sharp'")
        return lambda seen: _nash(seen.before + 1 + seen.after, ties)(seen)

    size = min(players, MAX_PLAYERS)
    if rounds and (own is None or len(own.nvec) > FIELDS):
        return make_table(MATCH, rounds=rounds, players=size).prepare(policy)
    make_table(POT, players=size).prepare(policy)
    if own is None or not callable(policy):
        return policy
    remembered = cache(policy)  # a trained model, which plays each round for itself
    return lambda seen: remembered(this_round(seen))
