"""Blocks as Markdown. It leaves out the line charts, whose figures stand in tables too."""

import html
import re
from collections.abc import Iterable

from scc_agents.commands.cli import one_line
from scc_agents.text.words import throws_left
from scc_env.game.rules import CARGOES
from scc_training.report.blocks import Block, Bullets, Grid, Heading, Paragraph, Strategies
from scc_training.report.data import Strategy

_KEY = (
    "K keeps, a dot rolls, and a digit is the chance of KEEP in tenths. ! marks a mistake, and ? "
    "one that is made only when several players hold the point. A bar is the optimal boundary."
)


def escape(text: str) -> str:
    text = html.escape(one_line(text), quote=False)
    text = re.sub(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    return re.sub(r"^(\d*)([-+.)])(?=\s)", r"\1\\\2", text)  # or it would start a list


def as_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(_block, blocks))) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"{'#' * block.level} {escape(block.text)}"
        case Paragraph():
            return ("> " if block.style == "warning" else "") + escape(block.text)
        case Bullets():
            return "\n".join(f"- {escape(item)}" for item in block.items)
        case Grid():
            return _table(block)
        case Strategies():
            pairs = zip(block.charts[::2], block.charts[1::2], strict=True)
            drawn = "\n\n".join(_side_by_side(*pair) for pair in pairs)
            return f"### {escape(block.name)}\n\n{_KEY}\n\n```text\n{drawn}\n```"
    return ""


def _table(grid: Grid) -> str:
    rule = ["---" if i < grid.text_columns else "--:" for i in range(len(grid.header))]
    rows = [[escape(cell) for cell in row] for row in grid.rows]
    for index in grid.stressed:
        rows[index][0] = f"**{rows[index][0].strip()}**"
    return "\n".join(f"| {' | '.join(row)} |" for row in [map(escape, grid.header), rule, *rows])


def _side_by_side(left: Strategy, right: Strategy) -> str:
    lines = zip(_chart(left), _chart(right), strict=True)
    return "\n".join(f"{first:<46}{second}".rstrip() for first, second in lines)


def _chart(chart: Strategy) -> list[str]:
    lines = [
        f"seat {chart.seat}, {throws_left(chart.rolls_left)}",
        "   cargo" + "".join(f"{cargo:>2} " for cargo in CARGOES),
    ]
    for row, point in enumerate(chart.points):
        line = f"point {point:>2}"
        for column, chance in enumerate(chart.keep[row]):
            best = chart.optimal and chart.optimal[row]
            line += "|" if best and column and best[column] != best[column - 1] else " "
            line += ".123456789K"[round(10 * chance)]
            line += " ?!"[chart.marks[row][column]] if chart.marks else " "
        lines.append(line)
    return lines
