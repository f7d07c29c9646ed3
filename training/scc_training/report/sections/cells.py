"""Figures as the cells of a table."""

from collections.abc import Iterable
from math import ceil, floor

from scc_agents.solving.ordering import sorted_best_first
from scc_env.words import Units
from scc_training.report.data import Entry, Figure, Report

NO_FIGURE = "-"


def cell(figure: Figure | float | None, scale: float = 100, sign: str = "", digits: int = 0) -> str:
    """To a hundredth of a per cent or a thousandth of a unit, with an interval's wider side."""
    digits = digits or (2 if scale > 1 else 3)
    if figure is None:
        return NO_FIGURE
    if not isinstance(figure, Figure):
        figure = Figure(figure)
    reach = max((abs(end - figure.value) for end in figure.interval or ()), default=0)
    margin = f" ± {max(scale * reach, 10**-digits):.{digits}f}" if reach else ""
    return f"{scale * figure.value:{sign}z.{digits}f}{margin}"


def gap_cell(gap: float, units: Units) -> str:
    """Show a regret without its unit, which stands at the head of the column."""
    return units.gap(gap).removesuffix(f" {units.of_gap}")


def unit(units: Units) -> str:
    """Of values, for the head of a column."""
    return units.of_value.strip() or units.of_gap


def span(low: float, high: float) -> str:
    """Rounded outwards, so that a narrow interval is not shown as none."""
    return f"{floor(round(100 * low, 6)) / 100:z.2f} to {ceil(round(100 * high, 6)) / 100:z.2f}"


def closed(share: float) -> str:
    """Format the share of the gap that is closed. Only optimal play is shown to close it all."""
    return f"{share if share > 1 - 1e-9 else min(share, 0.999):z.1%}"


def without_empty_columns(
    header: list[str], rows: list[list[str]]
) -> tuple[list[str], list[list[str]]]:
    used = [i for i in range(len(header)) if not i or any(row[i] != NO_FIGURE for row in rows)]
    return [header[i] for i in used], [[row[i] for i in used] for row in rows]


def ranked(entries: Iterable[Entry]) -> list[Entry]:
    """Return the entries that work, best first. The optimal policy leads any that tie with it."""
    working = (entry for entry in entries if not entry.error)
    preferred = sorted(working, key=lambda entry: entry.kind != "optimal")
    return sorted_best_first(preferred, lambda entry: entry.value or 0)


def exact_first(entries: Iterable[Entry]) -> list[Entry]:
    """Ranked, with the estimates last."""
    return sorted(ranked(entries), key=lambda entry: entry.regret is None)


def shown_bots(report: Report) -> list[Entry]:
    """Return the bots that a page shows, best first: the named ones, and any that beats them all.

    That leaves most threshold bots to report.json, and `picky` too where it plays as `sharp` does.
    """
    hidden = ("threshold",) if report.table.get("reroll") == "either" else ("threshold", "picky")
    found = (e for e in report.policies if e.description and e.name != "optimal")
    best, *others = ranked(sorted(found, key=lambda bot: bot.name.startswith(hidden)))
    return [best, *(bot for bot in others if not bot.name.startswith(hidden))]
