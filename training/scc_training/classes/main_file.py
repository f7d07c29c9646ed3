"""Choosing the file to grade in a student's folder."""

import ast
import re
import warnings
from collections.abc import Collection, Sequence
from pathlib import Path

from scc_agents.loading.loading import MODEL
from scc_agents.loading.source import CODE, text_of
from scc_env.checks import InputError
from scc_training.classes.listing import contents, levels

_IMPORT = re.compile(
    r"""(?:^|;|try:)\s*(?:from +([\w.]+)(?= +import )|import |%run(?: -\w+)* )([^#;\n]*)""",
    re.MULTILINE,
)
HANDED_OUT = re.compile(r"starter|template|skeleton", re.IGNORECASE)


def function_name(name: str) -> str:
    if not isinstance(name, str) or not name.isidentifier():
        raise InputError(f"the function must be a name such as 'play', not {name!r}")
    return name


def main_file(folder: Path, function: str) -> tuple[Path, list[Path]]:
    """The file to grade, and any others that might have been meant.

    That is the code that has `function`, or else the model, nearest the top.
    """
    by_depth = list(levels(folder))
    texts = {f: text_of(f) for files in by_depth for f in files if f.suffix.lower() in CODE}
    defining = [file for file, text in texts.items() if _defines(text, function)]
    for files in by_depth:
        zips = [file for file in files if file.suffix.lower() == ".zip"]
        final = [f for f in zips if f.name == MODEL or f.name.startswith("ShipCaptainCrew")]
        code = _with_function({file: texts.get(file, "") for file in files}, function)
        found = code or final or zips
        if len(found) > 1:
            raise InputError(f"it holds several policies ({listed(found, folder)}): keep one")
        if found:
            text = texts.get(found[0], "")
            others = [f for f in (*defining, *zips) if f != found[0]]
            return found[0], [f for f in others if not re.search(rf"\b{re.escape(f.stem)}\b", text)]
    if len(texts) == 1:
        return next(iter(texts)), []  # running it will tell what is wrong
    if texts:
        raise InputError(f"none of {listed(list(texts), folder)} defines {function!r}")
    held = listed(contents(folder), folder)
    raise InputError(f"it holds no .py file, notebook or model{held and ', only '}{held}")


def defines_at_top(folder: Path, function: str) -> bool:
    """Whether a file at the top of the folder defines or imports the function."""
    return any(provides(text_of(file), function) for file in contents(folder))


def listed(paths: Sequence[Path], folder: Path) -> str:
    return first_few([path.relative_to(folder).as_posix() for path in paths], 5)


def first_few(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def _with_function(texts: dict[Path, str], function: str) -> list[Path]:
    """Of the files in one level, those that define the function or import it from another level.

    A helper of another such file gives way, and so does one that is named as starter code.
    """
    stems = {file.stem for file in texts}
    found = [file for file, text in texts.items() if provides(text, function, stems)]
    imported = {name for file in found for name in imports(texts[file]) - {file.stem}}
    found = [file for file in found if file.stem not in imported] or found
    return [file for file in found if not HANDED_OUT.search(file.stem)] or found


def imports(text: str) -> set[str]:
    """The top-level names of the modules that the code imports, or runs with `%run`."""
    lists = (source or rest for source, rest in _IMPORT.findall(text))
    return {name for each in lists for name in re.findall(r"""(?:^|,)[\s./'"]*([\w-]+)""", each)}


def provides(text: str, function: str, neighbours: Collection[str] = ()) -> bool:
    """Whether the code defines the function, or imports it from a module not in `neighbours`."""
    takes = re.compile(rf"\b{function}\b(?! as)")
    sources = (source for source, rest in _IMPORT.findall(text) if source and takes.search(rest))
    return any(source not in neighbours for source in sources) or _defines(text, function)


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
