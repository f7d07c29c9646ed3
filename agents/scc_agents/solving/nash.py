"""The policy that is its own best response, and how far any other is from being one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np

from scc_agents.io.display import html_table
from scc_agents.solving.chain import Chain
from scc_agents.solving.ordering import sorted_best_first
from scc_agents.solving.solver import solve
from scc_env import bots
from scc_env.engine.table_setup import full_of, plain_pot, table_like
from scc_env.observations.layout import MAX_PLAYERS
from scc_env.policies.adapting import Agent, adapt
from scc_env.policies.tabulated import Tabulated
from scc_env.settings import one_each
from scc_env.table import Table

TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class Equilibrium:
    """If `converged` is false, best responses went round in a cycle and this is no equilibrium.

    `policy` is then the least exploitable that was found.
    """

    policy: Tabulated
    seat_values: tuple[float, ...]  # when everyone plays `policy`
    exploitability: float  # measured, as `exploitability` does

    @property
    def converged(self) -> bool:
        """Whether no response does better against it than it does itself."""
        return self.exploitability < TOLERANCE

    def __str__(self) -> str:
        verdict = "An equilibrium" if self.converged else "No equilibrium: best responses cycle"
        seats = ", ".join(f"{value:.6f}" for value in self.seat_values)
        return f"{verdict}. Exploitability {self.exploitability:.2g}, values by seat {seats}."

    def _repr_html_(self) -> str:
        rows = [{"seat": seat, "value": value} for seat, value in enumerate(self.seat_values)]
        return html_table(rows, str(self).partition(",")[0])


class _Default(int):
    """A default that can be told from the same number when a caller gives it."""


_FOUR = _Default(4)


def exploitability(
    policy: Agent | str | Sequence[Agent | str],
    players: int = _FOUR,
    ties: str = "ride",
    **house: Any,
) -> float:
    """What a best response wins beyond the policy's own share of the pot, as a mean over seats.

    `policy` plays in every seat, or is a list with one policy for each, whose length is then the
    default of `players`. `house` takes the house rules, `throws` and `reroll`.
    """
    # A longer list can only be a table of action values.
    is_one = not isinstance(policy, list | tuple) or len(policy) > MAX_PLAYERS
    players = len(policy) if players is _FOUR and not is_one else players
    table = plain_pot("exploitability", players, ties, house)
    given = [policy] if is_one else one_each("policy", policy, table.players, "seats")
    ready = {id(each): each if isinstance(each, str) else adapt(each, table) for each in given}
    if len(ready) == 1:
        return best_response_gain(full_of(table, *ready.values()))
    seated = [ready[id(each)] for each in given]
    seats = (
        table_like(table, seat=seat, opponents=seated[seat + 1 :] + seated[:seat])
        for seat in range(table.players)
    )
    # The policies' own shares add up to the whole pot.
    return max(fmean(solve(each).value for each in seats) - 1 / table.players, 0.0)


def best_response_gain(table: Table) -> float:
    """What the best play at a table wins, beyond a fair share."""
    return max(solve(table).value - table.variant.fair_value(table), 0.0)


def equilibrium(players: int = 4, ties: str = "ride", **house: Any) -> Equilibrium:
    """The policy for a pot that is its own best response. `house` takes `throws` and `reroll`.

    It iterates best responses until one comes back: at once for an equilibrium, or in a cycle.
    """
    table = plain_pot("equilibrium", players, ties, house)
    response = solve(full_of(table, bots.sharp)).policy
    found: dict[bytes, Equilibrium] = {}
    while (key := np.packbits(response.array > 0).tobytes()) not in found:
        policy = replace(response, name="nash")
        table = full_of(table, policy)
        model, best = table.exact_model, solve(table)
        own = Chain(model, policy.tabulate(model.states))
        seat_values = tuple(own.values[list(model.starts.values())].tolist())
        found[key] = Equilibrium(policy, seat_values, max(best.value - own.value, 0.0))
        response = best.policy
    if found[key].converged:
        return found[key]
    return sorted_best_first(found.values(), lambda candidate: -candidate.exploitability)[0]
