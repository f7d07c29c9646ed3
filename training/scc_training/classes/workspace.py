"""A folder of its own for each entry, so that two which write the same file never meet."""

import os
import re
import shutil
import sys
import zipfile
from importlib.machinery import PathFinder
from pathlib import Path

from scc_agents.policies.archive import MAX_BYTES
from scc_env.checks import InputError
from scc_training.classes.finding import is_litter, policy_file, text_of
from scc_training.classes.source import CODE


def lay_out(entry: Path, function: str, scratch: Path) -> Path:
    """The file to grade. A folder stays where it is; a lone file or a zip goes to `scratch`."""
    if entry.is_dir():
        file = policy_file(entry, function)
    elif entry.suffix.lower() in CODE:
        return _copy_with_neighbours(entry, scratch)
    else:
        file = entry
    return policy_file(scratch, function) if _unpack(file, scratch) else file


def _unpack(file: Path, scratch: Path) -> bool:
    """Unpack a zipped folder. A model stays whole, and so does a zip that cannot be opened."""
    if file.suffix.lower() != ".zip" or not zipfile.is_zipfile(file):
        return False
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            if not any(member.filename.lower().endswith((*CODE, ".zip")) for member in members):
                return False
            if sum(member.file_size for member in members) > MAX_BYTES:
                raise ValueError("it holds more than 1 GiB")
            for member in members:
                member.filename = member.filename.replace("\\", "/")  # as Windows can write it
                archive.extract(member, scratch)
    except Exception as error:  # zipfile has no one error for a damaged file
        raise InputError(f"cannot unpack {file.name}: {error}") from error
    return True


def _copy_with_neighbours(file: Path, scratch: Path) -> Path:
    """Copy a file, with the data and helpers beside it that its code names."""
    others = set(os.listdir(file.parent)) - {file.name}  # noqa: PTH208 (a class can be large)
    waiting = [file]
    shutil.copyfile(file, scratch / file.name)
    while waiting:
        text = text_of(waiting.pop()).replace('"', "'")
        words = {*re.findall(r"\w+", text), *re.findall(r"[\w-]+", text), file.stem}
        named = {name for name in others if name.rsplit(".", 1)[0] in words or f"{name}'" in text}
        others -= named
        for path in (file.parent / name for name in named):
            if is_litter(path) or _hides_a_library(path):
                continue
            try:
                _copy(path, scratch / path.name)
            except OSError:  # it may be a classmate's. If it is needed, the code will say so.
                continue
            waiting += [path] if path.suffix.lower() in CODE else []
    return scratch / file.name


def _copy(source: Path, target: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, copy_function=shutil.copyfile)
    else:
        shutil.copyfile(source, target)


def _hides_a_library(path: Path) -> bool:
    """A classmate's random.py must not stand in for the real one."""
    if path.suffix != ".py" and not (path / "__init__.py").exists():
        return False
    elsewhere = [each for each in sys.path if Path(each).resolve() != path.parent.resolve()]
    return path.stem in sys.stdlib_module_names or bool(PathFinder.find_spec(path.stem, elsewhere))
