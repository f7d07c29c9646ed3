"""Listing a student's folder without what systems and tools leave in it."""

from collections.abc import Iterator
from pathlib import Path

_DEEPEST = 4  # how many folders deep an entry is searched
# What file managers, zips and tools make. Nobody hands it in.
_SYSTEM_FILES = {
    *("__macosx", ".ds_store", "thumbs.db", "desktop.ini", "icon\r", "$recycle.bin", "lost+found"),
    *("system volume information", "__pycache__", ".ipynb_checkpoints", ".git", "node_modules"),
}
_VIRTUAL_ENV = {"pyvenv.cfg", "bin", "scripts", "lib", "lib64", "include", "share", "etc"}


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
    """What `own_files` gives, without hidden files and backups."""
    return [path for path in own_files(folder) if not is_hidden(path)]


def levels(folder: Path) -> Iterator[list[Path]]:
    """The files at each depth of a folder, from the top down."""
    folders = [folder]
    for _ in range(_DEEPEST + 1):
        found = [path for each in folders for path in contents(each)]
        yield [path for path in found if path.is_file()]
        folders = [path for path in found if path.is_dir()]
