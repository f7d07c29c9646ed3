"""A copy of each entry to run in, so that nothing it does can change what was handed in."""

import os
import re
import shutil
import sys
import zipfile
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

from scc_agents.loading.archive import MAX_BYTES
from scc_agents.loading.source import CODE, text_of
from scc_env.checks import InputError
from scc_training.classes.entries import (
    CANVAS_NAME,
    HandedIn,
    is_misnamed_code,
    is_system_file,
    own_files,
)
from scc_training.classes.main_file import listed, main_file

_TOO_LARGE = "it holds more than 1 GiB"


class Workspace(NamedTuple):
    file: Path  # to grade
    name: str  # of that file, as it was handed in
    notes: tuple[str, ...] = ()


def make_workspace(entry: HandedIn, function: str, scratch: Path) -> Workspace:
    """Copy an entry into `scratch`, and choose its file. A lone model stays where it is."""
    path, copy = entry.path, scratch / entry.path.name
    others: list[Path] = []
    if entry.canvas_files:
        origins = _copy_from_canvas(entry.canvas_files, copy)
        file, others = main_file(copy, function)
        name = origins[file].name
    elif path.is_dir():
        _copy(path, copy)
        file, others = main_file(copy, function)
        name = listed([file], scratch)
    elif is_misnamed_code(path):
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
    elif file.suffix.lower() in CODE:  # a folder finds what the class shares at ../NAME
        _copy_neighbours(file, path.parent, copy if entry.canvas_files else scratch)
    return Workspace(file, name, notes)


def _notes_on(others: list[Path], folder: Path) -> tuple[str, ...]:
    return (f"It also holds {listed(others, folder)}, which was not graded.",) if others else ()


def _copy_from_canvas(files: dict[str, Path], folder: Path) -> dict[Path, Path]:
    """Give the files their own names again. Returns where each copy came from."""
    folder.mkdir()
    origins: dict[Path, Path] = {}
    for name, path in files.items():
        first = re.sub(r"-\d+(\.\w+)$", r"\1", name)  # its name before it was handed in again
        is_free = first not in files and folder / first not in origins
        names = {first if is_free else name}
        if not name.lower().endswith((*CODE, ".zip")):
            names.add(name)  # data may have had the number all along
        origins |= {shutil.copyfile(path, folder / each): path for each in names}
    return origins


def _unpack(file: Path, folder: Path) -> bool:
    """Unpack a zipped folder. A model stays whole, and so does a zip that cannot be opened."""
    if file.suffix.lower() != ".zip" or not zipfile.is_zipfile(file):
        return False
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            if not any(member.filename.lower().endswith((*CODE, ".zip")) for member in members):
                return False
            if sum(member.file_size for member in members) > MAX_BYTES:
                raise ValueError(_TOO_LARGE)
            for member in members:
                member.filename = member.filename.replace("\\", "/")  # as Windows can write it
                archive.extract(member, folder)
    except Exception as error:  # zipfile has no one error for a damaged file
        raise InputError(f"cannot unpack {file.name}: {error}") from error
    return True


def _copy_neighbours(file: Path, source: Path, target: Path) -> None:
    """Copy the data and helpers in the class's folder that the code names."""
    others = {*os.listdir(source)} - {*os.listdir(target)}  # noqa: PTH208 (a class can be large)
    waiting = [file]
    while waiting:
        text = text_of(waiting.pop()).replace('"', "'")
        words = {*re.findall(r"\w+", text), *re.findall(r"[\w-]+", text), file.stem}
        named = {name for name in others if name.rsplit(".", 1)[0] in words or f"{name}'" in text}
        others -= named
        for path in (source / name for name in named if not CANVAS_NAME.fullmatch(name)):
            if is_system_file(path) or _hides_a_library(path):
                continue
            try:
                _copy(path, target / path.name)
            except (InputError, OSError):  # if it is needed, the code will say so
                continue
            waiting += [path] if path.suffix.lower() in CODE else []


def _copy(source: Path, target: Path) -> None:
    """Links become what they lead to, since the code could write through them."""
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


def _hides_a_library(path: Path) -> bool:
    """A classmate's random.py must not stand in for the real one."""
    if path.suffix != ".py" and not (path / "__init__.py").exists():
        return False
    elsewhere = [each for each in sys.path if Path(each).resolve() != path.parent.resolve()]
    return path.stem in sys.stdlib_module_names or bool(PathFinder.find_spec(path.stem, elsewhere))
