"""A rule card as grids of words, and as plain text that is at most 80 columns wide."""

from collections.abc import Iterator, Sequence
from itertools import groupby, product
from textwrap import wrap
from typing import NamedTuple

from scc_agents.io.descriptions import describe_table
from scc_env.game.rules import CARGOES, FACES
from scc_env.table import Table
from scc_env.words import count
from scc_play.advice.card import LEAD_BANDS, Card, KeepCase, make_card

WIDTH = 80
_SURE_ENDS = [
    "Keep a cargo that is sure to win the game in this round, and roll one that is",
    "sure to lose it. Otherwise go by your lead as your turn began.",
]


class CardGrid(NamedTuple):
    """Under each title is a column for each number of rolls left. A row starts with its label."""

    caption: str
    corner: tuple[str, str]  # two lines, over the labels
    titles: list[str]
    rolls: range
    rows: list[list[str]]


def card_text(table: Table) -> str:
    """Raises `NoExactModel` for a table that cannot be solved."""
    card, variant = make_card(table), table.variant
    result, units = card.evaluation, variant.units
    title = "SHIP, CAPTAIN, AND CREW: RULE CARD"
    parts = [[title, *wrap(describe_table(variant, table.settings()), WIDTH)]]
    if card.adds_up:
        parts.append(_SURE_ENDS)
    for grid in card_grids(card, table):
        parts += [[grid.caption], _lines(grid)]
    parts += _staying(card)
    parts.append(
        [
            f"This card {variant.achievement.format(units.value(result.value))}, "
            f"and perfect play {units.value(result.optimal)}.",
            f"Its exact regret is {units.gap(result.regret)}.",
        ]
    )
    return "\n\n".join("\n".join(lines) for lines in parts)


def card_grids(card: Card, table: Table) -> list[CardGrid]:
    """What to keep, and then which die to hold if one may be."""
    rolls = range(table.house.throws - 1, 0, -1)
    grids = list(_by_lead(card, rolls)) if card.adds_up else [_by_point(card, rolls, table.players)]
    return [*grids, _holding(card, rolls)] if card.hold else grids


def _by_point(card: Card, rolls: range, players: int) -> CardGrid:
    if players == 1:
        least = [_cargo(card, KeepCase("", 0, 0, False, left)) for left in rolls]
        return CardGrid("Keep a cargo of at least:", ("", ""), [""], rolls, [["", *least]])
    columns = list(product((False, True), rolls))
    rows = [
        [str(after), *(_cargo(card, KeepCase("", 0, after, *column)) for column in columns)]
        for after in sorted({case.after for case in card.keep}, reverse=True)
    ]
    caption = "Below the point, roll. Otherwise keep a cargo of at least:"
    titles = ["above the point", "level with it"]
    return CardGrid(caption, ("players", "to come"), titles, rolls, rows)


def _by_lead(card: Card, rolls: range) -> Iterator[CardGrid]:
    afters = sorted({case.after for case in card.keep}, reverse=True)
    titles = ["throwing first" if after else "throwing last" for after in afters]
    for phase in dict.fromkeys(case.phase for case in card.keep):
        bands = sorted({case.band for case in card.keep if case.phase == phase}, reverse=True)
        columns = list(product(afters, rolls))
        rows = [
            [_band(band), *(_cargo(card, KeepCase(phase, band, a, False, r)) for a, r in columns)]
            for band in bands
        ]
        caption = f"{phase}, keep a cargo of at least:".removeprefix(", ").capitalize()
        yield CardGrid(caption, ("", "lead"), titles, rolls, rows)


def _holding(card: Card, rolls: range) -> CardGrid:
    def cells(point: int) -> list[str]:
        return [_least(card.hold.get((point, left)), FACES) for left in rolls]

    points = sorted({point for point, _ in card.hold})
    by_point = len(points) > 1
    runs = [(list(run), alike) for alike, run in groupby(points, cells)]
    rows = [[_span(run[0], run[-1]) if by_point else "", *alike] for run, alike in runs]
    caption = "When you roll, throw only the lower die if the higher is at least:"
    return CardGrid(caption, ("", "point" if by_point else ""), [""], rolls, rows)


def _staying(card: Card) -> Iterator[list[str]]:
    if set(card.stay.values()) == {1}:
        yield ["When a pot rides, always stay in."]
    elif card.stay:
        yield ["When a pot rides, stay in only if it has been tied at least so many times:"]
        afters = sorted(card.stay, reverse=True)
        ties = [card.stay[after] or "never" for after in afters]
        yield [
            "players to come" + "".join(f"{after:>7}" for after in afters),
            "           ties" + "".join(f"{least:>7}" for least in ties),
        ]


def _cargo(card: Card, case: KeepCase) -> str:
    return _least(card.keep.get(case), CARGOES)


def _least(least: int | None, among: Sequence[int]) -> str:
    """None where the rule never comes up."""
    if least is None:
        return "-"
    return "any" if least <= min(among) else "never" if least > max(among) else str(least)


def _span(low: int, high: int) -> str:
    return f"{low} to {high}" if high > low else str(low)


def _band(band: int) -> str:
    if band == 0:
        return f"under {LEAD_BANDS[0]}"
    if band == len(LEAD_BANDS):
        return f"{LEAD_BANDS[-1]} or more"
    return _span(LEAD_BANDS[band - 1], LEAD_BANDS[band] - 1)


def _lines(grid: CardGrid) -> list[str]:
    _, corner, titles, rolls, rows = grid
    first = max(map(len, (*corner, *(row[0] for row in rows))))
    heads = [f"{count(left, 'roll')} left" if len(rolls) < 3 else f"{left} left" for left in rolls]
    each = max(len(heads[0]) + 2, -(-(max(map(len, titles)) + 2) // len(rolls)))

    def line(cells: Sequence[str], width: int = each) -> str:
        return (cells[0].rjust(first) + "".join(cell.rjust(width) for cell in cells[1:])).rstrip()

    top = [line([corner[0], *titles], each * len(rolls)), line([corner[1], *heads * len(titles)])]
    return [*filter(None, top), *map(line, rows)]
