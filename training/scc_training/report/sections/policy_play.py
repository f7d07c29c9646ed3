"""One policy's play: its mistakes, its strategy charts and how it fares in each seat."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from scc_agents import Seat
from scc_env.variants import VARIANTS
from scc_training.report.blocks import Block, Bullets, Grid, Heading, Paragraph, Strategies
from scc_training.report.data import Entry, Report, SimulatedSeat, Slip, Strategy
from scc_training.report.mistakes import SMALLEST_SHOWN
from scc_training.report.sections.cells import NO_FIGURE, cell, unit, without_empty_columns

IN_A_SUMMARY = 3  # mistakes
REPLY_SHOWN = 800  # characters. report.json has the whole reply.


def mistake_lines(entry: Entry, report: Report) -> list[str]:
    """Word each mistake whose cost is large enough to print."""
    units = VARIANTS[report.game].units
    shown = (slip for slip in entry.mistakes if units.scale * slip.cost >= SMALLEST_SHOWN)
    return [f"{slip.text}: costs {units.gap(slip.cost)}" for slip in shown]


def worst_mistakes(entry: Entry, report: Report) -> Iterator[Block]:
    """Yield the first few mistakes, for a summary."""
    if lines := mistake_lines(entry, report):
        yield Paragraph("Its costliest mistakes:")
        yield Bullets(lines[:IN_A_SUMMARY])


def mistakes(entry: Entry, report: Report, level: int) -> Iterator[Block]:
    if entry.regret is None:
        return
    yield Heading("Costliest mistakes", level)
    if not (lines := mistake_lines(entry, report)):
        yield Paragraph(f"It makes no mistake{' large enough to print' if entry.mistakes else ''}.")
        return
    note = "A mistake costs its loss times how often it is met. The costs add up to the regret."
    if any(slip.observation and slip.count > 1 for slip in entry.mistakes):
        note += " States that differ only in a counter are listed as one."
    yield Paragraph(note, "note")
    quotes = {n: _exchange(slip) for n, slip in enumerate(entry.mistakes) if slip.prompt}
    yield Bullets(lines, quotes)
    if entry.system_prompt:
        yield Bullets(["Every prompt follows this system prompt:"], {0: [entry.system_prompt]})


def _exchange(slip: Slip) -> list[str]:
    """Return a language model's prompt and the end of its reply, each under a label."""
    cut = "... " * (len(slip.reply) > REPLY_SHOWN)
    return [f"Prompt: {slip.prompt}", f"Reply: {cut}{slip.reply[-REPLY_SHOWN:] or '(empty)'}"]


def strategy(entry: Entry, level: int) -> Iterator[Block]:
    if not (charts := list(map(_without_repeats, entry.strategy))):
        return
    yield Heading("Strategy", level)
    has_point = any(chart.axes[0] == "point" and chart.points != [0] for chart in charts)
    note = "What it does with each cargo"
    note += ", by the point: the score to beat, held by one player." if has_point else "."
    if charts[0].optimal:
        note += " Where two moves are worth the same, neither is a mistake."
    else:
        note += " This table has no exact model, so mistakes are unknown and none is marked."
    yield Paragraph(f"{note} {entry.charted}".rstrip(), "note")
    yield Strategies(charts)


def _without_repeats(chart: Strategy) -> Strategy:
    """Reduce a chart whose rows are all alike to one row."""
    grids: list[Any] = [chart.keep, chart.optimal, chart.marks, *chart.other_moves.values()]
    if len(chart.points) == 1 or any(row != grid[0] for grid in grids for row in grid or ()):
        return chart
    keep, optimal, marks, *others = (grid and grid[:1] for grid in grids)
    title = f"{chart.title}, whatever the {chart.axes[0]}"
    moves = dict(zip(chart.other_moves, others, strict=True))
    return replace(
        chart, title=title, points=[0], keep=keep, optimal=optimal, marks=marks, other_moves=moves
    )


def seats(entry: Entry, report: Report, level: int) -> Iterator[Block]:
    found: list[Seat | SimulatedSeat] = [*entry.seats, *entry.simulated_seats]
    if not found:
        return
    variant = VARIANTS[report.game]
    units, players = variant.units, report.table.get("players", 1)
    yield Heading("By seat" if players > 1 else "In all", level)
    simulated = " Simulated, with 95% intervals." if entry.simulated_seats else ""
    yield Paragraph(f"{variant.seat_note} {variant.value_note}".strip() + simulated, "note")
    header = ["Seat", f"Value, {unit(units)}", f"Regret, {units.of_gap}"]
    header += ["Win, %", "Tie, %", "Bust, %", "Chips"]
    rows = [
        [
            f"{seat.seat} ({players - 1 - seat.seat} to come)" if players > 1 else "alone",
            cell(seat.value, units.scale),
            f"{units.scale * seat.regret:.3f}" if isinstance(seat, Seat) else NO_FIGURE,
            *map(cell, (seat.win, seat.tie, seat.bust)),
            cell(seat.chips, 1, "+"),
        ]
        for seat in found
    ]
    yield Grid(*without_empty_columns(header, rows))
