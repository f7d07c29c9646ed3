"""The policies at other tables: among more or fewer players, and against each other."""

from collections.abc import Callable, Iterator
from string import ascii_uppercase

from scc_env.variants import VARIANTS
from scc_training.report.blocks import Block, Chart, Charts, Grid, Heading, Paragraph, Series
from scc_training.report.data import Entry, Report, Size
from scc_training.report.sections.cells import NO_FIGURE, cell, gap_cell, unit

MOST_COLUMNS = 8  # of figures in one table, so that it fits on A4
LONGEST_TITLE = 12  # a longer name is given a letter, to stand for it above its column


def sizes(entries: list[Entry], report: Report) -> Iterator[Block]:
    units = VARIANTS[report.game].units
    drawn = [entry for entry in entries if len(entry.sizes) > 1]
    players = sorted({size.players for entry in drawn for size in entry.sizes})
    if not players:
        return
    yield Heading("Across table sizes")
    note = "Seats are drawn, and the opponents are repeated to fill the table."
    partial = [entry for entry in entries if len(entry.sizes) < len(players)]
    yield Paragraph(note + _why_missing(partial), "note")

    def lines(measure: Callable[[Size], float]) -> list[Series]:
        series = []
        for entry in drawn:
            figures = [units.scale * measure(size) for size in entry.sizes]
            series.append(Series(entry.name, [size.players for size in entry.sizes], figures))
        return series

    def grid(title: str, series: list[Series], digits: int) -> Grid:
        rows = []
        for line in series:
            cells = {x: f"{y:.{digits}f}" for x, y in zip(line.x, line.y, strict=True)}
            rows.append([line.label, *(cells.get(n, NO_FIGURE) for n in players)])
        return Grid([title, *(f"{n} players" for n in players)], rows)

    edges, regrets = lines(lambda s: s.value - 1 / s.players), lines(lambda s: s.regret)
    above, regret = f"value above a fair share, {units.of_gap}", f"regret, {units.of_gap}"
    by_value = Chart("Value by table size", "players", above, edges)
    by_regret = Chart("Regret by table size", "players", regret, regrets, log=True)
    yield Charts([by_value, by_regret])
    yield grid(f"Value, {unit(units)}", lines(lambda s: s.value), 2)
    yield grid(f"Regret, {units.of_gap}", regrets, 3)


def head_to_head(report: Report) -> Iterator[Block]:
    if not (matrix := report.head_to_head) or not matrix.names:
        return
    variant = VARIANTS[report.game]
    units, names = variant.units, matrix.names
    gains = {e.name: e.exploitability for e in report.policies if e.exploitability is not None}
    yield Heading("Head to head")
    yield Paragraph(_how_they_meet(report, bool(gains)), "note")
    long_names = (name for name in names if len(name) > LONGEST_TITLE)
    letters = dict(zip(long_names, ascii_uppercase, strict=False))
    labels = [f"{name} ({letters[name]})" if name in letters else name for name in names]
    titles = [f"vs {letters.get(name, name)}" for name in names]
    rows = [
        [label, *(cell(figure, units.scale) for figure in row)]
        for label, row in zip(labels, matrix.values, strict=True)
    ]
    if gains:
        titles.append(f"Exploitability, {units.of_gap}")
        for name, row in zip(names, rows, strict=True):
            row.append(gap_cell(gains[name], units) if name in gains else NO_FIGURE)
    graded = {entry.name for entry in report.graded}
    stressed = [i for i, name in enumerate(names) if name in graded and not graded >= {*names}]
    yield from Grid([f"Value, {unit(units)}", *titles], rows, stressed).parts(MOST_COLUMNS)


def _how_they_meet(report: Report, exploitability: bool) -> str:
    matrix, variant = report.head_to_head, VARIANTS[report.game]
    assert matrix
    text = "The row's value when every opponent plays as the column does, with fair dice and "
    text += f"drawn seats. An even game is worth {variant.units.value(report.fair_value or 0)}."
    text = f"{text} {variant.opponents_note}".rstrip()
    if exploitability:
        text += " Exploitability is what the best response to a table of the row's policy gains"
        text += " over that."
    if matrix.simulated:
        text += " Figures with ± are simulated, with 95% intervals."
    working = [entry for entry in report.graded if not entry.error]
    if report.is_index:
        absent = any(entry.name not in matrix.names for entry in working)
        return f"{text} Only the best few policies take part." if absent else text
    columns = zip(*matrix.values, strict=True)
    played = {name for name, column in zip(matrix.names, columns, strict=True) if any(column)}
    return text + _why_missing([entry for entry in working if entry.name not in played])


def _why_missing(entries: list[Entry]) -> str:
    text = ""
    if names := ", ".join(entry.name for entry in entries if entry.one_table):
        text += f" Made for the report's own table, so without figures at others: {names}."
    if names := ", ".join(entry.name for entry in entries if not entry.one_table):
        text += f" Figures are missing for {names}: the notes above say why."
    return text
