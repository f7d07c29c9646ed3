"""A document as Markdown. It has no charts: the figures of a line chart stand in a table too."""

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
    Remark,
    Remarks,
    Steps,
    Strategies,
    flattened,
)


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
            return "\n".join(
                f"- {escape(item)}" + "\n  >".join(map(_quote, block.quotes.get(index, [])))
                for index, item in enumerate(block.items)
            )
        case Steps():
            steps = enumerate(block.items, 1)
            return "\n".join(f"{n}. {escape(text)}\\\n   `{code}`" for n, (text, code) in steps)
        case Remarks():
            return "\n".join(map(_remark, block.items))
        case Grid():
            return _table(block)
        case Strategies():
            return "The charts are in [report.html](report.html)."
    return ""


def _remark(remark: Remark) -> str:
    more = f" ({_name('what it printed', remark.printed)})" if remark.printed else ""
    return f"- {_name(remark.name, remark.link)}: {escape(remark.text)}{more}"


def _quote(text: str) -> str:
    return "\n  > " + "\\\n  > ".join(escape(line) for line in text.splitlines() if line.strip())


def _name(text: str, link: str | None) -> str:
    """Write a name, with its link if that is to another page. Renderers differ in anchors."""
    name = escape(text).strip()
    return f"[{name}]({quote(link)})" if link and not link.startswith("#") else name


def _table(grid: Grid) -> str:
    rule = ["---" if i < grid.text_columns else "--:" for i in range(len(grid.header))]
    rows = [[escape(cell) for cell in row] for row in grid.rows]
    for index, row in enumerate(rows):
        name = _name(grid.rows[index][grid.name_column], grid.links.get(index))
        row[grid.name_column] = f"**{name}**" if index in grid.stressed else name
    return "\n".join(f"| {' | '.join(row)} |" for row in [map(escape, grid.header), rule, *rows])
