"""Writing files safely: whole or not at all, and never over a file that we did not write."""

import errno
import hashlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

from scc_agents.io.signals import stop_signals_deferred
from scc_env.checks import InputError

MARK = "Written by scc-env"  # in a file that stands alone, such as a picture or a page
MANIFEST = ".scc-env.json"  # in a folder of results: their kind, and the SHA-256 of each file
_DRAFTS, _LOCK = ".scc-env-drafts", ".scc-env-lock"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace the file whole, or leave it as it was and raise an `OSError` that names it."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with _naming(path):
            _write(draft, _as_bytes(content))
            draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


def check_marked_file(path: Path) -> None:
    """Before the work: make the file's folder, and refuse to replace a file that lacks `MARK`."""
    with writing_to(path):
        if os.path.lexists(path) and not (_is_file(path) and MARK.encode() in path.read_bytes()):
            raise InputError(f"{path} is not a file that scc-env wrote: move it, or name another")
    writable_folder(path.parent)


def write_marked_file(path: Path, content: bytes | str) -> None:
    """Write a file whose content includes `MARK`. It may replace only another marked file."""
    assert MARK.encode() in _as_bytes(content)
    check_marked_file(path)
    write_atomically(path, content)


@dataclass(frozen=True)
class ResultsFolder:
    """A folder whose results are replaced all together. Its other files are left alone.

    :param kind: such as "a report". Results of one kind never replace those of another.
    """

    path: Path
    kind: str

    def check(self, names: Iterable[str]) -> None:
        """Before the work: make the folder, and refuse if writing `names` would lose anything."""
        self._ours(names)
        writable_folder(self.path)

    def write(self, files: Mapping[str, bytes | str]) -> None:
        """Replace the earlier results with these files, which are named by their relative paths."""
        contents = {name: _as_bytes(content) for name, content in files.items()}
        new = [(name, hashlib.sha256(data).hexdigest()) for name, data in contents.items()]
        drafts = writable_folder(self.path) / _DRAFTS
        with exclusively(self.path, wait=True), stop_signals_deferred(), ExitStack() as stack:
            old = self._ours(contents)
            shutil.rmtree(drafts, ignore_errors=True)
            stack.callback(shutil.rmtree, drafts, ignore_errors=True)
            # The manifest lists both sets during the swap, so a rerun can mend a power cut.
            steps = [
                (MANIFEST, self._manifest([*old.items(), *new])),
                *contents.items(),
                (MANIFEST, self._manifest(new)),
            ]
            for number, (name, data) in enumerate(steps):
                with _naming(self.path / name):
                    drafts.mkdir(exist_ok=True)
                    _write(drafts / str(number), data)
            folders = {(self.path / name).parent for name in (*old, *contents)} - {self.path}
            for folder in folders:
                writable_folder(folder)
            names = [*(name for name, _ in steps), *old.keys() - contents.keys()]
            with ExitStack() as undo:  # Windows refuses to replace a file that Excel has open.
                for number, name in enumerate(names):
                    with _naming(self.path / name):
                        undo.callback(_swap(drafts / str(number), self.path / name))
                undo.pop_all()
            for folder in folders:
                with suppress(OSError):  # unless it is empty
                    folder.rmdir()

    def _manifest(self, files: list[tuple[str, str]]) -> bytes:
        return json.dumps({"kind": self.kind, "files": files}).encode()

    def _ours(self, wanted: Iterable[str]) -> dict[str, str]:
        """The hash of each file that is as we wrote it. Raises if a wanted file is not."""
        with writing_to(self.path):
            listed = self._listed()
            hashes = {digest for _, digest in listed}
            inside = (n for n, _ in listed if not Path(n).anchor and ".." not in Path(n).parts)
            found = {name: _hash(self.path / name) for name in inside}
            for name in wanted:
                file = self.path / name
                if os.path.lexists(file) and (found.get(name) or _hash(file)) not in hashes:
                    why = "has been changed since scc-env wrote it"
                    why = why if name in found else "is not a file that scc-env wrote"
                    raise InputError(f"{file} {why}: move it, or name another folder")
        return {name: digest for name, digest in found.items() if digest in hashes}

    def _listed(self) -> list[tuple[str, str]]:
        try:
            manifest = json.loads((self.path / MANIFEST).read_bytes())
            kind, listed = manifest["kind"], [(str(a), str(b)) for a, b in manifest["files"]]
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            return []  # Without a sound manifest, no file is known to be ours.
        if kind != self.kind and any((self.path / name).exists() for name, _ in listed):
            raise InputError(f"{self.path} holds {kind}: name another folder, or delete it")
        return listed


def _swap(draft: Path, file: Path) -> Callable[[], object]:
    """Replace a file by its draft, or delete it if it has none. Returns what would undo that."""
    kept = Path(shutil.copy2(file, draft.with_suffix(".old"))) if file.exists() else None
    if draft.exists():
        draft.replace(file)
    else:
        file.unlink()
    return partial(kept.replace, file) if kept else file.unlink


def writable_folder(folder: Path) -> Path:
    """Make the folder if need be, and prove that it takes a file."""
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        # Not with tempfile, which on Windows retries a refusal for hours (CPython gh-66305).
        probe = folder / f".{uuid.uuid4().hex}.tmp"
        probe.touch()
        probe.unlink()
    return folder


def numbered_folder(parent: Path, stem: str) -> Path:
    """Make the next free folder of `stem_1`, `stem_2`... Two callers never get the same folder."""
    pattern = re.compile(rf"{re.escape(stem)}_(\d+)")
    names = (pattern.fullmatch(path.name) for path in writable_folder(parent).iterdir())
    for number in count(max((int(name[1]) for name in names if name), default=0) + 1):
        folder = parent / f"{stem}_{number}"
        with writing_to(folder), suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn an `OSError` in the block into an `InputError` that says the path cannot be written."""
    try:
        yield
    except OSError as error:
        raise InputError(_cannot_write(path, error)) from error


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        failure = type(error)(_cannot_write(path, error))
        failure.errno = error.errno
        raise failure from error


def _cannot_write(path: Path, error: OSError) -> str:
    blocked = isinstance(error, FileExistsError | NotADirectoryError)
    cause = "a file is in the way" if blocked else error.strerror or error
    cure = "make room on the disk" if error.errno in _NO_ROOM else "choose a writable folder"
    if isinstance(error, PermissionError) and os.path.isfile(path):  # noqa: PTH113
        cure = f"close it if another program has it open, or {cure}"
    return f"cannot write to {path} ({cause}): {cure}"


def _as_bytes(content: bytes | str) -> bytes:
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


def _write(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _is_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def sha256_of(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _hash(path: Path) -> str:
    return sha256_of(path) if _is_file(path) else ""


@contextmanager
def exclusively(folder: Path, wait: bool = False) -> Iterator[None]:
    """Keep other commands from writing to a folder. If one is at work there, raise or wait."""
    from filelock import FileLock, Timeout  # The light install has no filelock.

    lock = FileLock(folder / _LOCK, is_singleton=True)  # so that its holder can take it again
    try:
        lock.acquire(blocking=wait)
    except Timeout:
        cure = "wait for it, or name another folder"
        raise InputError(f"another command is writing to {folder}", advice=cure) from None
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            with suppress(OSError):  # Windows refuses, and there the release deletes it.
                (folder / _LOCK).unlink()
        lock.release()
