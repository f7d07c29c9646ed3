"""How the models learned: their curves, as charts, tables and words."""

from collections.abc import Callable, Iterator

import numpy as np

from scc_agents.solving.ordering import exceeds, first_best
from scc_env.arrays import Floats
from scc_env.variants import VARIANTS
from scc_env.words import Units
from scc_training.report.blocks import (
    FLOOR,
    Beside,
    Block,
    Chart,
    Charts,
    Grid,
    Heading,
    Paragraph,
    Series,
)
from scc_training.report.data import Curve, Report
from scc_training.report.sections.cells import cell, gap_cell, ranked, unit
from scc_training.report.sections.verdict import against_bots

MILESTONES = 5  # rows of a curve's table, beside its first and last checkpoints


def outcomes(report: Report) -> Iterator[Block]:
    """Say where training ended, where the verdicts do not: over several seeds, or in self-play."""
    for curve in report.curves:
        if len(curve.seeds) > 1 or curve.measure == "exploitability":
            show = _wording(curve)
            text = f"{curve.label}: final {curve.measure} in training {show(curve.median[-1])}"
            spread = f" (median), from {show(curve.low[-1])} to {show(curve.high[-1])}"
            yield Paragraph(f"{text}{spread if len(curve.seeds) > 1 else ''}.")
    if len(runs := [entry for entry in ranked(report.graded) if entry.run]) > 1:
        yield from against_bots(runs[-1], report, f"the weakest of the {len(runs)} runs")


def saved_models(report: Report) -> Iterator[Block]:
    """Say which checkpoints a run's folder holds. The latest of equal checkpoints is the best."""
    if not report.curves:
        return
    text = "A run keeps its last checkpoint as model.zip, and its best as best_model.zip"
    curve, *others = report.curves
    if not others and len(curve.seeds) == 1:
        best = -1 - first_best(_merits(curve)[::-1])
        shown = _wording(curve)(curve.median[best])
        figure = f"{curve.steps[best]:,} steps, {curve.measure} {shown}"
        text += ". Here the last is the best" if best == -1 else f" ({figure})"
    yield Paragraph(f"{text}.", "note")


def learning(report: Report) -> Iterator[Block]:
    if not report.curves:
        return
    yield Heading("Learning")
    note = "Greedy play at the run's own tables."
    if any(len(curve.seeds) > 1 for curve in report.curves):
        note += " Over several seeds, figures are medians, and the band runs from best to worst."
    if any(len(curve.seeds) == 1 and curve.low != curve.high for curve in report.curves):
        note += " For one simulated run, the band is the 95% interval."
    yield Paragraph(f"{note} The table shows the checkpoints at which it made progress.", "note")
    for measure, game in dict.fromkeys((curve.measure, curve.game) for curve in report.curves):
        curves = [c for c in report.curves if (c.measure, c.game) == (measure, game)]
        units = VARIANTS[game].units
        drawn = chart(curves, report)
        rows = [
            [curve.label, f"{curve.steps[i]:,}", _figure(curve, i, units)]
            for curve in curves
            for i in milestones(curve)
        ]
        header = ["Run", "Steps", drawn.y_label.capitalize()]
        grid = Grid(header, rows) if curves[1:] else Grid(header[1:], [row[1:] for row in rows])
        yield Beside([Charts(drawn.parts())], [grid])
    yield from saved_models(report)


def chart(curves: list[Curve], report: Report) -> Chart:
    """Chart curves of one measure and game, among the bots if those played at the same table."""
    measure, units, series = curves[0].measure, VARIANTS[curves[0].game].units, []
    for curve in curves:
        y, low, high = (units.scale * np.array([curve.median, curve.low, curve.high])).tolist()
        series.append(Series(curve.label, curve.steps, y, (low, high) if low != high else None))
    if measure == "value":
        return Chart("Simulated value in training", "steps", f"value, {unit(units)}", series)
    guides = {
        entry.name: units.scale * entry.regret
        for entry in report.policies
        if entry.name in ("bar", "steady", "sharp") and entry.description and entry.regret
        if measure == "regret" and not report.warnings
    }
    label = f"{measure}, {units.of_gap}"
    return Chart(f"Exact {measure} in training", "steps", label, series, True, guides)


def milestones(curve: Curve) -> list[int]:
    """Return the first and last checkpoints, and the first at each fifth of the way to the best.

    The way is measured on the chart's scale, which for a regret is logarithmic.
    """
    merits = _merits(curve)
    if curve.measure != "value":
        merits = -np.log(np.maximum(-merits, FLOOR / VARIANTS[curve.game].units.scale))
    goals = np.linspace(merits[0], merits.max(), MILESTONES + 1)
    return sorted({*exceeds(goals[:, None], merits).argmin(axis=1).tolist(), len(merits) - 1})


def _merits(curve: Curve) -> Floats:
    """Return the curve's figures, signed so that more is better."""
    return np.array(curve.median) if curve.measure == "value" else -np.array(curve.median)


def _wording(curve: Curve) -> Callable[[float], str]:
    units = VARIANTS[curve.game].units
    return units.value if curve.measure == "value" else units.gap


def _figure(curve: Curve, checkpoint: int, units: Units) -> str:
    figure = curve.median[checkpoint]
    return cell(figure, units.scale) if curve.measure == "value" else gap_cell(figure, units)
