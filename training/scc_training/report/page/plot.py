"""Where the lines, ticks and guides of a line chart fall, for the template to draw as SVG.

Unlike a picture, such a chart follows the page's theme, and takes a millisecond to make.
Matplotlib only chooses the ticks. It is imported late, so that `--help` does not wait for it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scc_training.report.blocks import Chart

LEFT, RIGHT, TOP, BOTTOM = 62, 408, 10, 230  # the edges of the plot, in a picture of 420 × 272
FLOOR = 1e-4  # where a regret of zero is drawn on a log scale
MOST_MARKERS = 14  # a line of more points has none
LABEL_WIDTH, LABEL_HEIGHT = 42, 13


class ChartAxis(NamedTuple):
    place: Callable[[float], float]
    ticks: list[float]


class Line(NamedTuple):
    points: list[tuple[float, float]]
    band: list[tuple[float, float]]
    marked: bool


@dataclass(frozen=True)
class Plot:
    """All in the picture's units. Ticks and guides are places by their labels."""

    lines: list[Line]
    x_ticks: dict[str, float]
    y_ticks: dict[str, float]
    guides: dict[str, float]
    right: float  # the edge, which leaves room for the guides' labels


def plot(chart: Chart) -> Plot:
    from matplotlib.ticker import EngFormatter

    guides = {label: level for label, level in chart.guides.items() if level > FLOOR}
    xs = [x for series in chart.series for x in series.x]
    ys = [y for series in chart.series for line in (series.y, *(series.band or ())) for y in line]
    right = RIGHT - LABEL_WIDTH if guides else RIGHT
    across = _linear(xs, LEFT, right, whole=True)
    up = (_logarithmic if chart.log else _linear)([*ys, *guides.values()], BOTTOM, TOP)

    def points(x: Sequence[float], y: Sequence[float]) -> list[tuple[float, float]]:
        return [(across.place(a), up.place(b)) for a, b in zip(x, y, strict=True)]

    lines = []
    for series in chart.series:
        low, high = (points(series.x, edge) for edge in series.band) if series.band else ([], [])
        marked = len(series.x) <= MOST_MARKERS
        lines.append(Line(points(series.x, series.y), low + high[::-1], marked))
    legible: dict[str, float] = {}
    for label, level in guides.items():
        if all(abs(up.place(level) - other) >= LABEL_HEIGHT for other in legible.values()):
            legible[label] = up.place(level)
    x_ticks = {EngFormatter(sep="")(x): across.place(x) for x in across.ticks}  # 500k, 3M
    return Plot(lines, x_ticks, {f"{y:zg}": up.place(y) for y in up.ticks}, legible, right)


def _scale(low: float, high: float, start: float, end: float) -> Callable[[float], float]:
    return lambda value: round(float(start + (end - start) * (value - low) / (high - low)), 1)


def _padded(values: Sequence[float], least: float) -> tuple[float, float]:
    low, high = min(values), max(values)
    margin = max(0.05 * (high - low), least)
    return low - margin, high + margin


def _linear(values: Sequence[float], start: float, end: float, whole: bool = False) -> ChartAxis:
    from matplotlib.ticker import MaxNLocator

    low, high = _padded(values, 0.5 if whole else 0.005)
    locator = MaxNLocator(7, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1)
    ticks = [tick for tick in locator.tick_values(low, high) if low <= tick <= high]
    return ChartAxis(_scale(low, high, start, end), ticks)


def _logarithmic(values: Sequence[float], start: float, end: float) -> ChartAxis:
    from matplotlib.ticker import LogLocator

    def power(value: float) -> float:
        return math.log10(max(value, FLOOR))

    low, high = _padded([power(value) for value in values], 0.15)
    leading = (1,) if high - low > 2.5 else (1, 2, 5) if high - low > 1 else (1, 1.5, 2, 3, 5, 7)
    locator = LogLocator(subs=leading, numticks=12)
    least, most = max(10**low, 0.999 * FLOOR), 10**high
    ticks = [tick for tick in locator.tick_values(10**low, most) if least <= tick <= most]
    place = _scale(low, high, start, end)
    return ChartAxis(lambda value: place(power(value)), ticks)
