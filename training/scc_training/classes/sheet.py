"""grades.csv, in which no name or message can act as a formula."""

import csv
import io
import re
from collections.abc import Iterable

from scc_agents.terminal import one_line
from scc_training.report.data import Entry

COLUMNS = ("name", "status", "value", "regret", "message")
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")  # also in their full-width forms


def as_csv(entries: Iterable[Entry]) -> bytes:
    sheet = io.StringIO()
    csv.writer(sheet).writerow(COLUMNS)
    csv.writer(sheet, quoting=csv.QUOTE_NONNUMERIC).writerows(
        (_as_text(e.name), e.status, e.value, e.regret, _as_text(e.message)) for e in entries
    )
    text = sheet.getvalue()
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # Excel needs the mark


def _as_text(text: str) -> str:
    text = one_line(text)
    return f"'{text}" if _FORMULA.match(text) else text
