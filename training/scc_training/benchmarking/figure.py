"""A benchmark's learning curves as one figure for a paper, in colour or in grey."""

import math
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from scc_agents.io.images import COLOURS, image_bytes, plain
from scc_training.report.blocks import FLOOR, Chart
from scc_training.report.page.plot import log_ticks, spread

COLUMNS = 3
PANEL_INCHES = 2.3, 1.9  # so that three columns fill a page at their true size
# No two curves of a panel share a dash pattern or a marker.
DASHES = ("-", "--", ":", "-.", (0, (6, 1.5, 1, 1.5, 1, 1.5)))
MARKERS = "os^DvXP*<>"
LABEL_HEIGHT = 0.085  # as a share of a panel's height
STYLE: Any = {"font.size": 8, "axes.titlesize": 9, "lines.linewidth": 1.1, "savefig.bbox": "tight"}


@matplotlib.rc_context(STYLE)
def figure_files(charts: list[Chart], algorithms: list[str]) -> dict[str, bytes]:
    """Draw a panel for each task, or a row of panels if there are many algorithms."""
    parts = [chart.parts() for chart in charts]
    across = max(map(len, parts))
    columns = across if across > 1 else min(len(charts), COLUMNS)
    rows, (width, height) = math.ceil(len(charts) * across / columns), PANEL_INCHES
    keys = across if across > 1 else min(2 * columns - 1, len(algorithms))  # the legend's columns
    size = max(width * columns, 3.3), height * rows + 0.1 + 0.17 * math.ceil(len(algorithms) / keys)
    whole, lines = Figure(size, layout="constrained"), {}
    for row, panels in enumerate(parts):
        for place, chart in enumerate(panels, row * across + 1):
            axes = whole.add_subplot(rows, columns, place, yscale="log", title=plain(chart.title))
            for series in chart.series:
                rank = algorithms.index(series.label)
                colour, stride = COLOURS[rank % len(COLOURS)], math.ceil(len(series.x) / 5)
                [lines[rank]] = axes.plot(
                    series.x,
                    np.maximum(series.y, FLOOR),
                    color=colour,
                    linestyle=DASHES[rank % len(DASHES)],
                    marker=MARKERS[rank % len(MARKERS)],
                    markersize=3.5,
                    markevery=slice(-1 - rank % stride, None, -stride),
                )
                if series.band:
                    low, high = np.maximum(series.band, FLOOR)
                    axes.fill_between(series.x, low, high, color=colour, alpha=0.15, lw=0)
            _add_axes(axes, chart)
    handles, labels = zip(*((lines[i], plain(a)) for i, a in enumerate(algorithms)), strict=True)
    whole.legend(
        handles, labels, loc="outside upper center", ncols=keys, frameon=False, handlelength=3.5
    )
    return {f"curves.{kind}": image_bytes(whole, kind) for kind in ("pdf", "png")}


def _add_axes(axes: Axes, chart: Chart) -> None:
    """Set the scales, and draw each bot's line, joined to its label on the right."""
    levels = np.maximum([*chart.levels, *chart.guides.values()], FLOOR)
    low, high = levels.min() / 1.3, levels.max() * 1.3
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label, xlim=(0, None), ylim=(low, high))
    depths = {bot: math.log(high / max(y, FLOOR), high / low) for bot, y in chart.guides.items()}
    for bot, (line, label) in spread(depths, LABEL_HEIGHT, -LABEL_HEIGHT).items():
        x, y = (0, 1, 1.04), 1 - np.array([line, line, label])
        axes.plot(x, y, color="0.5", lw=0.5, transform=axes.transAxes, clip_on=False, zorder=0)
        axes.text(1.05, y[-1], bot, transform=axes.transAxes, size=7, color="0.25", va="center")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    ticks = log_ticks(low, high)
    axes.set_yticks(ticks, [f"{y:g}" for y in ticks])
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
