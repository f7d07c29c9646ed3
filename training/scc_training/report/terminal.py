"""Blocks on the terminal. Text goes in as `Text`, so that Rich never reads it as markup."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from scc_agents.commands.cli import one_line
from scc_training.report.blocks import Block, Bullets, Grid, Paragraph

_STYLES = {"plain": "", "verdict": "bold", "warning": "yellow", "note": "dim"}
_PIPE_WIDTH = 250


def show(blocks: Iterable[Block]) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    for block in blocks:
        if isinstance(block, Paragraph):
            text = Text(one_line(block.text), _STYLES[block.style])
            console.print(text, soft_wrap=not console.is_terminal)
        elif isinstance(block, Bullets):
            for item in block.items:
                console.print(Text(f"- {one_line(item)}"), soft_wrap=not console.is_terminal)
        elif isinstance(block, Grid):
            console.print(_table(block))


def _table(grid: Grid) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for column, title in enumerate(grid.header):
        words = column < grid.text_columns
        table.add_column(
            Text(title), justify="left" if words else "right", overflow="fold", no_wrap=not words
        )
    for index, row in enumerate(grid.rows):
        style = "bold" if index in grid.stressed else None
        table.add_row(*(Text(one_line(cell)) for cell in row), style=style)
    return table
