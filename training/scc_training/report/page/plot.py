"""Where the lines, ticks and guides of a line chart fall, for the template to draw as SVG.

Unlike a picture, such a chart follows the page's theme, and takes a millisecond to make.
Matplotlib only chooses the ticks. It is imported late, so that `--help` does not wait for it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scc_training.report.blocks import FLOOR, Chart

LEFT, RIGHT, TOP, BOTTOM = 72, 408, 10, 230  # the edges of the plot, in a picture of 420 × 272
MOST_MARKERS = 8  # on one line
LABEL_WIDTH, LABEL_HEIGHT = 56, 14


class ChartAxis(NamedTuple):
    place: Callable[[float], float]
    ticks: list[float]


class Line(NamedTuple):
    points: list[tuple[float, float]]
    band: list[tuple[float, float]]
    markers: list[tuple[float, float]]


@dataclass(frozen=True)
class Plot:
    """All in the picture's units. Ticks and guides are places by their labels."""

    lines: list[Line]
    x_ticks: dict[str, float]
    y_ticks: dict[str, float]
    guides: dict[str, tuple[float, float]]  # the height of each line, and of its label
    right: float  # the edge, which leaves room for the guides' labels


def plot(chart: Chart) -> Plot:
    from matplotlib.ticker import EngFormatter

    guides = {label: level for label, level in chart.guides.items() if level > FLOOR}
    xs = [x for series in chart.series for x in series.x]
    right = RIGHT - LABEL_WIDTH if guides else RIGHT
    across = _linear(xs, LEFT, right, whole=True)
    up = (_logarithmic if chart.log else _linear)([*chart.levels, *guides.values()], BOTTOM, TOP)

    def points(x: Sequence[float], y: Sequence[float]) -> list[tuple[float, float]]:
        return [(across.place(a), up.place(b)) for a, b in zip(x, y, strict=True)]

    lines = []
    for series in chart.series:
        low, high = (points(series.x, edge) for edge in series.band) if series.band else ([], [])
        line = points(series.x, series.y)
        markers = line[:: -math.ceil(len(line) / MOST_MARKERS)]
        is_lone = len(chart.series) == 1 and len(line) > MOST_MARKERS
        lines.append(Line(line, low + high[::-1], markers[:1] if is_lone else markers))
    heights = spread({label: up.place(level) for label, level in guides.items()}, LABEL_HEIGHT, TOP)
    x_ticks = {EngFormatter(sep="")(x): across.place(x) for x in across.ticks}  # 500k, 3M
    return Plot(lines, x_ticks, {f"{y:zg}": up.place(y) for y in up.ticks}, heights, right)


def spread(lines: dict[str, float], gap: float, top: float) -> dict[str, tuple[float, float]]:
    """Return each line's place and its label's, counted downwards, with labels `gap` apart.

    A label stays level with its line unless the one below crowds it upwards, as far as `top`.
    """
    places, below = {}, math.inf
    for rank, label in reversed([*enumerate(sorted(lines, key=lines.__getitem__))]):
        below = max(min(lines[label], below - gap), top + rank * gap)
        places[label] = lines[label], below
    return places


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
    def power(value: float) -> float:
        return math.log10(max(value, FLOOR))

    low, high = _padded([power(value) for value in values], 0.15)
    place = _scale(low, high, start, end)
    return ChartAxis(lambda value: place(power(value)), log_ticks(10**low, 10**high))


def log_ticks(low: float, high: float) -> list[float]:
    """Return round values for a log scale, with more to a decade if there are few decades."""
    from matplotlib.ticker import LogLocator

    leading = (1,) if high > 300 * low else (1, 2, 5) if high > 10 * low else (1, 1.5, 2, 3, 5, 7)
    ticks = LogLocator(subs=leading, numticks=12).tick_values(low, high)
    return [tick for tick in ticks if max(low, 0.999 * FLOOR) <= tick <= high]
