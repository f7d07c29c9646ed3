"""Blocks as one HTML page that needs nothing else: no script, font or image from outside."""

import base64
from collections.abc import Sequence

import jinja2

from scc_agents.commands.cli import one_line
from scc_agents.text.words import throws_left
from scc_env.game.rules import CARGOES
from scc_training.report.blocks import Block, Chart
from scc_training.report.charts import image_bytes, line_chart


def _chart_uri(chart: Chart) -> str:
    svg = image_bytes(line_chart(chart), "svg")
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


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


def as_html(blocks: Sequence[Block]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("scc_training.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "kind": lambda block: type(block).__name__,
        "line": one_line,
        "chart_uri": _chart_uri,
        "boundary": _boundary,
        "throws_left": throws_left,
    }
    return templates.get_template("page.html").render(blocks=blocks, cargoes=CARGOES)
