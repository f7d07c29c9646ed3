"""The colours of the full-screen game, and lines of an exact width.

Names go in as text, never as markup, and are measured as the terminal will spell them.
"""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from scc_agents.io import terminal

GOLD, IVORY, DIM, INK = "#f4c552", "#f7f2e4", "#8fb3a4", "#1d1d1d"


def legible(text: str) -> str:
    """Spell text as the terminal will. While Textual runs, `sys.stdout` is not the terminal."""
    with redirect_stdout(sys.__stdout__):
        return terminal.legible(text)


def is_ascii() -> bool:
    return legible("▄●") != "▄●"


def fitted(text: str, width: int) -> str:
    """Padded, or cut with a sign of it."""
    text, sign = legible(text), "~" if is_ascii() else "…"
    if cell_len(text) <= width or width < 1:
        return set_cell_size(text, max(width, 0))
    return set_cell_size(text, width - 1) + sign


def spread(left: Text, right: Text, width: int) -> Text:
    """Each at its end of one line. The left gives way."""
    end = fitted(right.plain, width).rstrip()
    start = fitted(left.plain, width - cell_len(end) - 1) + " " * (cell_len(end) < width)
    return Text.assemble((start, left.style), (end, right.style))


def key_rows(keys: Sequence[tuple[str, str]], width: int, live: bool = True) -> list[Text]:
    """Keys and their labels, on as many rows as they take."""
    roomy = sum(len(key) + len(label) + 5 for key, label in keys) - 2 <= width
    cap, gap = (" {} ", "  ") if roomy else ("{}", "  ")
    rows = [Text()]
    for key, label in keys:
        part = Text.assemble(
            (cap.format(key), f"bold {INK} on {GOLD if live else DIM}"), " ", label
        )
        if rows[-1] and len(rows[-1]) + len(gap) + len(part) > width:
            rows.append(Text())
        rows[-1] += Text(gap if rows[-1] else "") + part
    return rows
