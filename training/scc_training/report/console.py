"""Blocks on the terminal. Text goes in as `Text`, so that Rich never reads it as markup."""

from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from scc_agents.io.terminal import legible, one_line
from scc_training.report.blocks import (
    Block,
    Bullets,
    Grid,
    Heading,
    Paragraph,
    Remarks,
    Steps,
    flattened,
)

_STYLES = {"plain": "", "verdict": "bold", "warning": "yellow", "note": "dim"}
_CODE = "cyan"
_PIPE_WIDTH = 250


def show(blocks: Iterable[Block]) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH

    for block in flattened(blocks):
        if isinstance(block, Grid):
            console.print(_table(block))
        for text, style in _lines(block):  # Code is never wrapped, so that it can be copied.
            console.print(Text(text, style), soft_wrap=style == _CODE or not console.is_terminal)


def as_text(blocks: Iterable[Block]) -> str:
    """Return the paragraphs and lists as plain text."""
    return "\n".join(text for block in blocks for text, _ in _lines(block))


def _lines(block: Block) -> Iterator[tuple[str, str]]:
    """Yield each line of a block of words, with its style."""
    match block:
        case Heading():
            yield f"{one_line(block.text)}:", ""
        case Paragraph():
            yield one_line(block.text), _STYLES[block.style]
        case Bullets():
            yield from ((f"- {one_line(item)}", "") for item in block.items)
        case Steps():
            for number, (text, code) in enumerate(block.items, 1):
                yield f"{number}. {one_line(text)}", ""
                yield f"   {code}", _CODE
        case Remarks():
            yield from ((one_line(f"- {x.name}: {x.text}"), "") for x in block.items)


def _cell(text: str) -> Text:
    """Respelled for an ASCII terminal now, before Rich measures it."""
    return Text(legible(one_line(text)))


def _table(grid: Grid) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for column, title in enumerate(grid.header):
        words = column < grid.text_columns
        table.add_column(
            _cell(title), justify="left" if words else "right", overflow="fold", no_wrap=not words
        )
    for index, row in enumerate(grid.rows):
        style = "bold" if index in grid.stressed else None
        table.add_row(*map(_cell, row), style=style)
    return table
