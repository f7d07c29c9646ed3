"""The policies of a report against each other."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from scc_agents import PolicyError, evaluate
from scc_agents.evaluation.monte_carlo import estimate_value, play_common_dice
from scc_agents.solving.nash import best_response_gain
from scc_env import bots
from scc_env.checks import ImpurePolicy, WrongTable
from scc_env.engine.table_setup import full_of, prepare
from scc_env.policies.protocol import Policy
from scc_env.policies.tabulated import same_table
from scc_env.table import Table
from scc_training.report.data import Entry, Figure, HeadToHead
from scc_training.report.error_text import missing


class Competitor(NamedTuple):
    entry: Entry
    policy: Policy
    ready: Policy  # the same, or its answers at the report's table if they are written out


def head_to_head(
    competitors: Sequence[Competitor],
    table: Table,
    episodes: int,
    seed: int,
    advance: Callable[[], None],
) -> HeadToHead:
    """Each policy against a table of each, with fair dice and drawn seats.

    Each entry gets its exploitability, or a note on why it could not take part.
    """
    playing = []
    for competitor in competitors:
        try:
            if table.seat is not None and not competitor.entry.reason:
                ready = prepare(full_of(table, bots.bar), competitor.policy)
                competitor = competitor._replace(ready=ready)
            playing.append(competitor)
        except PolicyError as error:
            _note(competitor.entry, "value head to head, where seats are drawn", error)
            advance()
    columns: list[list[Figure | None]] = []
    for entry, policy, ready in playing:
        try:
            # After the agent sits out, the others throw at a table that it never sees.
            theirs = full_of(table, ready if table.variant.symmetric else policy)
        except PolicyError as error:
            _note(entry, "table of its like, head to head", error)
            columns.append([None] * len(playing))
        else:
            theirs = table if same_table(theirs, table) else theirs  # that one is solved already
            known = _mirrored(columns, theirs)
            rest = [_value(each, theirs, episodes, seed) for each in playing[len(known) :]]
            columns.append([*known, *rest])
            entry.exploitability = best_response_gain(theirs) if theirs.is_exact else None
        advance()
    rows = [list(row) for row in zip(*columns, strict=True)]
    return HeadToHead([competitor.entry.name for competitor in playing], rows)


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


def _value(competitor: Competitor, table: Table, episodes: int, seed: int) -> Figure | None:
    try:
        with suppress(ImpurePolicy):
            if table.is_exact and not competitor.entry.reason:
                return Figure(evaluate(competitor.ready, table).value)
        [record] = play_common_dice([competitor.ready], table, episodes, seed)
        return Figure.of(estimate_value(record.rewards, table))
    except PolicyError as error:
        _note(competitor.entry, "value against some opponents, head to head", error)
        return None


def _note(entry: Entry, what: str, error: PolicyError) -> None:
    if isinstance(error, WrongTable):
        entry.one_table = True
    elif not any(what in note for note in entry.notes):
        entry.notes.append(missing(what, error))
