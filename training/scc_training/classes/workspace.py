"""A copy of each entry to run in, so that nothing it does can change what was handed in."""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scc_agents.loading.archive import MAX_BYTES
from scc_agents.loading.source import CODE
from scc_env.checks import InputError
from scc_training.classes.entries import HandedIn
from scc_training.classes.listing import own_files
from scc_training.classes.main_file import listed, main_file
from scc_training.classes.uploads import GRADABLE, MISNAMED

_TOO_LARGE = "it holds more than 1 GiB"


class Workspace(NamedTuple):
    file: Path  # to grade
    name: str  # of that file, as it was handed in
    notes: tuple[str, ...] = ()


def make_workspace(entry: HandedIn, function: str, scratch: Path) -> Workspace:
    """Copy an entry into `scratch`, and choose its file. A lone model stays where it is."""
    path, copy = entry.path, scratch / entry.path.name
    others: list[Path] = []
    if entry.files:
        copy.mkdir()
        for name, source in entry.files.items():
            shutil.copyfile(source, copy / name)
        file, others = main_file(copy, function)
        name = entry.files[file.name].name
    elif path.is_dir():
        _copy(path, copy)
        file, others = main_file(copy, function)
        name = listed([file], scratch)
    elif MISNAMED.fullmatch(path.name):
        raise InputError(f"its file is named {path.name}: rename it to {path.stem}")
    elif path.suffix.lower() in CODE:
        file, name = shutil.copyfile(path, copy), path.name
    else:
        file, name = path, path.name
    unpacked = scratch / f"{path.name}.unpacked"
    notes = _notes_on(others, copy)
    if _unpack(file, unpacked):
        file, others = main_file(unpacked, function)
        name = f"{name}/{listed([file], unpacked)}"
        notes += _notes_on(others, unpacked)
    for own_name, source in entry.shared.items():  # A student's folder finds them at ../NAME.
        if not (target := (copy if entry.files else scratch) / own_name).exists():
            with suppress(InputError, OSError):  # If it is needed, the code will say so.
                _copy(source, target)
    return Workspace(file, name, notes)


def _notes_on(others: list[Path], folder: Path) -> tuple[str, ...]:
    return (f"It also holds {listed(others, folder)}, which was not graded.",) if others else ()


def _unpack(file: Path, folder: Path) -> bool:
    """Unpack a zipped folder. A model stays whole, and so does a zip that cannot be opened."""
    if file.suffix.lower() != ".zip" or not zipfile.is_zipfile(file):
        return False
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            if not any(member.filename.lower().endswith(GRADABLE) for member in members):
                return False
            if sum(member.file_size for member in members) > MAX_BYTES:
                raise ValueError(_TOO_LARGE)
            for member in members:
                member.filename = member.filename.replace("\\", "/")  # as Windows can write it
                archive.extract(member, folder)
    except Exception as error:  # zipfile has no one error for a damaged file
        raise InputError(f"cannot unpack {file.name}: {error}") from error
    return True


def _copy(source: Path, target: Path) -> None:
    """Copy a file or folder. A link becomes its target, since code could write through it."""
    paths = list(_walk(source, (source.parent.resolve(),)))
    if sum(path.stat().st_size for path in paths) > MAX_BYTES:
        raise InputError(_TOO_LARGE)
    for path in paths:
        if path.is_dir():
            (target / path.relative_to(source)).mkdir()
        else:
            shutil.copyfile(path, target / path.relative_to(source))


def _walk(path: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Each file and folder, parents first. A link that leads back up is left out."""
    if path.is_file():
        yield path
    elif path.is_dir() and not any(each.is_relative_to(path.resolve()) for each in above):
        yield path
        for each in own_files(path):
            yield from _walk(each, (*above, path.resolve()))
