"""The names and the JSON layout of the files in a run folder, which reports share."""

import json
import re
from pathlib import Path

from scc_agents.io.output import writing_to
from scc_agents.loading.loading import MODEL, RUN_RECORD
from scc_env.checks import InputError

REPORT = "a report"  # the kind of results that a run folder holds
REPORT_FILES = ("report.json", "report.md", "report.html")


def as_json(document: object) -> str:
    """Format a document as indented JSON, with each list of numbers on one line."""
    text = json.dumps(document, indent=2, allow_nan=False)
    return re.sub(r"\[\n[-+.,\deE\s]+\]", lambda m: json.dumps(json.loads(m[0])), text) + "\n"


def refuse_run_folder(folder: Path) -> None:
    """Raise an `InputError` if the folder already holds a run."""
    with writing_to(folder):
        if (folder / RUN_RECORD).exists() or (folder / MODEL).exists():
            raise InputError(f"{folder} already holds a run: name another folder, or delete it")
