"""Writing CSV files that are safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from scc_env.render.text import printable

# A formula's signs, also in their full-width forms, or text that `_as_text` could have written
_NEEDS_MARK = re.compile(r"'*\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|'.*\\")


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
    """Mark a formula, or text with control codes, by a leading `'`, and spell out the codes.

    Different texts stay different: removing the mark and the escapes gives back the text.
    """
    is_plain = printable(text) == text and not _NEEDS_MARK.match(text)
    return text if is_plain else "'" + printable(text.replace("\\", "\\\\"))
