"""A document as Markdown. It leaves out the line charts, whose figures stand in tables too."""

import html
import re
from urllib.parse import quote

from scc_agents.io.terminal import one_line
from scc_training.report.blocks import (
    Block,
    Bullets,
    Document,
    Grid,
    Heading,
    Paragraph,
    Remarks,
    Steps,
    Strategies,
    flattened,
)
from scc_training.report.data import Strategy

_LETTERS = {"ROLL": ".", "KEEP": "K", "ROLL_LOW": "L", "SIT_OUT": "S"}


def escape(text: str) -> str:
    text = html.escape(one_line(text), quote=False)
    text = re.sub(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    return re.sub(r"^(\d*)([-+.)])(?=\s)", r"\1\\\2", text)  # or it would start a list


def as_markdown(document: Document) -> str:
    return "\n\n".join(filter(None, map(_block, flattened(document.blocks)))) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"{'#' * block.level} {escape(block.text)}"
        case Paragraph():
            return ("> " if block.style == "warning" else "") + escape(block.text)
        case Bullets():
            return "\n".join(f"- {escape(item)}" for item in block.items)
        case Steps():
            steps = enumerate(block.items, 1)
            return "\n".join(f"{n}. {escape(text)}\\\n   `{code}`" for n, (text, code) in steps)
        case Remarks():
            return "\n".join(f"- {_name(x.name, x.link)}: {escape(x.text)}" for x in block.items)
        case Grid():
            return _table(block)
        case Strategies():
            drawn = "\n\n".join(map(_chart, block.charts))
            return f"{_key(block)}\n\n```text\n{drawn}\n```"
    return ""


def _name(text: str, link: str | None) -> str:
    """Only a link to another page is kept, since renderers differ in their anchors."""
    name = escape(text).strip()
    return f"[{name}]({quote(link)})" if link and not link.startswith("#") else name


def _table(grid: Grid) -> str:
    rule = ["---" if i < grid.text_columns else "--:" for i in range(len(grid.header))]
    rows = [[escape(cell) for cell in row] for row in grid.rows]
    for index, row in enumerate(rows):
        name = _name(grid.rows[index][grid.name_column], grid.links.get(index))
        row[grid.name_column] = f"**{name}**" if index in grid.stressed else name
    return "\n".join(f"| {' | '.join(row)} |" for row in [map(escape, grid.header), rule, *rows])


def _key(block: Strategies) -> str:
    key = ", ".join(f"`{_LETTERS[move]}` {does}" for move, does in block.moves.items()) + "."
    if block.mixed:
        key += " A digit is the probability of KEEP in tenths,"
        key += " and a small letter the likeliest move."
    if block.charts[0].optimal:
        key += " The best move changes at `|`, and `!` marks a mistake."
    if block.dotted:
        key += " `?` marks one that is made only when players share the point."
    return key


def _chart(chart: Strategy) -> str:
    rows_are, columns_are = chart.axes
    width = max(3, 1 + max(map(len, chart.columns)))
    margin = max(len(rows_are) + 3, len(columns_are))
    heads = "".join(f"{column:>{width - 1}} " for column in chart.columns)
    lines = [chart.title, f"{columns_are:>{margin}}{heads}"]
    for row, point in enumerate(chart.points):
        line = f"{rows_are} {point:>2}" if chart.points != [0] else ""
        line = line.rjust(margin)
        for column in range(len(chart.columns)):
            best = chart.optimal and chart.optimal[row]
            line += "|" if best and column and best[column] != best[column - 1] else " "
            line += _letter(chart, row, column).rjust(width - 2)
            line += " ?!"[chart.marks[row][column]] if chart.marks else " "
        lines.append(line)
    return "\n".join(line.rstrip() for line in lines)


def _letter(chart: Strategy, row: int, column: int) -> str:
    for move, probs in chart.other_moves.items():
        if (prob := probs[row][column]) >= 0.5:
            return _LETTERS[move] if prob > 0.95 else _LETTERS[move].lower()
    return ".123456789K"[round(10 * chart.keep[row][column])]
