"""The policy that is its own best response, and how far any other is from being one."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scc_agents.io.display import html_table
from scc_agents.solving.chain import Chain
from scc_agents.solving.ordering import sorted_best_first
from scc_agents.solving.solver import solve
from scc_env import bots
from scc_env.engine.table_setup import full_of, make_table
from scc_env.game.rules import House
from scc_env.policies.adapting import Agent, adapt
from scc_env.policies.tabulated import Tabulated
from scc_env.table import Table
from scc_env.variants.pot import POT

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


def exploitability(
    policy: Agent | str, players: int = 4, ties: str = "ride", **house: Any
) -> float:
    """What the best response to a table full of `policy` wins, beyond its fair share of the pot.

    `house` takes the house rules, `throws` and `reroll`.
    """
    table = _pot(players, ties, house)
    return best_response_gain(
        full_of(table, policy if isinstance(policy, str) else adapt(policy, table))
    )


def _pot(players: int, ties: str, house: dict[str, Any]) -> Table:
    return make_table(POT, players=players, ties=ties, **House(**house)._asdict())


def best_response_gain(table: Table) -> float:
    """What the best play at a table wins, beyond a fair share."""
    return max(solve(table).value - table.variant.fair_value(table), 0.0)


def equilibrium(players: int = 4, ties: str = "ride", **house: Any) -> Equilibrium:
    """The policy for a pot that is its own best response. `house` takes `throws` and `reroll`.

    It iterates best responses until one comes back: at once for an equilibrium, or in a cycle.
    """
    table = _pot(players, ties, house)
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
