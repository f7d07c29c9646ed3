"""The entries of a class's folder, and the one file in each that holds the policy."""

import ast
import os
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from scc_agents.policies.loading import MODEL
from scc_env.checks import InputError
from scc_training.classes.source import CODE, cells_of

GRADES = "grades.csv"
_LITTER = {
    *("__macosx", "__pycache__", "__init__.py", "thumbs.db", "desktop.ini", "icon\r"),
    *("$recycle.bin", "system volume information", "lost+found", "node_modules"),
}
_DEEPEST = 4  # folders within an entry
_IMPORT = re.compile(r"^\s*(?:from|import)\s+(\w+)", re.MULTILINE)


def contents(folder: Path) -> list[Path]:
    """What is in a folder, but for the litter of file managers, editors, zips and Python."""
    return [path for path in sorted(folder.iterdir()) if not is_litter(path)]


def is_litter(path: Path) -> bool:
    name = path.name.lower()
    return (
        name in _LITTER
        or name.startswith((".", "~$"))
        or name.endswith(("~", "#", ".pyc", ".swp", ":zone.identifier"))
        or os.path.isfile(path / "pyvenv.cfg")  # noqa: PTH113 (Path.is_file raises if it is locked)
    )


def find_entries(folder: Path, out: Path | None = None) -> tuple[dict[str, Path], list[Path]]:
    """The entries by name, and the other files. Reports are neither."""
    if not folder.is_dir():
        hint = ": unpack it first" if folder.suffix.lower() == ".zip" and folder.exists() else ""
        raise InputError(f"{folder} is not a folder{hint}")
    found = [path for path in contents(folder) if not _holds_reports(path, out)]
    entries = [path for path in found if path.is_dir() or path.suffix.lower() in (*CODE, ".zip")]
    if not entries:
        raise InputError(f"{folder} holds no .py file, notebook, model or folder to grade")
    names = {path: path.name if path.is_dir() else path.stem for path in entries}
    while clashes := {name for name, uses in Counter(names.values()).items() if uses > 1}:
        names |= {path: path.name for path, name in names.items() if name in clashes}
    others = [path for path in found if path not in names]
    return {name: path for path, name in names.items()}, others


def _holds_reports(path: Path, out: Path | None) -> bool:
    if out and path.resolve() == out.resolve():
        return True
    if path.name == "reports":  # where they go by default
        return path.is_dir() and all(p.name.startswith("ShipCaptainCrew") for p in contents(path))
    return all(os.path.exists(path / name) for name in (GRADES, "students"))  # noqa: PTH110


def function_name(name: str) -> str:
    if not isinstance(name, str) or not name.isidentifier():
        raise InputError(f"the function must be a name such as 'play', not {name!r}")
    return name


def policy_file(folder: Path, function: str) -> Path:
    """The code that defines `function`, or else the model, nearest the top. It never guesses."""
    code: list[Path] = []
    for files in _levels(folder):
        here = [file for file in files if file.suffix.lower() in CODE]
        code += here
        zips = [file for file in files if file.suffix.lower() == ".zip"]
        final = [f for f in zips if f.name == MODEL or f.name.startswith("ShipCaptainCrew")]
        found = _defining(here, function) or final or zips
        if len(found) > 1:
            raise InputError(f"it holds several policies ({listed(found, folder)}): keep one")
        if found:
            return found[0]
    if len(code) == 1:
        return code[0]  # running it will tell what is wrong
    if code:
        raise InputError(f"none of {listed(code, folder)} defines {function!r}")
    held = listed(contents(folder), folder)
    raise InputError(f"it holds no .py file, notebook or model{held and ', only '}{held}")


def _levels(folder: Path) -> Iterator[list[Path]]:
    folders = [folder]
    for _ in range(_DEEPEST + 1):
        found = [path for each in folders for path in contents(each)]
        yield [path for path in found if path.is_file()]
        folders = [path for path in found if path.is_dir()]


def listed(paths: Sequence[Path], folder: Path, most: int = 5) -> str:
    names = [path.relative_to(folder).as_posix() for path in paths]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def text_of(file: Path) -> str:
    """A file's code, or nothing if it cannot be read: running it gives the reason."""
    try:
        return "\n".join(cell.code for cell in cells_of(file))
    except (InputError, OSError):
        return ""


def _defining(files: Sequence[Path], function: str) -> list[Path]:
    """Of those that define the function, the ones that are not a helper of another."""
    texts = {file: text for file in files if _defines(text := text_of(file), function)}
    imported = {
        name for file, text in texts.items() for name in _IMPORT.findall(text) if name != file.stem
    }
    return [file for file in texts if file.stem not in imported] or list(texts)


def _defines(text: str, function: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes: list[ast.AST] = [ast.parse(text)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return bool(re.search(rf"^(def +)?{function}\b", text, re.MULTILINE))
    while nodes:
        match node := nodes.pop():
            case ast.FunctionDef(name=name) | ast.Name(id=name, ctx=ast.Store()):
                if name == function:
                    return True
            case ast.ClassDef() | ast.Lambda():
                pass
            case _:
                nodes += ast.iter_child_nodes(node)
    return False
