"""Line charts. They use no pyplot, so they need no screen and leave a user's figures alone."""

import io
import warnings
from itertools import cycle

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import (
    EngFormatter,
    FormatStrFormatter,
    LogLocator,
    MaxNLocator,
    NullFormatter,
)

from scc_agents.commands.cli import one_line
from scc_training.report.blocks import Chart

# Okabe and Ito's colours, which stay apart under colour blindness. Markers differ as well.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^Dv<>PX*"
_FLOOR = 1e-4  # where a regret of zero is drawn on a log scale
_LONGEST_LABEL = 42


def plain(text: str) -> str:
    """Text that matplotlib will not read as mathematics, cut to fit."""
    text = one_line(text)
    text = text if len(text) <= _LONGEST_LABEL else "…" + text[1 - _LONGEST_LABEL :]
    return text.replace("$", r"\$")


def _legible(guides: dict[str, float]) -> dict[str, float]:
    """Without those that lie under the floor, or so near another that their labels would clash."""
    kept: dict[str, float] = {}
    for label, level in guides.items():
        if level > _FLOOR and all(not 0.5 < level / other < 2 for other in kept.values()):
            kept[label] = level
    return kept


def line_chart(chart: Chart) -> Figure:
    labels = [plain(series.label) for series in chart.series]
    columns = 3 if max(map(len, labels)) <= 12 else 1
    rows = -(-len(labels) // columns)
    figure = Figure(figsize=(4.8, 3.2 + 0.22 * rows), layout="constrained")
    axes = figure.subplots()
    floor = _FLOOR if chart.log else -np.inf
    lines = []
    for series, colour, marker in zip(chart.series, cycle(COLOURS), cycle(_MARKERS)):
        size = 4 if len(series.x) < 15 else 2
        lines += axes.plot(series.x, np.maximum(series.y, floor), f"-{marker}", c=colour, ms=size)
        if series.band:
            low, high = np.maximum(series.band, floor)
            axes.fill_between(series.x, low, high, color=colour, alpha=0.25, linewidth=0)
    for label, level in _legible(chart.guides).items():
        axes.axhline(level, color="#666666", linewidth=0.8, linestyle="--")
        where = axes.get_yaxis_transform()
        axes.text(0.99, level, label, color="#555555", ha="right", va="bottom", transform=where)
    if chart.log:
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
        low, high = axes.get_ylim()
        axes.set_ylim(low, 1.3 * high)
        axes.yaxis.set_minor_formatter(NullFormatter())
        if high < 30 * low:
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5, 7)))
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set(title=chart.title, xlabel=chart.x_label, ylabel=chart.y_label)
    axes.grid(color="#e6e6e6")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(lines, labels, loc="outside lower center", ncols=columns, frameon=False)
    return figure


def image_bytes(figure: Figure, kind: str) -> bytes:
    """The same bytes for the same figure. An SVG leaves its text to the browser's fonts."""
    image = io.BytesIO()
    metadata = (
        {"Date": None, "Creator": None, "Type": None, "Format": None} if kind == "svg" else None
    )
    style = matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "scc-env"})
    with style, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(image, format=kind, dpi=150, metadata=metadata)
    return image.getvalue()
