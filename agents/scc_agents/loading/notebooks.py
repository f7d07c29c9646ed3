"""Running a notebook, or a script exported from one, in IPython. This module is slow to import."""

import atexit
import json
import re
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, NoReturn

import nbformat
from IPython.core.compilerop import CachingCompiler
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

from scc_env.checks import InputError

_INSTALLERS = ("pip", "uv", "conda", "mamba", "micromamba")
_INSTALL = re.compile(
    rf"\b({'|'.join(_INSTALLERS)}|apt|apt-get|brew)[\d.]*\b.*\b((un)?install|add|remove|upgrade)\b"
)
# Magics that install, start a server, or exist only in a notebook's front end
_SKIPPED_MAGICS = (*_INSTALLERS, "tensorboard", "autosave", "tensorflow_version", "watermark")


class CodeCell(NamedTuple):
    label: str  # such as "cell 3". A script is one cell, with none.
    code: str
    tags: tuple[str, ...] = ()


def read_cells(file: Path) -> list[CodeCell]:
    data = file.read_bytes()
    try:
        # A notebook that a script wrote may lack fields. Unlike nbformat.read, this checks none.
        fields = {"nbformat": 4, "metadata": {}, **json.loads(data)}
        for cell in fields.get("cells", ()):
            cell.setdefault("metadata", {})
        notebook = nbformat.convert(nbformat.reader.reads(json.dumps(fields)), 4)
        return [
            CodeCell(f"cell {number}", cell.source, tuple(cell.metadata.get("tags", ())))
            for number, cell in enumerate(notebook.cells, 1)
            if cell.cell_type == "code"
        ]
    except Exception as error:  # nbformat has no one error for a damaged file
        raise InputError(f"{file.name} is damaged, or is not a Jupyter notebook") from error


def run_cells(
    cells: Iterable[CodeCell], module: ModuleType, on_skip: Callable[[str], object]
) -> None:
    """Run them in `module` as "Run All" does, and raise the first error."""
    config = Config({"HistoryManager": {"enabled": False}})
    is_first = not InteractiveShell.initialized()  # or else the caller is itself in a notebook
    with tempfile.TemporaryDirectory() as profile:
        shell: _Shell = (_Shell.instance if is_first else _Shell)(
            config=config,
            ipython_dir=profile,
            user_module=module,
            compiler_class=_Compiler,
            display_page=True,  # so that `len?` opens no pager
        )
        atexit.unregister(shell.atexit_operations)
        shell.on_skip = on_skip
        try:
            for cell in cells:
                shell.run(cell)
        finally:
            if is_first:
                _Shell.clear_instance()


class _Compiler(CachingCompiler):
    name = ""  # of the cell that is running, for tracebacks

    def get_code_name(self, *_: object) -> str:
        return self.name


class _Shell(InteractiveShell):
    """IPython, but it installs nothing, and runs a shell command only for its output."""

    compile: _Compiler
    on_skip: Callable[[str], object]

    def run(self, cell: CodeCell) -> None:
        self._cell = cell
        self._errors: list[BaseException] = []
        if "skip-execution" in cell.tags:
            self._skip("all of it, which is tagged skip-execution")
            return
        self.compile.name = ", ".join(filter(None, [self.user_module.__file__, cell.label]))
        result = self.run_cell(cell.code, silent=True)
        if "raises-exception" not in cell.tags:
            result.raise_error()
            if self._errors:  # magics such as %run and %%capture show an error and go on
                raise self._errors[0]

    def _skip(self, line: str) -> None:
        self.on_skip(f"{self._cell.label}: {line}" if self._cell.label else line)

    def showtraceback(self, exc_tuple: Any = None, *_: object, **__: object) -> None:
        if error := (exc_tuple or sys.exc_info())[1]:
            self._errors.append(error)

    def showsyntaxerror(self, *_: object, **__: object) -> None:
        self.showtraceback()

    showindentationerror = showsyntaxerror

    def system(self, cmd: str) -> None:
        self._skip(f"!{cmd}")

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
        if not _INSTALL.search(cmd):
            return super().getoutput(cmd, split, depth + 1)
        self.system(cmd)
        return SList() if split else ""

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        if magic_name not in _SKIPPED_MAGICS:
            try:
                return super().run_line_magic(magic_name, line, _stack_depth + 1)
            except ModuleNotFoundError:  # such as a formatter that only the student has
                if magic_name not in ("load_ext", "reload_ext"):
                    raise
        self._skip(f"%{magic_name} {line}")
        return None

    def init_magics(self) -> None:
        super().init_magics()
        for name in ("script", *self.magics_manager.registry["ScriptMagics"].script_magics):
            self.register_magic_function(self._only_for_output(name), "cell", name)

    def _only_for_output(self, name: str) -> Callable[[str, str], object]:
        """A magic such as %%bash, which runs only if `--out` keeps what it prints."""
        magic = self.find_cell_magic(name)

        def run(line: str, cell: str) -> object:
            if "--out" in line and not _INSTALL.search(cell):
                return magic(line, cell)
            self._skip(f"%%{name} {line}")
            return None

        return run

    def enable_matplotlib(self, gui: str | None = None) -> tuple[None, str]:
        return None, "agg"  # nobody is there to see a plot

    def init_virtualenv(self) -> None:
        """The path stays as it is."""

    def ask_exit(self) -> NoReturn:
        raise SystemExit
