"""Sorting all that is in a class's folder into entries, and items that cannot be graded."""

import os
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from scc_agents.io.output import MANIFEST
from scc_agents.loading.source import CODE
from scc_env.checks import InputError
from scc_training.report.files import GRADES
from scc_training.report.roster import PAGES

# What file managers, zips and tools make. Nobody hands it in.
_SYSTEM_FILES = {
    *("__macosx", ".ds_store", "thumbs.db", "desktop.ini", "icon\r", "$recycle.bin", "lost+found"),
    *("system volume information", "__pycache__", ".ipynb_checkpoints", ".git", "node_modules"),
}
_VIRTUAL_ENV = {"pyvenv.cfg", "bin", "scripts", "lib", "lib64", "include", "share", "etc"}
# Canvas names a download STUDENT_[LATE_]USERID_FILEID_NAME, and adds -1 to a NAME seen before.
CANVAS_NAME = re.compile(r"([^_]+)_(?:LATE_|late_)?(\d+)_\d{5,}_(.+)")
_MISNAMED_CODE = re.compile(r"(.+)\.(py|ipynb)\.(txt|json)", re.IGNORECASE)


@dataclass(frozen=True)
class HandedIn:
    """One student's file or folder, or else their files from Canvas, by their original names."""

    path: Path
    canvas_files: dict[str, Path] = field(default_factory=dict)


def find_entries(
    folder: Path, out: Path | None = None
) -> tuple[dict[str, HandedIn], dict[str, str]]:
    """The entries by name, and for each other item the reason why it is no entry."""
    if not folder.is_dir():
        hint = ": unpack it first" if folder.suffix.lower() == ".zip" and folder.exists() else ""
        raise InputError(f"{folder} is not a folder{hint}")
    names: dict[Path, str] = {}
    canvas: dict[str, dict[str, Path]] = {}
    not_graded: dict[str, str] = {}
    for path in sorted(folder.iterdir()):
        if is_system_file(path):
            continue
        if out and path.resolve() == out.resolve():
            if path.is_dir() and contents(path) and not _holds_results(path):
                not_graded[path.name] = "the results are written to this folder"
        elif not is_hidden(path) and path.is_file() and (found := CANVAS_NAME.fullmatch(path.name)):
            files = canvas.setdefault(student := f"{found[1]}_{found[2]}", {})
            if not files:
                names[path] = student
            files[path.name if found[3] in files else found[3]] = path
        elif reason := _why_no_entry(path):
            not_graded[path.name] = reason
        else:
            misnamed = _MISNAMED_CODE.fullmatch(path.name)
            names[path] = path.name if path.is_dir() else misnamed[1] if misnamed else path.stem
    if not names:
        raise InputError(f"{folder} holds no .py file, notebook, model or folder to grade")
    parts = {path: files for files in canvas.values() for path in files.values()}
    while clashes := {name for name, uses in Counter(names.values()).items() if uses > 1}:
        names |= {path: path.name for path, name in names.items() if name in clashes}
    return {name: HandedIn(path, parts.get(path, {})) for path, name in names.items()}, not_graded


def _why_no_entry(path: Path) -> str | None:
    if is_hidden(path):
        return "a hidden file or folder, or an editor's backup"
    if not path.is_dir():
        gradable = path.suffix.lower() in (*CODE, ".zip") or is_misnamed_code(path)
        is_entry = gradable and path.name != "__init__.py"
        return None if is_entry else "it is no .py file, notebook, zip or folder of a student's"
    if not os.access(path, os.R_OK | os.X_OK):
        return None  # grading it gives the reason
    inside = contents(path)
    if not inside and (path / "pyvenv.cfg").exists():
        return "a virtual environment, with nothing else in it"
    if _holds_results(path) or (path.name == "reports" and any(map(_holds_results, inside))):
        return "it holds results that scc-env wrote"
    return None


def _holds_results(folder: Path) -> bool:
    """A student's folder may hold a report beside their work."""
    if not folder.is_dir() or any(p.suffix.lower() in (*CODE, ".zip") for p in contents(folder)):
        return False
    is_class = (folder / GRADES).exists() and (folder / PAGES).exists()
    return is_class or (folder / MANIFEST).exists() or folder.name.startswith("ShipCaptainCrew")


def is_misnamed_code(path: Path) -> bool:
    """Such as ann.py.txt, as Notepad saves it, or ann.ipynb.json, as Safari does."""
    return bool(_MISNAMED_CODE.fullmatch(path.name))


def is_system_file(path: Path) -> bool:
    name = path.name.lower()
    return name in _SYSTEM_FILES or name.startswith("._") or name.endswith(":zone.identifier")


def is_hidden(path: Path) -> bool:
    is_backup = path.name.startswith("~$") or path.name.endswith(("~", "#"))
    return path.name.startswith(".") or (is_backup and not path.is_dir())


def own_files(folder: Path) -> list[Path]:
    """What is in a folder, but for system files and the parts of a virtual environment."""
    paths = [path for path in sorted(folder.iterdir()) if not is_system_file(path)]
    if (folder / "pyvenv.cfg").exists():
        return [path for path in paths if path.name.lower() not in {*_VIRTUAL_ENV, "cachedir.tag"}]
    return paths


def contents(folder: Path) -> list[Path]:
    """Those of its own files that are in plain view."""
    return [path for path in own_files(folder) if not is_hidden(path)]
