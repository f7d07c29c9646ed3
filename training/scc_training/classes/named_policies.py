"""Policies that are named outright. Their code runs apart too, but in the caller's folder."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from glob import glob
from pathlib import Path

from scc_agents.io.output import sha256_of
from scc_agents.io.progress import progress
from scc_agents.loading.loading import MODEL, RUN_RECORD
from scc_agents.loading.source import CODE
from scc_env.checks import InputError
from scc_env.table import Table
from scc_training.classes.listing import is_hidden, is_system_file
from scc_training.classes.main_file import defines_at_top, main_file
from scc_training.classes.proxies import enter_code
from scc_training.processes.remote_code import CodeRunner, RemoteCode
from scc_training.report.data import Report
from scc_training.report.entrants import Entrant, enter, is_built_in
from scc_training.report.error_text import about


def enter_isolated(
    sources: Sequence[str], table: Table, runner: CodeRunner, function: str
) -> tuple[list[Entrant], dict[str, RemoteCode]]:
    """As `enter`, but with patterns, notebooks and folders of code, which `runner` runs."""
    entrants: dict[str, Entrant] = {}
    remotes = {}
    expanded = dict.fromkeys(each for pattern in sources for each in _matches(pattern))
    with progress("Loading", len(expanded)) as advance:
        for source in expanded:
            try:
                if code := _code_in(source, function):
                    remotes[source] = runner.open(*code, Path.cwd())
                    found = [_entrant(source, remotes[source], table)]
                else:
                    found = enter([source], table)
            except (InputError, OSError) as error:
                found = [Entrant(source, error=about(error, source))]
            entrants |= {entrant.name: entrant for entrant in found}
            advance()
    return list(entrants.values()), remotes


def _entrant(source: str, remote: RemoteCode, table: Table) -> Entrant:
    code = remote.launch.code
    sha256 = sha256_of(code) if isinstance(code, Path) else None
    return replace(enter_code(source, remote, table), sha256=sha256)


def note_what_ran(report: Report, remotes: Mapping[str, RemoteCode]) -> None:
    """Add to each entry what was skipped, and the file that was chosen from a folder."""
    for entry in report.graded:
        if remote := remotes.get(entry.name):
            entry.skipped, code = remote.skipped, remote.launch.code
            if isinstance(code, Path) and code.name not in entry.name:
                entry.file = code.name


def split_function(source: str) -> tuple[str, str | None]:
    """The two parts of "where:name", unless the whole is a path."""
    where, _, name = source.rpartition(":")
    is_split = where and name.isidentifier() and not os.path.lexists(_path(source))
    return (where, name) if is_split else (source, None)


def _path(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser raises on "~nobody")


def _is_pattern(where: str) -> bool:
    return bool(re.search(r"[*?[]", where)) and not os.path.lexists(_path(where))


def _matches(source: str) -> list[str]:
    """Windows' shells leave patterns alone, and no shell can expand "s*.py:act"."""
    where, name = split_function(source)
    if not _is_pattern(where):
        return [source]
    paths = sorted(map(Path, glob(str(_path(where)), recursive=True)))  # noqa: PTH207
    wanted = [
        path
        for path in paths
        if not (is_hidden(path) or is_system_file(path)) and "__MACOSX" not in path.parts
    ]
    return [f"{path}:{name}" if name else str(path) for path in wanted] or [source]


def _code_in(source: str, function: str) -> tuple[Path | str, str] | None:
    """The file or module, and the function's name. None if it is no code."""
    if is_built_in(source):
        return None
    where, name = split_function(source)
    path, function = _path(where), name or function
    if _is_pattern(where):
        raise InputError(f"no file or folder matches {where}")
    if path.suffix.lower() in CODE and not os.path.isdir(path):  # noqa: PTH112
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
            raise InputError("does not exist", subject=where)
        return path, function
    if name and all(part.isidentifier() for part in where.split(".")):
        return where, name
    is_folder = source.strip() and os.path.isdir(path)  # noqa: PTH112
    if is_folder and (not _holds_runs(path) or defines_at_top(path, function)):
        file, _ = main_file(path, function)
        return (file, function) if file.suffix.lower() in CODE else None
    return None


def _holds_runs(folder: Path) -> bool:
    patterns = (MODEL, RUN_RECORD, f"*/{RUN_RECORD}", "ShipCaptainCrew*.zip")
    return any(any(folder.glob(pattern)) for pattern in patterns)
