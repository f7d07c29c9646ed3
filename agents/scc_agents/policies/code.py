"""Policies that are code, `file.py:name` or `module:name`. Loading runs it, as an import does."""

import codecs
import importlib
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from scc_env import bots
from scc_env.checks import InputError
from scc_env.policies.batched import BatchPolicy, is_module, is_tianshou
from scc_env.words import name_of


class FromCode:
    """A function or model from a module that cannot be imported by name.

    It is pickled as the place that it came from, so that another process loads it afresh.
    """

    def __init__(self, policy: Any, source: str, folder: Path) -> None:
        self.__wrapped__, self.__name__ = policy, name_of(policy)
        self._origin = source, folder

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.__wrapped__(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __repr__(self) -> str:
        return f"<policy {self._origin[0]}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return from_code, self._origin

    def __deepcopy__(self, memo: object) -> "FromCode":
        return self  # as a function would


def from_code(source: str, folder: Path | None = None) -> Any:
    """What `where:name` names, seen from a folder: the current one unless given."""
    where, _, name = source.rpartition(":")
    folder = folder or Path.cwd()
    file = folder / Path(where).expanduser() if where.lower().endswith(".py") else None
    if file and not file.is_file():
        raise InputError(f"no such file: {where}")
    try:
        with _importing_from(file.parent if file else folder):
            module = _run_file(file) if file else importlib.import_module(where)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot import {where}: {type(error).__name__}: {error}") from error
    if not hasattr(module, name):
        own = [
            k for k, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__
        ]
        raise InputError(f"{where} has no {name!r}: it defines {', '.join(own) or 'no function'}")
    found = getattr(module, name)
    if isinstance(found, BatchPolicy | Mapping | list) or hasattr(found, "__array__"):
        return found
    if is_module(found) or is_tianshou(found) or bots.is_built_in(found):
        return found
    if not callable(found) and not hasattr(found, "predict"):
        raise InputError(f"{source} is {found!r:.80}, not a function, a model, an array or a dict")
    return found if module.__name__ in sys.modules else FromCode(found, source, folder)


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Let code import its neighbours, and forget them after: two students may share a file name."""
    folder = folder.resolve()
    known = set(sys.modules)
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        own = []  # its modules, and its packages with all that is in them
        for name in set(sys.modules) - known:
            spec, home = getattr(sys.modules[name], "__spec__", None), folder / name.split(".")[0]
            origins = [spec.origin, *(spec.submodule_search_locations or ())] if spec else []
            if any(
                home in (p, p.with_suffix(""), *p.parents) for p in map(Path, filter(None, origins))
            ):
                own.append(name)
        for name in own:
            del sys.modules[name]
        sys.path.remove(str(folder))


def _run_file(file: Path) -> ModuleType:
    """Run the source as it is now: cached bytecode can miss an edit made within a second."""
    module = ModuleType(f"_scc_policy_{abs(hash(file.resolve()))}")
    module.__file__ = str(file)
    source = file.read_bytes()
    if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # as PowerShell saves it
        source = source.decode("utf-16").encode()
    sys.modules[module.__name__] = module  # dataclasses look their module up
    try:
        exec(compile(source, file, "exec"), vars(module))
    finally:
        # No worker could import it. Once it is gone, cloudpickle sends its contents instead.
        del sys.modules[module.__name__]
    return module
