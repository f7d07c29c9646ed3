"""Policies that are code, `file.py:name` or `module:name`. Loading runs it, as an import does."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from scc_agents.loading.source import CODE, MODULE_PREFIX, attribute_of, describe_error, run_file
from scc_env.checks import InputError
from scc_env.policies.kinds import is_agent, is_users_code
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
    folder = folder or Path.cwd()
    found, module = _load(source, folder)
    if not is_agent(found):
        cause = f"is {found!r:.80}, not a function, a model, an array or a dict"
        raise InputError(cause, subject=source)
    needs_source = is_users_code(found) and sys.modules.get(module.__name__) is not module
    return FromCode(found, source, folder) if needs_source else found


def load_object(source: str, folder: Path | None = None) -> Any:
    """Like `from_code`, for what need not be a policy. A file is run afresh at each call."""
    return _load(source, folder or Path.cwd())[0]


def _load(source: str, folder: Path) -> tuple[Any, ModuleType]:
    where, _, name = source.rpartition(":")
    file = folder / Path(where).expanduser() if where.lower().endswith(CODE) else None
    if file and not file.is_file():
        raise InputError("does not exist", subject=where)
    home = file.parent if file else folder
    try:
        with importing_from(home):
            module = run_file(file) if file else importlib.import_module(where)
    except (Exception, SystemExit) as error:
        cause = describe_error(error, home, named=file.name if file else "")
        raise InputError(f"cannot be imported: {cause}", subject=where) from error
    return attribute_of(module, name, where), module


@contextmanager
def importing_from(folder: Path) -> Iterator[None]:
    """Let code import its neighbours, and forget them after: two students may share a file name."""
    folder = folder.resolve()
    known, main = set(sys.modules), sys.modules["__main__"]
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.modules["__main__"] = main
        # No worker could import these. Once they are gone, cloudpickle sends their contents.
        for name in [name for name in set(sys.modules) - known if _is_from(folder, name)]:
            del sys.modules[name]
        sys.path.remove(str(folder))


def _is_from(folder: Path, name: str) -> bool:
    """Whether a module is a file that was run, or a module or a package's part in this folder."""
    spec, home = getattr(sys.modules[name], "__spec__", None), folder / name.split(".")[0]
    origins = [spec.origin, *(spec.submodule_search_locations or ())] if spec else []
    paths = [Path(origin) for origin in origins if origin]
    is_inside = any(home in (path, path.with_suffix(""), *path.parents) for path in paths)
    return is_inside or name.startswith(MODULE_PREFIX)
