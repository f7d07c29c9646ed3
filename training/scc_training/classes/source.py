"""The Python in a file or a notebook, and running it."""

import ast
import codecs
import json
import re
import sys
import warnings
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from scc_env.checks import InputError

CODE = (".py", ".ipynb")

_TIMED = re.compile(r"(\s*)%time\s+(.*)")
_RUN = re.compile(r"(\s*)%run\s+(?:-\w+\s+)*[\"']?(.+?\.(?:py|ipynb))\b.*")
_MAGIC = re.compile(
    r"(\s*)(?:[%!?].*|[\w.]+\?\??|[\w, ]+=\s*[%!].*|(?:pip|conda|cd|ls|cat|mkdir)\s.*)\s*"
)
_PYTHON_CELLS = ("time", "capture", "prun")


class Cell(NamedTuple):
    """A file is a single cell."""

    label: str  # its file name in tracebacks
    code: str


def cells_of(file: Path) -> list[Cell]:
    data = file.read_bytes()
    if file.suffix.lower() != ".ipynb":
        return [Cell(str(file), _decoded(data, file))]
    try:
        sources = [
            (number, "".join(cell["source"]))
            for number, cell in enumerate(json.loads(data)["cells"], 1)
            if cell["cell_type"] == "code"
        ]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{file.name} is damaged, or is not a Jupyter notebook") from error
    return [Cell(f"{file}, cell {number}", _without_magics(text)) for number, text in sources]


def _decoded(data: bytes, file: Path) -> str:
    try:
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # as PowerShell saves it
            return data.decode("utf-16")
        return decode_source(data)
    except (SyntaxError, UnicodeError) as error:
        raise InputError(f"{file.name} is not UTF-8 text: save it as UTF-8") from error


def _without_magics(text: str) -> str:
    """Plain Python, line for line. Only a line that does not parse is taken for a magic."""
    if magic := re.match(r"(\s*)%%(\w+)(.*)\n?", text):
        body = text[magic.end() :]
        if magic[2] == "writefile" and (words := magic[3].split()):
            mode = "a" if words[0] in ("-a", "--append") else "w"
            name = words[-1].strip("\"'")
            return f"get_ipython().write({name!r}, {mode!r}, {body!r})"
        return f"{magic[1]}\n{_without_magics(body)}" if magic[2] in _PYTHON_CELLS else ""
    lines = re.split(r"\r\n?|\n", text)
    while (index := _first_error(lines)) is not None:
        line = lines[index]
        if timed := _TIMED.fullmatch(line):
            lines[index] = timed[1] + timed[2]
        elif run := _RUN.fullmatch(line):
            lines[index] = f"{run[1]}get_ipython().run({run[2]!r})"
        elif magic := _MAGIC.fullmatch(line):
            while lines[index].endswith("\\") and index + 1 < len(lines):
                lines[index], index = "", index + 1
            lines[index] = f"{magic[1]}pass"
        else:
            break
    return "\n".join(lines)


def _first_error(lines: list[str]) -> int | None:
    """The index of the first line that does not parse."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse("\n".join(lines))
    except SyntaxError as error:
        return min(error.lineno or 1, len(lines)) - 1
    except (ValueError, MemoryError):
        return None
    return None


class _Shell:
    """What notebooks, and scripts exported from them, get from `get_ipython()`."""

    def __init__(self, names: dict[str, Any]) -> None:
        self._names = names

    def run(self, file: str) -> None:
        for cell in cells_of(Path(file).absolute()):
            exec(compile(cell.code, cell.label, "exec"), self._names)

    def write(self, file: str, mode: str, text: str) -> None:
        with Path(file).open(mode, encoding="utf-8") as stream:
            stream.write(f"{text}\n")

    def run_line_magic(self, name: str, line: str) -> None:
        exec(_without_magics(f"%{name} {line}"), self._names)

    def run_cell_magic(self, name: str, line: str, body: str) -> None:
        exec(_without_magics(f"%%{name} {line}\n{body}"), self._names)

    def system(self, command: str) -> None:
        """Commands are skipped: `!pip install` must not change the teacher's Python."""


def run_file(file: Path) -> ModuleType:
    """Run a file or a notebook as an import would: `__name__` is not "__main__"."""
    module = ModuleType("_scc_submission")
    sys.modules[module.__name__] = module  # dataclasses and pickle look their module up
    shell = _Shell(vars(module))
    vars(module).update(__file__=str(file), get_ipython=lambda: shell, display=print)
    shell.run(str(file))
    return module
