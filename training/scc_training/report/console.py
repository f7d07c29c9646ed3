"""Blocks on the terminal. Text goes in as `Text`, so that Rich never reads it as markup."""

from collections.abc import Iterable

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
_PIPE_WIDTH = 250


def show(blocks: Iterable[Block]) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH

    def say(text: str, style: str = "", marker: str = "") -> None:
        console.print(Text(marker + one_line(text), style), soft_wrap=not console.is_terminal)

    for block in flattened(blocks):
        match block:
            case Heading():
                say(f"{block.text}:")
            case Paragraph():
                say(block.text, _STYLES[block.style])
            case Bullets():
                for item in block.items:
                    say(item, marker="- ")
            case Steps():
                for number, (text, code) in enumerate(block.items, 1):
                    say(text, marker=f"{number}. ")
                    console.print(Text(f"   {code}", "cyan"), soft_wrap=True)  # whole, to be copied
            case Remarks():
                for remark in block.items:
                    say(f"{remark.name}: {remark.text}", marker="- ")
            case Grid():
                console.print(_table(block))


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
