"""A rule card: the optimal policy boiled down to two numbers for each seat and throw."""

from dataclasses import dataclass

import numpy as np

from scc_agents.grading.evaluation import evaluate
from scc_agents.solving.solver import solve
from scc_agents.text.words import describe_table
from scc_env.game.rules import CARGOES, FULL_CREW, Move
from scc_env.observation import Observation
from scc_env.table import Table
from scc_env.words import SHARES

ABOVE, LEVEL = 0, 1
ROLLS_LEFT = (2, 1)


@dataclass(frozen=True)
class Card:
    """The least cargo to keep, by players to come, rolls left, and ABOVE or LEVEL."""

    least: dict[tuple[int, int, int], int]

    def __call__(self, seen: Observation) -> bool:
        standing = LEVEL if seen.cargo == seen.point else ABOVE
        return seen.cargo >= max(seen.point, self.least[seen.after, seen.rolls_left, standing])


def make_card(table: Table) -> Card:
    """Each number is the one that gains most, over the positions that optimal play meets."""
    best = solve(table)
    states, keep_gain = best.policy.states, best.losses[:, Move.ROLL] - best.losses[:, Move.KEEP]
    gains = states.by_turn(evaluate(best.policy, table).visits * keep_gain)[:, :, FULL_CREW:]
    points, _, _, afters = states.situations.T
    cargoes = np.array(CARGOES)
    standings = {ABOVE: cargoes > points[:, None], LEVEL: cargoes == points[:, None]}
    least = {}
    for after in np.unique(afters).tolist():
        for throw, rolls_left in enumerate(ROLLS_LEFT):
            for standing, applies in standings.items():
                by_cargo = (gains[:, throw] * applies)[afters == after].sum(axis=0)
                from_here_up = by_cargo[::-1].cumsum()[::-1]
                least[after, rolls_left, standing] = CARGOES[int(from_here_up.argmax())]
    return Card(least)


def card_text(table: Table) -> str:
    card = make_card(table)
    result = evaluate(card, table)

    def cell(after: int, rolls_left: int, standing: int) -> str:
        if standing == LEVEL and after == table.players - 1:
            return "-"  # the starter faces no point
        least = card.least[after, rolls_left, standing]
        return "any" if least == min(CARGOES) else str(least)

    def line(*cells: object) -> str:
        return f"{cells[0]!s:>7}" + "".join(f"{each!s:>13}" for each in cells[1:])

    afters = sorted({after for after, _, _ in card.least}, reverse=True)
    columns = [(rolls, standing) for standing in (ABOVE, LEVEL) for rolls in ROLLS_LEFT]
    return "\n".join(
        [
            "SHIP, CAPTAIN, AND CREW: RULE CARD",
            describe_table(table.variant, table.settings()),
            "",
            "Below the point, roll. Otherwise keep a cargo of at least:",
            "",
            f"players{'above the point':>24}{'level with the point':>28}",
            line("to come", *["2 rolls left", "1 roll left"] * 2),
            *(line(after, *(cell(after, *column) for column in columns)) for after in afters),
            "",
            f"This card wins {SHARES.value(result.value)} of the pot, and perfect play "
            f"{SHARES.value(result.optimal)}.",
            f"Its exact regret is {SHARES.gap(result.regret)}.",
        ]
    )
