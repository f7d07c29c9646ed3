"""A report's files."""

import json
from collections.abc import Mapping
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from scc_agents.io.output import ResultsFolder, numbered_folder
from scc_training.report import document
from scc_training.report.data import Report
from scc_training.report.markdown import as_markdown
from scc_training.report.page.html import as_html
from scc_training.runs.run_files import REPORT, REPORT_FILES

PRINTED = "printed"  # the folder of what their code printed
GRADES = "grades.csv"
CLASS_GRADES = "a class's grades"  # a kind of results


def results_folder(out: Path | None, stem: str, kind: str = REPORT) -> ResultsFolder:
    """Return the folder to write to: `out`, or else a new folder under reports/."""
    return ResultsFolder(out or numbered_folder(Path("reports"), stem), kind)


def index_files(report: Report) -> dict[str, str]:
    whole = document.full(report)
    contents = _as_json(report) + "\n", as_markdown(whole), as_html(whole)
    return dict(zip(REPORT_FILES, contents, strict=True))


def report_files(report: Report) -> dict[str, str]:
    """Return a report's files by name, with the page of each policy that has one."""
    pages = {e.page: as_html(document.own_page(e, report)) for e in report.graded if e.page}
    return pages | index_files(report)


def printed_files(printed: Mapping[str, str], links: Mapping[str, str]) -> dict[str, str]:
    """A text file for each name that printed anything, named as its page is."""
    return {printed_file(links[name]): text for name, text in printed.items() if text}


def printed_file(page: str) -> str:
    return f"{PRINTED}/{Path(page).stem}.txt"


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
