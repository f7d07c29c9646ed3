"""Writing files so that a crash leaves the old one or the new, and claiming folders for them."""

import errno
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

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace the file whole, or leave it as it was and raise an `OSError` that names it."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        failure = type(error)(_cannot_write(path, error))
        failure.errno = error.errno
        raise failure from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _cannot_write(path: Path, error: OSError) -> str:
    blocked = isinstance(error, FileExistsError | NotADirectoryError)
    cause = "a file is in the way" if blocked else error.strerror or error
    cure = "make room on the disk" if error.errno in _NO_ROOM else "choose a writable folder"
    return f"cannot write to {path} ({cause}): {cure}"


def as_json(document: object) -> str:
    """Indented, but with each list of numbers on one line."""
    text = json.dumps(document, indent=2, allow_nan=False)
    return re.sub(r"\[\n[-+.,\deE\s]+\]", lambda m: json.dumps(json.loads(m[0])), text) + "\n"


@contextmanager
def _writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(_cannot_write(folder, error)) from error


def writable_folder(folder: Path) -> Path:
    """Make the folder if need be, and prove that it takes a file."""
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
    """Keep new files out of a folder that holds a run."""
    with _writing_to(folder):
        if (folder / RUN_RECORD).exists() or (folder / MODEL).exists():
            raise InputError(f"{folder} already holds a run: name another folder, or delete it")


def claim_for_run(folder: Path, record: object) -> None:
    """Write the first record, whole or not at all. Of two that try at once, one is refused."""
    refuse_run_folder(folder)
    path = writable_folder(folder) / RUN_RECORD
    with _writing_to(folder):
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
