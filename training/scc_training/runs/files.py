"""Writing files so that a crash leaves the old one or the new, and claiming folders for them."""

import json
import os
import re
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from scc_agents.policies.loading import MODEL, RUN_RECORD
from scc_env.checks import InputError


def write_atomically(path: Path, content: bytes | str) -> None:
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def as_json(document: object) -> str:
    """Indented, but with each list of numbers on one line."""
    text = json.dumps(document, indent=2, allow_nan=False)
    return re.sub(r"\[\n[-+.,\deE\s]+\]", lambda m: json.dumps(json.loads(m[0])), text) + "\n"


@contextmanager
def _writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        blocked = isinstance(error, FileExistsError | NotADirectoryError)
        cause = "a file is in the way" if blocked else error.strerror
        raise InputError(f"cannot write to {folder} ({cause}): choose a writable folder") from error


def writable_folder(folder: Path) -> Path:
    with _writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    return folder


def numbered_folder(parent: Path, stem: str) -> Path:
    """Make `stem_1`, or the next after those there. Making it is the claim, so none is shared."""
    names = (
        re.fullmatch(rf"{re.escape(stem)}_(\d+)", p.name) for p in writable_folder(parent).iterdir()
    )
    for number in count(max((int(name[1]) for name in names if name), default=0) + 1):
        folder = parent / f"{stem}_{number}"
        with _writing_to(folder), suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def refuse_run_folder(folder: Path) -> None:
    with _writing_to(folder):
        if (folder / RUN_RECORD).exists() or (folder / MODEL).exists():
            raise InputError(f"{folder} already holds a run: give --out another folder")


def claim_for_run(folder: Path, record: object) -> None:
    """Write the first record. Of two runs that try this at once, one is refused."""
    refuse_run_folder(folder)
    try:
        with (writable_folder(folder) / RUN_RECORD).open("x", encoding="utf-8") as file:
            file.write(as_json(record))
    except FileExistsError:
        refuse_run_folder(folder)
        raise
