"""Policies in order of value: among the bots, or among each other."""

from collections import Counter
from collections.abc import Iterator, Mapping

from scc_agents.solving.ordering import places
from scc_env.variants import VARIANTS
from scc_training.report.blocks import Block, Grid, Heading, Paragraph, Remark, Remarks
from scc_training.report.data import Entry, Figure, Report
from scc_training.report.sections.cells import (
    NO_FIGURE,
    cell,
    closed,
    exact_first,
    gap_cell,
    ranked,
    shown_bots,
    unit,
    without_empty_columns,
)


def leaderboard(report: Report, links: Mapping[str, str] | None = None) -> Grid:
    """Rank the policies among the bots and the optimum. An index ranks its policies apart."""
    bots = {bot.name for bot in shown_bots(report)}
    entries = [e for e in ranked(report.policies) if e.kind != "bot" or e.name in bots]
    if report.is_index:
        entries = [entry for entry in entries if entry.kind in ("bot", "optimal")]
    stressed = [i for i, entry in enumerate(entries) if entry.kind == "policy"]
    leads = {i: links[e.name] for i, e in enumerate(entries) if links and e.name in links}
    return Grid(*_figures(entries, report), stressed, links=leads)


def _figures(entries: list[Entry], report: Report) -> tuple[list[str], list[list[str]]]:
    units = VARIANTS[report.game].units
    if report.optimal is None:
        header = [f"Value, {unit(units)} (95%)", f"Over bar, {units.of_gap} (95%)"]
        rows = [
            [e.name, cell(e.simulated, units.scale), cell(e.over_bar, units.scale, "+")]
            for e in entries
        ]
        return ["Policy", *header], rows
    rows = []
    for entry in entries:
        value = None if entry.value is None else Figure(entry.value, entry.interval)
        regret = entry.status if entry.regret is None else gap_cell(entry.regret, units)
        share = NO_FIGURE if entry.gap_closed is None else closed(entry.gap_closed)
        score = cell(entry.score, 1, digits=2)
        rows.append([entry.name, cell(value, units.scale, digits=3), regret, share, score])
    header = ["Policy", f"Value, {unit(units)}", f"Regret, {units.of_gap}", "Gap closed", "Score"]
    return without_empty_columns(header, rows)


def tally(report: Report) -> Paragraph:
    counts = Counter(entry.status for entry in report.graded)
    words = {
        "exact": "evaluated exactly",
        "estimated": "estimated by Monte Carlo",
        "broken": "broken",
    }
    text = ", ".join(f"{counts[status]:,} {words[status]}" for status in words if counts[status])
    if report.optimal is not None:
        text += f". The optimum is {VARIANTS[report.game].units.value(report.optimal)}"
    return Paragraph(f"{text}.", "verdict")


def ranks(report: Report, most: int | None = None) -> Iterator[Block]:
    """The policies alone. Equal values share a rank.

    Beside exact values an estimate has no rank, since its interval spans many. A broken entry
    is listed last if it has a score.
    """
    working = exact_first(report.graded)
    entries = [*working, *(e for e in report.graded if e.error and e.score is not None)]
    if not (shown := entries[:most]):
        return
    header, rows = _figures(shown, report)
    values = [e.value or 0 for e in working if e.regret is not None or report.no_model]
    numbers = (str(place + 1) for place in places(values))
    rows = [[next(numbers, NO_FIGURE), *row] for row in rows]
    links = {index: entry.page for index, entry in enumerate(shown) if entry.page}
    yield Grid(["Rank", *header], rows, text_columns=2, links=links, name_column=1)
    if report.no_model:
        yield Paragraph("Where intervals overlap, other dice could change the order.", "note")
    if len(entries) > len(shown):
        yield Paragraph(f"The report ranks {len(entries) - len(shown):,} more.", "note")


def troubles(report: Report, most: int | None = None) -> Iterator[Block]:
    """The entries that are broken, and those whose values come with a note."""
    broken = [Remark(e.name, e.page, e.error, e.printed) for e in report.graded if e.error]
    noted = [
        Remark(e.name, e.page, e.message, e.printed) for e in ranked(report.graded) if e.message
    ]
    for title, found in (("Broken", broken), ("With notes", noted)):
        if shown := found[:most]:
            yield Heading(title)
            yield Remarks(shown)
        if len(found) > len(shown):
            yield Paragraph(f"The report lists {len(found) - len(shown):,} more.", "note")
