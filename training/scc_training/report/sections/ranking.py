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
    ranked,
    unit,
    without_empty_columns,
)


def placing(report: Report, links: Mapping[str, str] | None = None) -> Grid:
    """The policies, every bot between them, the nearest two, the best, bar and the optimum."""
    entries = ranked(report.policies)
    placed = list(zip(entries, places([e.value or 0 for e in entries]).tolist(), strict=True))
    bots = {entry.name: place for entry, place in placed if entry.kind == "bot"}
    ours = [place for entry, place in placed if entry.kind in ("policy", "sampled")]
    first, last = min(ours, default=len(entries)), max(ours, default=len(entries))
    above = max((n for n in bots if bots[n] < first), key=bots.__getitem__, default="bar")
    below = min((n for n in bots if bots[n] > last), key=bots.__getitem__, default="bar")
    shown = {"bar", above, below, min(bots, key=bots.__getitem__, default="bar")}
    shown |= {name for name in bots if first < bots[name] < last}
    return _grid([e for e in entries if e.kind != "bot" or e.name in shown], report, links or {})


def leaderboard(report: Report) -> Iterator[Block]:
    """Every bot, and the policies too unless they have pages of their own."""
    yield Heading("Leaderboard", anchor="leaderboard")
    entries = [entry for entry in ranked(report.policies) if not entry.page]
    yield _grid([e for e in entries if e.kind != "sampled" or not report.is_index], report, {})


def _grid(entries: list[Entry], report: Report, links: Mapping[str, str]) -> Grid:
    header, rows = _figures(entries, report)
    stressed = [i for i, entry in enumerate(entries) if entry.kind == "policy"]
    leads = {i: links[entry.name] for i, entry in enumerate(entries) if entry.name in links}
    return Grid(header, rows, stressed, links=leads)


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
        value = entry.value or 0
        if entry.regret is None:
            estimate = cell(Figure(value, entry.interval), units.scale) + units.of_value
            rows.append([entry.name, estimate, "estimated", NO_FIGURE])
        else:
            share = NO_FIGURE if entry.gap_closed is None else closed(entry.gap_closed)
            rows.append([entry.name, units.value(value), units.gap(entry.regret), share])
    return without_empty_columns(["Policy", "Value", "Regret", "Gap closed"], rows)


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

    Beside exact values an estimate has no rank, since its interval spans many.
    """
    if not (entries := exact_first(report.graded)):
        return
    shown = entries[:most]
    header, rows = _figures(shown, report)
    values = [e.value or 0 for e in entries if e.regret is not None or report.no_model]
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
    broken = [Remark(e.name, e.page, e.error) for e in report.graded if e.error]
    noted = [Remark(e.name, e.page, e.message) for e in ranked(report.graded) if e.message]
    for title, found in (("Broken", broken), ("With notes", noted)):
        if shown := found[:most]:
            yield Heading(title)
            yield Remarks(shown)
        if len(found) > len(shown):
            yield Paragraph(f"The report lists {len(found) - len(shown):,} more.", "note")
