"""Claiming a folder for a run, and the layout of its JSON."""

import json
import os
import re
from pathlib import Path

from scc_agents.io.output import ResultsFolder, writable_folder, write_atomically, writing_to
from scc_agents.loading.loading import MODEL, RUN_RECORD
from scc_env.checks import InputError

REPORT = "a report"  # the kind of results that a run folder holds
REPORT_FILES = ("report.json", "report.md", "report.html")
_WRITTEN_LATER = ("best_model.zip", *REPORT_FILES)


def as_json(document: object) -> str:
    """Indented, but with each list of numbers on one line."""
    text = json.dumps(document, indent=2, allow_nan=False)
    return re.sub(r"\[\n[-+.,\deE\s]+\]", lambda m: json.dumps(json.loads(m[0])), text) + "\n"


def refuse_run_folder(folder: Path) -> None:
    """Keep new files out of a folder that holds a run."""
    with writing_to(folder):
        if (folder / RUN_RECORD).exists() or (folder / MODEL).exists():
            raise InputError(f"{folder} already holds a run: name another folder, or delete it")


def claim_for_run(folder: Path, record: object) -> None:
    """Write the first record, whole or not at all. Of two that try at once, one is refused."""
    refuse_run_folder(folder)
    for name in _WRITTEN_LATER:
        if os.path.lexists(folder / name):
            raise InputError(f"{folder} already holds {name}: move it, or name another folder")
    ResultsFolder(folder, REPORT).check(REPORT_FILES)
    path = writable_folder(folder) / RUN_RECORD
    with writing_to(folder):
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            refuse_run_folder(folder)
            raise
    try:
        write_atomically(path, as_json(record))
    except BaseException:
        path.unlink()
        raise
