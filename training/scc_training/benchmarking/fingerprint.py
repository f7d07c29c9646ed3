"""A hash of an algorithm's code, which is the same in every process until the code changes.

It follows the user's own functions, classes and modules. An installed library counts by name alone.
"""

import ast
import dis
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
from joblib.hashing import NumpyHasher

from scc_agents.loading.source import text_of

_OURS = ("scc_env", "scc_agents", "scc_training")
_NOT_CODE = ("__dict__", "__weakref__", "__firstlineno__", "__doc__", "__slotnames__", "_abc_impl")


def with_imports(files: Iterable[Path], root: Path) -> set[Path]:
    """These files, and all that they import from the folder `root`."""
    found: set[Path] = set()
    waiting = list(files)
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            waiting += [
                each for name in _imported(text_of(file)) for each in local_files(root, name)
            ]
    return found


def module_files(name: str) -> set[Path]:
    """The source of a top-level module or package that is the user's own, and what it imports."""
    if name in (*_OURS, "__main__") or name in sys.stdlib_module_names:
        return set()
    with suppress(ValueError):  # a module that was made up as the program ran
        spec = find_spec(name)
        for place in (spec.submodule_search_locations or [spec.origin or ""]) if spec else []:
            root = Path(place).parent
            if root.name not in ("site-packages", "dist-packages"):
                return with_imports(local_files(root, name), root)
    return set()


def local_files(root: Path, name: str) -> list[Path]:
    files = [root / f"{name}.py", *(root / name).glob("**/*.py")]
    return [] if name in _OURS else [file for file in files if file.is_file()]


def _imported(text: str) -> set[str]:
    names: list[str] = []
    # Code that does not parse imports nothing, and running it gives the reason.
    with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.ImportFrom) and node.module:
                names.append(node.module)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                names += [alias.name for alias in node.names]
    return {name.partition(".")[0] for name in names}


def hash_of(function: object) -> tuple[str, set[str]]:
    """The hash of a live function with the data that it names, and the modules that it uses."""
    hasher = _CodeHasher()
    return hasher.hash(function), {name.partition(".")[0] for name in hasher.modules}


class _CodeHasher(NumpyHasher):  # type: ignore[misc]
    """Hashes what cloudpickle would send by value, less the file names and line numbers."""

    dispatch_table = cloudpickle.Pickler.dispatch_table

    def __init__(self) -> None:
        super().__init__()
        self.modules: set[str] = set()

    def reducer_override(self, each: Any) -> Any:
        """The contents go in the state, which is pickled last, so that they may refer back."""
        if isinstance(each, ModuleType):
            self.modules.add(each.__name__)
            return str, (each.__name__,)
        if isinstance(each, CodeType):
            steps = dis.get_instructions(each)
            self.modules |= {step.argval for step in steps if step.opname == "IMPORT_NAME"} - {""}
            return str, (), (each.co_code, each.co_consts, each.co_names)
        if isinstance(each, frozenset):
            return str, (), sorted(map(repr, each))
        is_decorated = callable(each) and "__wrapped__" in getattr(each, "__dict__", ())
        if not isinstance(each, FunctionType | type) and not is_decorated:
            return NotImplemented
        if _is_importable(each):
            self.modules.add(each.__module__)
            return NotImplemented if each is str else (str, (each.__module__, each.__qualname__))
        if isinstance(each, type):
            members = {name: x for name, x in vars(each).items() if name not in _NOT_CODE}
            return str, (), (each.__bases__, members)
        if not isinstance(each, FunctionType):
            return str, (), [each.__wrapped__]
        named = {name: each.__globals__.get(name) for name in _global_names(each.__code__)}
        return (
            str,
            (),
            (each.__code__, each.__defaults__, each.__kwdefaults__, each.__closure__, named),
        )


def _is_importable(each: Any) -> bool:
    module, name = each.__module__, getattr(each, "__qualname__", "<")
    return module != "__main__" and module in sys.modules and "<" not in name


def _global_names(code: CodeType) -> Iterator[str]:
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield step.argval
        elif isinstance(step.argval, CodeType):
            yield from _global_names(step.argval)
