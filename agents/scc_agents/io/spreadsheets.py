"""Writing CSV files that are safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from scc_agents.io.terminal import one_line

_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")  # also in their full-width forms


def as_csv(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """The bytes of a CSV file with these columns and rows, in which no text acts as a formula."""
    sheet = io.StringIO()
    csv.writer(sheet).writerow(columns)
    csv.writer(sheet, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    text = sheet.getvalue()
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # Excel needs the mark


def _as_text(text: str) -> str:
    text = one_line(text)
    return f"'{text}" if _FORMULA.match(text) else text
