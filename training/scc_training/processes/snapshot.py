"""Sending a live function to another process, with the state of the user's modules.

Pickle sends a module's function by name, so the other process would lose a setting such as
`mine.LEAST = 8`. A snapshot also holds the variables of each of the user's modules that the
function leads to, with their classes' attributes and their functions' code. The other process
imports those modules, and then sets these. A value that cannot be pickled, such as a lock or an
open file, stays as the import makes it.
"""

import io
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.machinery import PathFinder
from pathlib import Path
from pkgutil import resolve_name
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

_INSTALLED = {"site-packages", "dist-packages"}
_NOT_THE_USERS = {*sys.stdlib_module_names, "__main__", "scc_env", "scc_agents", "scc_training"}
_SHARING = {*sys.stdlib_module_names, "numpy.random.mtrand"} - {"builtins", "sys"}


def snapshot(function: object) -> bytes:
    """A pickle of the function, followed by one of each (owner, name, value) to set."""
    pickler = _ModulePickler(file := io.BytesIO())
    pickler.dump(function)
    for module in pickler.modules:  # The list grows as their variables lead to others.
        for setting in _settings(module):
            try:
                cloudpickle.dumps(setting)
            except Exception:
                continue
            pickler.dump(setting)
    return file.getvalue()


def restore(data: bytes) -> Any:
    """The function of a snapshot, with its modules as they were."""
    unpickler = pickle.Unpickler(file := io.BytesIO(data))
    function = unpickler.load()
    while file.tell() < len(data):
        owner, name, value = unpickler.load()
        with suppress(AttributeError):  # An enum's members cannot be set.
            setattr(owner, name, value)
    return function


def _can_be_restored(module: ModuleType) -> bool:
    """Whether it is the user's, and another process can import it without running the caller."""
    top, file = module.__name__.partition(".")[0], Path(vars(module).get("__file__") or "")
    is_own = (
        top not in _NOT_THE_USERS and file.suffix == ".py" and _INSTALLED.isdisjoint(file.parts)
    )
    is_calling = getattr(module.__spec__, "_initializing", False)
    return is_own and not is_calling and bool(PathFinder.find_spec(top))


def _settings(owner: ModuleType | type) -> Iterator[tuple[object, str, object]]:
    home = owner.__name__ if isinstance(owner, ModuleType) else owner.__module__
    for name, value in list(vars(owner).items()):
        is_defined_here = isinstance(value, type | FunctionType) and value.__module__ == home
        if is_defined_here and isinstance(value, FunctionType):
            for part in "__code__", "__defaults__", "__kwdefaults__":
                yield value, part, getattr(value, part)
        elif is_defined_here and isinstance(owner, ModuleType):
            yield from _settings(value)
        if not name.startswith("__"):
            yield owner, name, value


@dataclass
class _Namespace:
    """Unpickles as a module's own variables, so that its lambdas and closures share them."""

    module: ModuleType

    def __reduce__(self) -> tuple[Any, ...]:
        return vars, (self.module,)


class _ModulePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Lists the user's modules that a pickle refers to, or that its code imports."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules: list[ModuleType] = []
        found = (each for each in list(sys.modules.values()) if isinstance(each, ModuleType))
        self._unlisted = {each.__name__: each for each in found if _can_be_restored(each)}
        # Objects such as sentinels and the global generators go by name, since a copy would not
        # do: `from random import choice` must still draw from the generator that a run seeds.
        self._shared = {
            id(value): f"{module}:{name}"
            for module in _SHARING & sys.modules.keys()
            for name, value in vars(sys.modules[module]).items()
            if not callable(value) and not isinstance(value, ModuleType)
        }

    def reducer_override(self, each: Any) -> Any:
        if id(each) in self._shared:
            return resolve_name, (self._shared[id(each)],)
        if isinstance(each, CodeType):
            names = each.co_names
        elif isinstance(each, ModuleType):
            names = (each.__name__,)
        else:
            names = (getattr(each, "__module__", ""),) if callable(each) else ()
        endings = tuple(f".{name}" for name in names)  # An import may be relative.
        for name in [name for name in self._unlisted if f".{name}".endswith(endings)]:
            self.modules.append(module := self._unlisted.pop(name))
            self.globals_ref[id(vars(module))] = _Namespace(module)
        return super().reducer_override(each)
