"""Running a notebook, or a script exported from one, in IPython. This module is slow to import."""

import atexit
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, NoReturn

import nbformat
from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import LSString, SList
from traitlets.config import Config

from scc_env.checks import InputError

_INSTALL = re.compile(
    r"\b(pip|uv|conda|(micro)?mamba|poetry|apt(-get)?|brew|setup\.py)[\d.]*\s(.*\s)?"
    r"((un)?install|add|remove|upgrade|update|sync)\b",
    re.DOTALL,
)
# One command of a shell script, without the keyword before it or the operator after it
_COMMAND = re.compile(
    r"""(if|then|else|do)\s|(?=\S)(".*?"|'.*?'|\$\(.*?\)|\\\n|>&|&>|[^;&|()\n])+"""
)
_SKIPPED_MAGICS = (
    *("pip", "uv", "conda", "mamba", "micromamba", "tensorflow_version"),  # These install.
    *("tensorboard", "watermark", "autosave", "clear", "cls", "less", "more", "man", "edit"),
)  # The others only act on Jupyter's window.


class CodeCell(NamedTuple):
    label: str  # such as "cell 3". A script is one cell, with none.
    code: str
    tags: tuple[str, ...] = ()


def read_cells(file: Path) -> list[CodeCell]:
    """A notebook's code cells, numbered as they stand among all of its cells."""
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
    """Run cells in `module` as Jupyter's "Run All" does, and raise the first error."""
    config = Config({"HistoryManager": {"enabled": False}})
    is_first = not InteractiveShell.initialized()  # or else the caller is itself in a notebook
    with tempfile.TemporaryDirectory() as profile:
        shell: _Shell = (_Shell.instance if is_first else _Shell)(
            config=config,
            ipython_dir=profile,
            user_module=module,
            compiler_class=_Compiler,
            displayhook_class=_SilentResults,
            display_page=True,  # so that `len?` opens no pager
        )
        atexit.unregister(shell.atexit_operations)
        shell.on_skip, shell.file = on_skip, module.__file__
        shell.run_line_magic("load_ext", "storemagic")  # as Jupyter's kernel does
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


class _SilentResults(DisplayHook):
    def __call__(self, result: object = None) -> None:
        """Keep a cell's result in `_` and `Out`, without printing it."""
        if result is not None:
            self.update_user_ns(result)


class _Shell(InteractiveShell):
    """An IPython shell that installs nothing and needs no terminal."""

    compile: _Compiler
    file: str | None
    on_skip: Callable[[str], object]

    def run(self, cell: CodeCell) -> None:
        self._cell = cell
        self._errors: list[BaseException] = []
        if "skip-execution" in cell.tags:
            self._skip("all of it, which is tagged skip-execution")
            return
        self.compile.name = ", ".join(filter(None, [self.file, cell.label]))
        result = self.run_cell(cell.code, store_history=True)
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

    def _without_installs(self, script: str) -> str:
        """The shell script with each install replaced by a command that does nothing."""

        def replace(command: re.Match[str]) -> str:
            if not _INSTALL.search(command[0]):
                return command[0]
            self._skip(f"!{command[0].strip()}")
            return "cd ."

        return _COMMAND.sub(replace, script)

    def system(self, cmd: str) -> None:
        print(self.getoutput(cmd, split=False, depth=1), end="")

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
        """Run a shell command with no input. In it, `python` is the Python that runs the cells."""
        path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            self.user_ns["_exit_code"] = subprocess.run(
                self._without_installs(self.var_expand(cmd, depth + 1)),
                shell=True,
                executable=shutil.which("bash") if os.name == "posix" else None,
                env=os.environ | {"PATH": path},
                input=b"",
                stdout=output,  # A pipe would wait for a command that runs in the background.
                stderr=output,
            ).returncode
            output.seek(0)
            return SList(output.read().splitlines()) if split else LSString(output.read())

    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> Any:
        is_script = magic_name in ("bash", "sh", "cmd", "script")
        cell = self._without_installs(cell) if is_script else cell
        return super().run_cell_magic(magic_name, line, cell)

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        if magic_name not in _SKIPPED_MAGICS:
            try:
                return super().run_line_magic(magic_name, line, _stack_depth + 1)
            except ModuleNotFoundError:  # such as a formatter that only the student has
                if magic_name not in ("load_ext", "reload_ext"):
                    raise
        self._skip(f"%{magic_name} {line}")
        return None

    def enable_matplotlib(self, gui: str | None = None) -> tuple[None, str]:
        return None, "agg"  # nobody is there to see a plot

    def init_virtualenv(self) -> None:
        """Leave `sys.path` alone, where IPython would add the active virtual environment."""

    def ask_exit(self) -> NoReturn:
        raise SystemExit
