"""A report's files."""

import json
from contextlib import suppress
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from scc_agents.output import writable_folder, write_atomically
from scc_training.report import document
from scc_training.report.data import Report
from scc_training.report.markdown import as_markdown
from scc_training.report.page.html import as_html

PAGES = "students"  # the folder of the policies' own pages


def write_files(report: Report, folder: Path) -> None:
    """Write report.json, report.md and report.html in place of any earlier report."""
    stale = _pages_listed(folder) - {entry.page for entry in report.graded}
    whole = document.full(report)
    write_atomically(folder / "report.json", _as_json(report) + "\n")
    write_atomically(folder / "report.md", as_markdown(whole))
    write_atomically(folder / "report.html", as_html(whole))
    current = {(entry.page or "").casefold() for entry in report.graded}
    for page in folder.glob(f"{PAGES}/*.html"):
        if (link := f"{PAGES}/{page.name}") in stale and link.casefold() not in current:
            page.unlink()


def write_pages(report: Report, folder: Path) -> None:
    """Write the page of each policy that has one."""
    for entry in report.graded:
        if entry.page:
            writable_folder(folder / PAGES)
            write_atomically(folder / entry.page, as_html(document.own_page(entry, report)))


def _pages_listed(folder: Path) -> set[str | None]:
    """Those of the earlier report. Other files among them are not ours to remove."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        policies = json.loads((folder / "report.json").read_bytes())["policies"]
        return {entry.get("page") for entry in policies}
    return set()


def _as_json(data: Any, indent: str = "") -> str:
    """Indented, but with each grid or list of numbers on one line. A class has millions."""
    data = vars(data) if is_dataclass(data) else data
    inner = indent + "  "
    if isinstance(data, dict) and data:
        items = (f"{inner}{json.dumps(key)}: {_as_json(x, inner)}" for key, x in data.items())
        return "{\n" + ",\n".join(items) + f"\n{indent}}}"
    if isinstance(data, list) and data and _is_nested(data):
        return "[\n" + ",\n".join(inner + _as_json(x, inner) for x in data) + f"\n{indent}]"
    return json.dumps(data, allow_nan=False, default=vars)


def _is_nested(items: list[Any]) -> bool:
    return is_dataclass(items[0]) or isinstance(items[0], dict)
