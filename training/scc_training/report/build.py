"""Gathering the figures of a report."""

from collections.abc import Sequence
from dataclasses import replace

from scc_agents import solve
from scc_agents.io.progress import progress
from scc_env import bots
from scc_env.table import Table
from scc_training.report.blocks import MOST_SERIES
from scc_training.report.data import Entry, HeadToHead, Report
from scc_training.report.entrants import Entrant
from scc_training.report.error_text import caught_warnings
from scc_training.report.evaluating import evaluate_and_tabulate
from scc_training.report.head_to_head import Competitor, head_to_head
from scc_training.report.reference import Reference
from scc_training.report.roster import page_links
from scc_training.report.sections.cells import exact_first
from scc_training.report.training_history import learning_curves, run_warnings

MOST_ON_A_PAGE = MOST_SERIES  # with more policies, each gets a page of its own
FEW_BOTS, MANY_STATES = 3, 500_000  # past both, fixes for the bots would double a report's time


def build_report(
    entrants: Sequence[Entrant], table: Table, command: str, seed: int, episodes: int | None = None
) -> Report:
    """Evaluate policies among the bots, and against each other."""
    reference = Reference(table, command, seed, episodes)
    named_bots = sum(bots.is_built_in(entrant.policy) for entrant in entrants if not entrant.error)
    brief = named_bots > FEW_BOTS and table.is_exact and len(table.exact_model.states) > MANY_STATES
    with progress("Evaluating", len(entrants) + len(reference.reference_names)) as advance:
        entries: list[Entry] = []
        best: list[Competitor] = []
        for entrant in entrants:
            fixes = not (brief and bots.is_built_in(entrant.policy))
            entry, ready = evaluate_and_tabulate(entrant, reference, fixes)
            if entry.regret is not None:  # An exact value is cross-checked by Monte Carlo.
                reference.play(entry, ready)
            entries.append(entry)
            best = _best([*best, Competitor(entry, entrant.policy, ready)])
            advance()
        for name in reference.reference_names:
            reference.reference(name)
            advance()
    if table.is_exact:
        reference.play(reference.reference("bar"), bots.bar)
        reference.play(reference.reference("optimal"), solve(table).policy)
    if len(entries) > MOST_ON_A_PAGE:
        links = page_links(entry.name for entry in entries)
        for entry in entries:
            entry.page = links[entry.name]
    working = [each for each, entry in zip(entrants, entries, strict=True) if not entry.error]
    report = reference.report([*entries, *_sampled(working, reference)])
    return replace(
        report,
        policies=_without_twins(report.policies, entrants),
        head_to_head=_head_to_head(best, entries, reference) if table.opponents else None,
        curves=learning_curves(working),
        warnings=run_warnings(working, table),
    )


def _best(competitors: list[Competitor]) -> list[Competitor]:
    """Keep the few leaders who meet head to head, since that costs the square of their number."""
    leaders = exact_first(competitor.entry for competitor in competitors)[:MOST_ON_A_PAGE]
    names = {entry.name for entry in leaders}
    return [competitor for competitor in competitors if competitor.entry.name in names]


def _head_to_head(best: list[Competitor], entries: list[Entry], reference: Reference) -> HeadToHead:
    """The named bots join in, unless there are many policies."""
    table, named = reference.table, {entry.name: entry for entry in entries}
    competitors = {competitor.entry.name: competitor for competitor in best}
    joining = (*bots.CHARACTERS, bots.picky) if table.layout.has_high else bots.CHARACTERS
    for bot in () if len(entries) > MOST_ON_A_PAGE else joining:
        entry = named.get(bot.name) or reference.reference(bot.name)
        competitors.setdefault(bot.name, Competitor(entry, bot, bot))
    games = max(reference.games // 5, 20)
    # A policy's warnings are in its entry already.
    with progress("Head to head", len(competitors)) as advance, caught_warnings():
        return head_to_head(list(competitors.values()), table, games, reference.seed, advance)


def _sampled(entrants: Sequence[Entrant], reference: Reference) -> list[Entry]:
    """A network that draws its moves, beside the greedy one that is evaluated."""
    entries = []
    for entrant in entrants:
        if policy := getattr(entrant.policy, "sampled", None):
            entries.append(Entry(f"{entrant.name} (sampled)", "sampled"))
            reference.measure(entries[-1], policy)
    return entries


def _without_twins(entries: list[Entry], entrants: Sequence[Entrant]) -> list[Entry]:
    """A bot or the optimum that was asked about is listed once, as a policy."""
    names = {entrant.name for entrant in entrants}
    twins = {e.name: e for e in entries if e.kind in ("bot", "optimal") and e.name in names}
    for entry in entries:
        if entry.name in twins:
            entry.description = twins[entry.name].description
    return [entry for entry in entries if twins.get(entry.name) is not entry]
