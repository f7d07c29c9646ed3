"""The policy that is its own best reply, and how far any other is from being one."""

from dataclasses import dataclass

import numpy as np

from scc_agents.grading.evaluation import evaluate
from scc_agents.solving.solver import solve
from scc_env import bots
from scc_env.policy import Policy, Tabulated
from scc_env.table import Table, pot_table

TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class Equilibrium:
    """If `converged` is false, best replies went round in a cycle and this is no equilibrium.

    `policy` is then the least exploitable that was found.
    """

    policy: Tabulated
    seat_values: tuple[float, ...]  # when everyone plays `policy`
    exploitability: float  # measured, as `exploitability` does

    @property
    def converged(self) -> bool:
        return self.exploitability < TOLERANCE

    def __str__(self) -> str:
        verdict = "An equilibrium" if self.converged else "No equilibrium: best replies cycle"
        seats = ", ".join(f"{value:.6f}" for value in self.seat_values)
        return f"{verdict}. Exploitability {self.exploitability:.2g}, values by seat {seats}."


def exploitability(policy: Policy | str, players: int = 4, ties: str = "ride") -> float:
    """What the best reply to a table full of `policy` wins, beyond its fair share of the pot."""
    return best_reply_gain(pot_table(players, opponents=policy, ties=ties))


def best_reply_gain(table: Table) -> float:
    """What the best play at a pot or a match wins, beyond a fair share."""
    return max(solve(table).value - 1 / table.players, 0.0)


def equilibrium(players: int = 4, ties: str = "ride") -> Equilibrium:
    """Reply to the last reply until one comes back: at once for an equilibrium, or in a cycle."""
    reply = solve(pot_table(players, opponents=bots.sharp, ties=ties)).policy
    found: dict[bytes, Equilibrium] = {}
    while (key := np.packbits(reply.keep > 0).tobytes()) not in found:
        policy = Tabulated("nash", reply.situations, reply.keep)
        table = pot_table(players, opponents=policy, ties=ties)
        result = evaluate(policy, table)
        found[key] = Equilibrium(policy, tuple(seat.value for seat in result.seats), result.regret)
        reply = solve(table).policy
    if found[key].converged:
        return found[key]
    return min(found.values(), key=lambda candidate: candidate.exploitability)
