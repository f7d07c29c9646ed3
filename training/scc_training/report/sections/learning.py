"""How the models learned."""

from collections.abc import Callable, Iterator

from scc_env.variants import VARIANTS
from scc_training.report.blocks import Block, Chart, Charts, Grid, Heading, Paragraph, Series
from scc_training.report.data import Curve, Report
from scc_training.report.sections.cells import unit


def _wording(curve: Curve) -> Callable[[float], str]:
    units = VARIANTS[curve.game].units
    return units.value if curve.measure == "value" else units.gap


def outcomes(report: Report) -> Iterator[Block]:
    """Where training ended, if the verdicts do not say: over several seeds, or in self-play."""
    for curve in report.curves:
        if len(curve.seeds) > 1 or curve.measure == "exploitability":
            show = _wording(curve)
            text = f"{curve.label}: final {curve.measure} in training {show(curve.median[-1])}"
            spread = f" (median), from {show(curve.low[-1])} to {show(curve.high[-1])}"
            yield Paragraph(f"{text}{spread if len(curve.seeds) > 1 else ''}.")


def _charts(report: Report) -> Iterator[Chart]:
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
            label = f"value, {unit(units)}"
            yield from Chart("Simulated value in training", "steps", label, series).parts()
        else:
            title, label = f"Exact {measure} in training", f"{measure}, {units.of_gap}"
            yield from Chart(title, "steps", label, series, log=True, guides=guides).parts()


def learning(report: Report) -> Iterator[Block]:
    if not report.curves:
        return
    yield Heading("Learning")
    note = "Greedy play at the run's own tables."
    if any(len(curve.seeds) > 1 for curve in report.curves):
        note += " Over several seeds, the line is the median and the band runs from best to worst."
    if any(len(curve.seeds) == 1 and curve.low != curve.high for curve in report.curves):
        note += " For one simulated run, the band is the 95% interval."
    yield Paragraph(note, "note")
    yield Charts(list(_charts(report)))
    rows = []
    for curve in report.curves:
        show = _wording(curve)
        last = len(curve.steps) - 1
        for i in sorted({last * quarter // 4 for quarter in range(1, 5)}):
            rows.append([curve.label, curve.measure, f"{curve.steps[i]:,}", show(curve.median[i])])
    yield Grid(["Run", "Measure", "Steps", "Median"], rows, text_columns=2)
