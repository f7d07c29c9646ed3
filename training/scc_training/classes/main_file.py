"""Choosing the file to grade in a student's folder."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from scc_agents.loading.loading import MODEL
from scc_agents.loading.source import CODE, text_of
from scc_env.checks import InputError
from scc_training.classes.entries import contents

_DEEPEST = 4  # folders within an entry
_IMPORT = re.compile(r"^\s*(?:from|import|%run(?: -\w+)*)\s+([\w./]+)(.*)", re.MULTILINE)
_HANDED_OUT = re.compile(r"starter|template|skeleton", re.IGNORECASE)


def function_name(name: str) -> str:
    if not isinstance(name, str) or not name.isidentifier():
        raise InputError(f"the function must be a name such as 'play', not {name!r}")
    return name


def main_file(folder: Path, function: str) -> tuple[Path, list[Path]]:
    """The file to grade, and any others that might have been meant.

    That is the code that has `function`, or else the model, nearest the top.
    """
    levels = list(_levels(folder))
    texts = {f: text_of(f) for files in levels for f in files if f.suffix.lower() in CODE}
    defining = [file for file, text in texts.items() if _defines(text, function)]
    for files in levels:
        zips = [file for file in files if file.suffix.lower() == ".zip"]
        final = [f for f in zips if f.name == MODEL or f.name.startswith("ShipCaptainCrew")]
        code = _with_function({file: texts.get(file, "") for file in files}, defining, function)
        found = code or final or zips
        if len(found) > 1:
            raise InputError(f"it holds several policies ({listed(found, folder)}): keep one")
        if found:
            text = texts.get(found[0], "")
            others = [f for f in (*defining, *final) if f != found[0]]
            return found[0], [f for f in others if not re.search(rf"\b{re.escape(f.stem)}\b", text)]
    if len(texts) == 1:
        return next(iter(texts)), []  # running it will tell what is wrong
    if texts:
        raise InputError(f"none of {listed(list(texts), folder)} defines {function!r}")
    held = listed(contents(folder), folder)
    raise InputError(f"it holds no .py file, notebook or model{held and ', only '}{held}")


def defines_at_top(folder: Path, function: str) -> bool:
    code = (file for file in contents(folder) if file.suffix.lower() in CODE)
    return any(_defines(t, function) or _sources(t, function) for t in map(text_of, code))


def _levels(folder: Path) -> Iterator[list[Path]]:
    folders = [folder]
    for _ in range(_DEEPEST + 1):
        found = [path for each in folders for path in contents(each)]
        yield [path for path in found if path.is_file()]
        folders = [path for path in found if path.is_dir()]


def listed(paths: Sequence[Path], folder: Path, most: int = 5) -> str:
    names = [path.relative_to(folder).as_posix() for path in paths]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def _with_function(texts: dict[Path, str], defining: list[Path], function: str) -> list[Path]:
    """Of the files in one level, those that define the function or import it from another level.

    A helper of another such file gives way, and so does one that is named as starter code.
    """
    stems = {file.stem for file in texts}
    found = [f for f in texts if f in defining or _sources(texts[f], function) - stems]
    imported = {
        name.removesuffix(".py")
        for file in found
        for name, _ in _IMPORT.findall(texts[file])
        if name != file.stem
    }
    found = [file for file in found if file.stem not in imported] or found
    return [file for file in found if not _HANDED_OUT.search(file.stem)] or found


def _sources(text: str, function: str) -> set[str]:
    """The modules from which the code imports the function."""
    takes = re.compile(rf" import [^#]*\b{function}\b(?! as)")
    return {name for name, rest in _IMPORT.findall(text) if takes.match(rest)}


def _defines(text: str, function: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes: list[ast.AST] = [ast.parse(text)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # it may hold IPython's magics
        return bool(re.search(rf"^(def +{function}\b|{function} *[=:])", text, re.MULTILINE))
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
