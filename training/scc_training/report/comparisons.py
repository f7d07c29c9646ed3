"""The same policies at other tables: against each other, and among more or fewer players."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import cycle, islice
from typing import NamedTuple

from scc_agents import PolicyError, evaluate
from scc_agents.evaluation.monte_carlo import estimate, play_common_dice
from scc_agents.solving.nash import best_response_gain
from scc_env import bots
from scc_env.arrays import Floats
from scc_env.engine.seating import full_of, prepare, table_like
from scc_env.policies.protocol import ImpurePolicy, Policy
from scc_env.policies.tabulated import same_table
from scc_env.settings import TIES
from scc_env.table import Table
from scc_training.report.data import Entry, Figure, HeadToHead, Size
from scc_training.report.faults import missing

SIZES = (2, 3, 4, 6, 8, 10, 15, 20)
LARGEST_PLAYOFF_SIZE = 10  # beyond it a playoff model takes longer than the rest of the report


def figure(samples: Floats) -> Figure:
    value, low, high = estimate(samples)
    return Figure(value, (low, high))


class Rival(NamedTuple):
    entry: Entry
    policy: Policy
    ready: Policy  # the same, or its answers at the report's table if they are written out


def head_to_head(
    rivals: Sequence[Rival], table: Table, episodes: int, seed: int, advance: Callable[[], None]
) -> HeadToHead:
    """Each policy against a table of each, with fair dice and drawn seats.

    Each entry gets its exploitability, or a note on why it could not take part.
    """
    playing = []
    for rival in rivals:
        try:
            if table.seat is not None and not rival.entry.reason:
                rival = rival._replace(ready=prepare(full_of(table, bots.bar), rival.policy))
            playing.append(rival)
        except PolicyError as error:
            rival.entry.notes.append(missing("grade head to head, where seats are drawn", error))
            advance()
    columns: list[list[Figure | None]] = []
    for entry, policy, ready in playing:
        try:
            # After the agent sits out, the others throw at a table that it never sees.
            theirs = full_of(table, ready if table.variant.symmetric else policy)
        except PolicyError as error:
            entry.notes.append(missing("table of its like, head to head", error))
            columns.append([None] * len(playing))
        else:
            theirs = table if same_table(theirs, table) else theirs  # that one is solved already
            known = _mirrored(columns, theirs)
            rest = [_value(rival, theirs, episodes, seed) for rival in playing[len(known) :]]
            columns.append([*known, *rest])
            entry.exploitability = best_response_gain(theirs) if theirs.is_exact else None
        advance()
    rows = [list(row) for row in zip(*columns, strict=True)]
    return HeadToHead([rival.entry.name for rival in playing], rows)


def _mirrored(columns: list[list[Figure | None]], table: Table) -> list[Figure | None]:
    """The head of the next column, down to the diagonal, if it can be had for nothing.

    Between two players one gains what the other loses, unless only the agent may sit out.
    """
    if table.players > 2 or not table.variant.symmetric or not table.is_exact:
        return []
    fair = table.variant.fair_value(table)
    row = [*(column[len(columns)] for column in columns), Figure(fair)]
    exact = [each.value for each in row if each and not each.interval]
    return [Figure(2 * fair - value) for value in exact] if len(exact) == len(row) else []


def _value(rival: Rival, table: Table, episodes: int, seed: int) -> Figure | None:
    try:
        with suppress(ImpurePolicy):
            if table.is_exact and not rival.entry.reason:
                return Figure(evaluate(rival.ready, table).value)
        return figure(play_common_dice([rival.ready], table, episodes, seed)[0].rewards)
    except PolicyError as error:
        where = "grade against some opponents, head to head"
        if not any(where in note for note in rival.entry.notes):
            rival.entry.notes.append(missing(where, error))
        return None


def across_sizes(policy: Policy, tables: list[Table]) -> tuple[list[Size], list[str]]:
    """The policy's grade at each size that it can play, and a note on the others."""
    sizes, failures = [], {}
    for table in tables:
        try:
            result = evaluate(policy, table)
            sizes.append(Size(table.players, result.value, result.regret))
        except PolicyError as error:
            failures[table.players] = error
    if not failures:
        return sizes, []
    *others, last = map(str, failures)
    which = f"{', '.join(others)} or {last}" if others else last
    return sizes, [missing(f"grade at a table of {which} players", failures[min(failures)])]


def resized(table: Table) -> list[Table]:
    """The table at each size that has a model: seats drawn, and opponents repeated to fill them."""
    if not table.variant.shared_sizes:
        return []
    usual = (n for n in SIZES if table[TIES] != "playoff" or n <= LARGEST_PLAYOFF_SIZE)
    tables = []
    for players in sorted({*usual, table.players}):
        opponents = list(islice(cycle(table.given_opponents), players - 1))
        lucks = list(islice(cycle(table.opponent_luck), players - 1))
        with suppress(PolicyError):  # an opponent that was solved for one size
            tables.append(
                table_like(
                    table, players=players, seat=None, opponents=opponents, opponent_luck=lucks
                )
            )
    return [each for each in tables if each.is_exact]
