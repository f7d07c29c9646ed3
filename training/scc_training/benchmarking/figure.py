"""A benchmark's learning curves as one figure, for a paper."""

import math

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter

from scc_agents.io.images import COLOURS, image_bytes, plain
from scc_agents.solving.ordering import sorted_best_first
from scc_training.report.blocks import Chart

COLUMNS = 3
LINE_STYLES = ("-", "--", ":", "-.")  # for when the colours run out
FLOOR = 1e-4  # where a regret of zero is drawn on the log scale


def figure_files(panels: list[Chart], algorithms: list[str]) -> dict[str, bytes]:
    columns = min(len(panels), COLUMNS)
    rows = math.ceil(len(panels) / columns)
    whole = Figure((0.8 + 3.4 * columns, 0.5 + 2.8 * rows), layout="constrained")
    lines = {}
    for place, chart in enumerate(panels, 1):
        axes = whole.add_subplot(rows, columns, place, yscale="log", title=plain(chart.title))
        for series in chart.series:
            turn, colour = divmod(algorithms.index(series.label), len(COLOURS))
            [lines[series.label]] = axes.plot(
                series.x,
                [max(y, FLOOR) for y in series.y],
                color=COLOURS[colour],
                linestyle=LINE_STYLES[turn % len(LINE_STYLES)],
                marker="o" if len(series.x) == 1 else "",
            )
            if series.band:
                low, high = ([max(y, FLOOR) for y in end] for end in series.band)
                axes.fill_between(series.x, low, high, color=COLOURS[colour], alpha=0.15, lw=0)
        for level in chart.guides.values():
            axes.axhline(max(level, FLOOR), color="0.5", linewidth=0.7, linestyle=":", zorder=0)
        _label_levels(axes, chart.guides)
        axes.set(xlabel=chart.x_label, ylabel=chart.y_label, xlim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.spines[["top", "right"]].set_visible(False)
    labels = [plain(name) for name in lines]
    whole.legend(
        lines.values(), labels, loc="outside upper center", ncols=2 * columns, frameon=False
    )
    return {f"curves.{kind}": image_bytes(whole, kind) for kind in ("pdf", "png")}


def _label_levels(axes: Axes, levels: dict[str, float]) -> None:
    """To the right of the panel, each moved down if it would touch the one above."""
    low, high = axes.get_ylim()
    above = math.inf
    for bot, level in sorted_best_first(levels.items(), lambda each: each[1]):
        above = min(math.log(max(level, FLOOR) / low) / math.log(high / low), above - 0.06)
        axes.text(1.01, above, bot, transform=axes.transAxes, size=8, color="0.35", va="center")
