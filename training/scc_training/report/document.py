"""A report in words and tables, the same for HTML, Markdown and the terminal."""

from collections.abc import Callable, Iterator

from scc_agents import Seat
from scc_env.variants import VARIANTS
from scc_env.words import SHARES, Units
from scc_training.report.blocks import (
    Block,
    Bullets,
    Chart,
    Charts,
    Grid,
    Heading,
    Paragraph,
    Series,
    Strategies,
)
from scc_training.report.data import Curve, Entry, Figure, Report, SimulatedSeat, Size

NO_FIGURE = "-"
UNFOLDED_POLICIES = 2


def full(report: Report) -> list[Block]:
    units = VARIANTS[report.game].units
    working = [entry for entry in _ranked(report.graded) if not entry.error]
    return [
        Heading("Ship, Captain, and Crew: evaluation", 1),
        *_opening(report, units),
        Heading("Leaderboard"),
        _leaderboard(report, units),
        *_learning(report),
        *_mistakes(report, working, units),
        *_strategy(report, working),
        *_seats(report, working, units),
        *_sizes(working),
        *_head_to_head(report),
        *_cross_check(report, units),
        *_provenance(report),
    ]


def summary(report: Report) -> list[Block]:
    units = VARIANTS[report.game].units
    blocks = [_leaderboard(report, units), *_opening(report, units)]
    if len(report.graded) == 1 and report.graded[0].mistakes:
        blocks.append(Paragraph("Its costliest mistakes:"))
        blocks.append(Bullets(_mistake_lines(report.graded[0], units)[:3]))
    return blocks


def verdict(entry: Entry, report: Report, units: Units) -> str:
    if entry.error or entry.value is None:
        return f"{entry.name} is broken: {entry.error}"
    does = f"{entry.name} {VARIANTS[report.game].achievement.format(units.value(entry.value))}"
    if entry.regret is None or report.optimal is None:
        assert entry.simulated and entry.over_bar
        return (
            f"{does} in {report.episodes:,} simulated games (95% interval "
            f"{_interval(entry.simulated, units)}); this table has no exact model, so no regret."
        )
    text = f"{does} against an optimum of {units.value(report.optimal)}: "
    text += f"a regret of {units.gap(entry.regret)}"
    if entry.gap_closed is None:
        return f"{text}."
    if entry.gap_closed < -1e-9:
        return f"{text}, which widens the gap from bar to optimal by {-entry.gap_closed:.1%}."
    return f"{text}, which closes {_closed(entry.gap_closed)} of the gap from bar to optimal."


def _closed(share: float) -> str:
    """Only optimal play is shown to close all of the gap."""
    return f"{share if share > 1 - 1e-9 else min(share, 0.999):z.1%}"


def _opening(report: Report, units: Units) -> Iterator[Block]:
    yield Paragraph(f"{report.env}: {report.rules}.", "note")
    for entry in _ranked(report.graded):
        yield Paragraph(verdict(entry, report, units), "warning" if entry.error else "verdict")
    for curve in report.curves:
        if len(curve.seeds) > 1 or curve.measure == "exploitability":
            show = _wording(curve)
            text = f"{curve.label}: final {curve.measure} in training {show(curve.median[-1])}"
            spread = f" (median), from {show(curve.low[-1])} to {show(curve.high[-1])}"
            yield Paragraph(f"{text}{spread if len(curve.seeds) > 1 else ''}.")
    for warning in report.warnings:
        yield Paragraph(f"Warning: {warning}", "warning")


def _wording(curve: Curve) -> Callable[[float], str]:
    units = VARIANTS[curve.game].units
    return units.value if curve.measure == "value" else units.gap


def _interval(figure: Figure, units: Units) -> str:
    low, high = figure.interval or (figure.value, figure.value)
    return f"{units.scale * low:.2f} to {units.scale * high:.2f}{units.of_value}"


def _cell(figure: Figure | float | None, scale: int = 100, sign: str = "") -> str:
    if figure is None:
        return NO_FIGURE
    if not isinstance(figure, Figure):
        figure = Figure(figure)
    margin = f" ± {scale * (figure.interval[1] - figure.value):.2f}" if figure.interval else ""
    return f"{scale * figure.value:{sign}z.2f}{margin}"


def _ranked(entries: list[Entry]) -> list[Entry]:
    def rank(entry: Entry) -> tuple[float, bool]:
        return 1 if entry.value is None else -round(entry.value, 12), entry.name != "optimal"

    return sorted(entries, key=rank)


def _leaderboard(report: Report, units: Units) -> Grid:
    exact = report.optimal is not None
    entries = _ranked(report.policies)
    rows = []
    for entry in entries:
        if entry.value is None:
            rows.append([entry.name, "broken", NO_FIGURE, NO_FIGURE])
        elif entry.regret is not None:
            closed = NO_FIGURE if entry.gap_closed is None else _closed(entry.gap_closed)
            rows.append([entry.name, units.value(entry.value), units.gap(entry.regret), closed])
        else:
            interval = _interval(Figure(entry.value, entry.interval), units)
            rows.append(
                [entry.name, units.value(entry.value), interval, _cell(entry.over_bar, sign="+")]
            )
    header = (
        ["Value", "Regret", "Gap closed"]
        if exact
        else ["Simulated", "95% interval", "Over bar, pp"]
    )
    stressed = [index for index, entry in enumerate(entries) if entry.kind == "policy"]
    return Grid(["Policy", *header], rows, stressed)


def learning_charts(report: Report) -> list[Chart]:
    charts = []
    for measure, game in dict.fromkeys((curve.measure, curve.game) for curve in report.curves):
        units = VARIANTS[game].units
        series = []
        for curve in report.curves:
            if (curve.measure, curve.game) == (measure, game):
                median, low, high = (
                    [units.scale * y for y in line]
                    for line in (curve.median, curve.low, curve.high)
                )
                band = (low, high) if low != high else None
                series.append(Series(curve.label, curve.steps, median, band))
        guides = {
            entry.name: units.scale * entry.regret
            for entry in report.policies
            if entry.name in ("bar", "steady", "sharp") and entry.regret
            if measure == "regret" and not report.warnings
        }
        if measure == "value":
            charts.append(Chart("Simulated value in training", "steps", "value, %", series))
        else:
            title, label = f"Exact {measure} in training", f"{measure}, {units.of_gap}"
            charts.append(Chart(title, "steps", label, series, log=True, guides=guides))
    return charts


def _learning(report: Report) -> Iterator[Block]:
    if not report.curves:
        return
    yield Heading("Learning")
    yield Paragraph(
        "Greedy play at the run's own tables. Over several seeds, the line is the median and the "
        "band runs from the best to the worst. For one simulated run, it is the 95% interval.",
        "note",
    )
    yield Charts(learning_charts(report))
    rows = []
    for curve in report.curves:
        show = _wording(curve)
        last = len(curve.steps) - 1
        for i in sorted({last * quarter // 4 for quarter in range(1, 5)}):
            rows.append([curve.label, curve.measure, f"{curve.steps[i]:,}", show(curve.median[i])])
    yield Grid(["Run", "Measure", "Steps", "Median"], rows, text_columns=2)


def _mistake_lines(entry: Entry, units: Units) -> list[str]:
    return [f"{slip.text}: costs {units.gap(slip.cost)}" for slip in entry.mistakes]


def _mistakes(report: Report, working: list[Entry], units: Units) -> Iterator[Block]:
    if report.optimal is None:
        return
    yield Heading("Costliest mistakes")
    yield Paragraph(
        "A mistake costs what it loses each time, multiplied by how often it is met. "
        "The costs add up to the regret.",
        "note",
    )
    for entry in working:
        yield Heading(f"{entry.name}: {units.gap(entry.regret or 0)} in all", 3)
        yield Bullets(_mistake_lines(entry, units) or ["It makes no mistake."])


def _strategy(report: Report, working: list[Entry]) -> Iterator[Block]:
    yield Heading("Strategy")
    yield Paragraph(
        "The charts give the chance of KEEP when one player holds the point in the first round. "
        "Where both moves are worth the same, neither is a mistake.",
        "note",
    )
    for index, entry in enumerate(working):
        yield Strategies(entry.name, entry.strategy, folded=index >= UNFOLDED_POLICIES)


def _seats(report: Report, working: list[Entry], units: Units) -> Iterator[Block]:
    yield Heading("By seat")
    simulated = " Simulated, with 95% intervals." if report.optimal is None else ""
    yield Paragraph(VARIANTS[report.game].seat_note + simulated, "note")
    header = ["Seat", f"Value, {units.of_value.strip()}", f"Regret, {units.of_gap}"]
    header += ["Win, %", "Tie, %", "Bust, %", "Chips"]
    for entry in working:
        seats: list[Seat | SimulatedSeat] = [*entry.seats, *entry.simulated_seats]
        rows = [
            [
                str(seat.seat),
                _cell(seat.value, units.scale),
                f"{units.scale * seat.regret:.3f}" if isinstance(seat, Seat) else NO_FIGURE,
                *map(_cell, (seat.win, seat.tie, seat.bust)),
                _cell(seat.chips, 1, "+"),
            ]
            for seat in seats
        ]
        used = [i for i in range(len(header)) if any(row[i] != NO_FIGURE for row in rows)]
        yield Heading(entry.name, 3)
        yield Grid([header[i] for i in used], [[row[i] for i in used] for row in rows])


def _sizes(working: list[Entry]) -> Iterator[Block]:
    entries = [entry for entry in working if entry.sizes]
    players = sorted({size.players for entry in entries for size in entry.sizes})
    if len(players) < 2:
        return
    yield Heading("Across table sizes")
    yield Paragraph("Seats are drawn, and the opponents are repeated to fill the table.", "note")

    def lines(measure: Callable[[Size], float]) -> list[Series]:
        return [
            Series(e.name, [s.players for s in e.sizes], [100 * measure(s) for s in e.sizes])
            for e in entries
        ]

    def grid(title: str, series: list[Series], digits: int) -> Grid:
        rows = []
        for line in series:
            cells = {x: f"{y:.{digits}f}" for x, y in zip(line.x, line.y, strict=True)}
            rows.append([line.label, *(cells.get(n, NO_FIGURE) for n in players)])
        return Grid([title, *map(str, players)], rows)

    edges, regrets = lines(lambda s: s.value - 1 / s.players), lines(lambda s: s.regret)
    yield Charts(
        [
            Chart("Value by table size", "players", "value above a fair share, pp", edges),
            Chart("Regret by table size", "players", "regret, pp", regrets, log=True),
        ]
    )
    yield grid("Value, %", lines(lambda s: s.value), 2)
    yield grid("Regret, pp", regrets, 3)


def _head_to_head(report: Report) -> Iterator[Block]:
    if not (matrix := report.head_to_head):
        return
    gains = {e.name: e.exploitability for e in report.policies if e.exploitability is not None}
    yield Heading("Head to head")
    yield Paragraph(
        "The row's value in per cent when every opponent plays as the numbered column does, with "
        f"fair dice and drawn seats. A fair share is {1 / report.table['players']:.2%}. "
        + (
            "Exploitability is what the best reply to a table of the row's policy gains over that."
            if gains
            else "Simulated, with 95% intervals."
        ),
        "note",
    )
    rows = [
        [f"{number}. {name}", *map(_cell, values), *([SHARES.gap(gains[name])] if gains else [])]
        for number, (name, values) in enumerate(zip(matrix.names, matrix.values, strict=True), 1)
    ]
    numbers = [f"vs {number}" for number in range(1, len(rows) + 1)]
    yield Grid(["Policy", *numbers, *(["Exploitability"] if gains else [])], rows)


def _cross_check(report: Report, units: Units) -> Iterator[Block]:
    if report.optimal is None:
        return
    yield Heading("Cross-check with real dice")
    yield Paragraph(
        f"{report.episodes:,} games each, every policy facing the same dice. By chance alone, "
        "one 95% interval in twenty misses the exact value.",
        "note",
    )
    rows = []
    for entry in report.policies:
        if (check := entry.simulated) and check.interval and entry.value is not None:
            inside = "yes" if check.interval[0] <= entry.value <= check.interval[1] else "no"
            figures = [units.value(entry.value), units.value(check.value), _interval(check, units)]
            rows.append([entry.name, *figures, inside, _cell(entry.over_bar, units.scale, "+")])
    over_bar = f"Over bar, {units.of_gap} (95%)"
    yield Grid(["Policy", "Exact", "Simulated", "95% interval", "Inside", over_bar], rows)


def _provenance(report: Report) -> Iterator[Block]:
    yield Heading("How this was made")
    yield Bullets(
        [
            f"Rules: {report.env}, {report.rules}",
            f"Command: {report.command}",
            f"Seed: {report.seed}",
            "Versions: "
            + ", ".join(f"{name} {number}" for name, number in report.versions.items()),
            *(f"SHA-256 of {e.name}: {e.sha256}" for e in report.policies if e.sha256),
        ]
    )
    yield Heading("The bots", 3)
    described = [e for e in report.policies if e.description and not e.name.startswith("threshold")]
    yield Bullets(
        [*(f"{e.name}: {e.description}" for e in described), "threshold-N: Keeps N or more."]
    )
