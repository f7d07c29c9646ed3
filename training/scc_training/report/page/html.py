"""A document as one HTML page that needs nothing else: no script, font or image from outside."""

import re
from collections import Counter
from functools import cache

import jinja2

from scc_agents.io.terminal import one_line
from scc_training.report.blocks import Document, Grid
from scc_training.report.data import Strategy
from scc_training.report.page import plot

PHONE_COLUMNS = 40  # characters of a table that fit across a phone of 360 px
LONG_TEXT = 14  # a longer cell of words may be broken anywhere
_unbroken = re.compile(" (?=[±(])").split  # a figure may break only before its margin or interval


def as_html(document: Document) -> str:
    return template().render(document=document)


@cache
def template() -> jinja2.Template:
    """Compiling it takes longer than filling it, so the pages of a class share it."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("scc_training.report.page", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals |= {"plot": plot, "LONG_TEXT": LONG_TEXT}
    templates.filters |= {
        "kind": lambda block: type(block).__name__,
        "line": one_line,
        "boundary": _boundary,
        "fills": _fills,
        "unbroken": _unbroken,
        "too_wide": _too_wide,
        "path": lambda points: " ".join(f"{x:g},{y:g}" for x, y in points),
    }
    page = templates.get_template("page.html")
    for part in ("page.css", "charts.html"):
        templates.get_template(part)
    return page


def _fills(chart: Strategy) -> dict[str, str]:
    """An SVG path for each move but ROLL. Moves share a cell's width by their probabilities."""
    filled: Counter[tuple[int, int]] = Counter()
    paths = {}
    for move, grid in {"KEEP": chart.keep, **chart.other_moves}.items():
        path = []
        for y, row in enumerate(grid):
            for x, prob in enumerate(row):
                if width := round(100 * prob):
                    path.append(f"M{x + filled[x, y] / 100:g} {y}v1h{width / 100:g}v-1z")
                    filled[x, y] += width
        paths[move] = "".join(path)
    return paths


def _boundary(optimal: list[list[int]]) -> str:
    """An SVG path, in cells, along every edge where the optimal move changes."""
    edges = []
    for y, row in enumerate(optimal):
        for x, move in enumerate(row):
            if x and move != row[x - 1]:
                edges.append(f"M{x} {y}v1")
            if y and move != optimal[y - 1][x]:
                edges.append(f"M{x} {y}h1")
    return "".join(edges)


def _too_wide(grid: Grid) -> bool:
    """Would a phone cut it? It then shows each row as a card, with a label on each figure."""
    width = 0
    for column, title in enumerate(grid.header):
        texts = [row[column] for row in grid.rows]
        if column < grid.text_columns:
            cells = min(max(map(len, texts), default=0), LONG_TEXT)
        else:
            cells = max((len(part) for text in texts for part in _unbroken(text)), default=0)
        width += 1 + max([cells, *map(len, title.split())])
    return width > PHONE_COLUMNS
