"""A rule card as plain text, at most 80 columns wide."""

from collections.abc import Iterator, Sequence
from itertools import groupby, product
from textwrap import wrap

from scc_agents.solving.card import LEAD_BANDS, Card, Cell, make_card
from scc_agents.text.words import describe_table
from scc_env.game.rules import CARGOES, FACES
from scc_env.table import Table
from scc_env.words import count

WIDTH = 80


def card_text(table: Table) -> str:
    """Raises `NoExactModel` for a table that cannot be solved."""
    card, variant = make_card(table), table.variant
    rolls = range(table.house.throws - 1, 0, -1)
    grade, units = card.grade, variant.units
    parts = [
        [
            "SHIP, CAPTAIN, AND CREW: RULE CARD",
            *wrap(describe_table(variant, table.settings()), WIDTH),
        ],
        *(_by_lead(card, rolls) if card.adds_up else _by_point(card, rolls, table.players)),
        *_holding(card, rolls),
        *_staying(card),
        [
            f"This card {variant.achievement.format(units.value(grade.value))}, "
            f"and perfect play {units.value(grade.optimal)}.",
            f"Its exact regret is {units.gap(grade.regret)}.",
        ],
    ]
    return "\n\n".join("\n".join(lines) for lines in parts)


def _by_point(card: Card, rolls: range, players: int) -> Iterator[list[str]]:
    afters = sorted({cell.after for cell in card.keep}, reverse=True)
    if players == 1:
        yield ["Keep a cargo of at least:"]
        least = [_cargo(card, Cell("", 0, 0, False, left)) for left in rolls]
        yield _grid(("", ""), [""], rolls, [["", *least]])
        return
    yield ["Below the point, roll. Otherwise keep a cargo of at least:"]
    columns = list(product((False, True), rolls))
    rows = [[a, *(_cargo(card, Cell("", 0, a, *column)) for column in columns)] for a in afters]
    yield _grid(("players", "to come"), ["above the point", "level with it"], rolls, rows)


def _by_lead(card: Card, rolls: range) -> Iterator[list[str]]:
    yield [
        "Keep a cargo that is sure to win the game in this round, and roll one that is",
        "sure to lose it. Otherwise go by your lead as your turn began.",
    ]
    afters = sorted({cell.after for cell in card.keep}, reverse=True)
    titles = ["throwing first" if after else "throwing last" for after in afters]
    for phase in dict.fromkeys(cell.phase for cell in card.keep):
        bands = sorted({cell.band for cell in card.keep if cell.phase == phase}, reverse=True)
        columns = list(product(afters, rolls))
        rows = [
            [_band(band), *(_cargo(card, Cell(phase, band, a, False, r)) for a, r in columns)]
            for band in bands
        ]
        yield [f"{phase}, keep a cargo of at least:".removeprefix(", ").capitalize()]
        yield _grid(("", "lead"), titles, rolls, rows)


def _holding(card: Card, rolls: range) -> Iterator[list[str]]:
    if not card.hold:
        return
    yield ["When you roll, throw only the lower die if the higher is at least:"]

    def cells(point: int) -> list[str]:
        return [_least(card.hold.get((point, left)), FACES) for left in rolls]

    points = sorted({point for point, _ in card.hold})
    runs = [(list(run), alike) for alike, run in groupby(points, cells)]
    rows = [[_span(run[0], run[-1]) * (len(points) > 1), *alike] for run, alike in runs]
    yield _grid(("", "point" * (len(points) > 1)), [""], rolls, rows)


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


def _cargo(card: Card, cell: Cell) -> str:
    return _least(card.keep.get(cell), CARGOES)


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


def _grid(
    corner: tuple[str, str], titles: Sequence[str], rolls: range, rows: Sequence[Sequence[object]]
) -> list[str]:
    """Under each title, a column for each number of rolls left."""
    first = max(len(str(cell)) for cell in (*corner, *(row[0] for row in rows)))
    heads = [f"{count(left, 'roll')} left" if len(rolls) < 3 else f"{left} left" for left in rolls]
    each = max(len(heads[0]) + 2, -(-(max(map(len, titles)) + 2) // len(rolls)))

    def line(cells: Sequence[object], width: int = each) -> str:
        return (f"{cells[0]!s:>{first}}" + "".join(f"{c!s:>{width}}" for c in cells[1:])).rstrip()

    top = [line([corner[0], *titles], each * len(rolls)), line([corner[1], *heads * len(titles)])]
    return [*filter(None, top), *map(line, rows)]
