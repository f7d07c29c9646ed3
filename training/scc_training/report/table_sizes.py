"""A policy among more or fewer players."""

from contextlib import suppress
from itertools import cycle, islice

from scc_agents import PolicyError, evaluate
from scc_env.checks import WrongTable
from scc_env.engine.table_setup import table_like
from scc_env.policies.protocol import Policy
from scc_env.settings import TIES
from scc_env.table import Table
from scc_env.words import listed
from scc_training.report.data import Entry, Size
from scc_training.report.error_text import caught_warnings, missing

SIZES = (2, 3, 4, 6, 8, 10, 15, 20)
LARGEST_PLAYOFF_SIZE = 10  # beyond it a playoff model takes longer than the rest of the report


def add_sizes(entry: Entry, policy: Policy, tables: list[Table]) -> None:
    """Fill in the policy's value at each size that it can play, and a note on any that it fails."""
    failures = {}
    for table in tables:
        try:
            with caught_warnings():
                result = evaluate(policy, table)
        except WrongTable:
            entry.one_table = True
        except PolicyError as error:
            failures[table.players] = error
        else:
            entry.sizes.append(Size(table.players, result.value, result.regret))
    if failures:
        which = listed(map(str, failures), "or")
        entry.notes.append(missing(f"value at a table of {which} players", failures[min(failures)]))


def resized(table: Table) -> list[Table]:
    """The table at each size that has a model: seats drawn, and opponents repeated to fill them."""
    if not table.variant.shared_sizes:
        return []
    usual = (n for n in SIZES if table[TIES] != "playoff" or n <= LARGEST_PLAYOFF_SIZE)
    tables = []
    for players in sorted({*usual, table.players}):
        opponents = list(islice(cycle(table.given_opponents), players - 1))
        lucks = list(islice(cycle(table.opponent_luck), players - 1))
        seating = {"seat": None, "opponents": opponents, "opponent_luck": lucks}
        with suppress(PolicyError):  # an opponent that was solved for one size
            tables.append(table_like(table, players=players, **seating))
    return [each for each in tables if each.is_exact]
