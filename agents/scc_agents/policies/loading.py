"""From a name, a path or a reference to code, to a policy."""

import codecs
import importlib
import json
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from scc_agents.policies.archive import read_model, require_format
from scc_agents.solving.nash import equilibrium
from scc_agents.solving.solver import solve
from scc_env import bots
from scc_env.checks import InputError
from scc_env.policy import Policy, Predictor, require_fit
from scc_env.settings import is_list
from scc_env.table import Table, make_table, refuse_optimal
from scc_env.unwrap import AnyEnv, table_of
from scc_env.variants import Variant

MODEL = "model.zip"
RUN_RECORD = "run.json"
SOLVED = ("optimal", "nash")


def load(source: str | os.PathLike[str], env: AnyEnv | None = None) -> Policy:
    """Tried in order: a bot, `optimal` or `nash`, a path, `file.py:name`, `module:name`.

    A model file runs no code. The last two forms do, as any import would.
    """
    if not isinstance(source, str | os.PathLike) or not str(source).strip():
        raise InputError(f"load takes a bot's name, a path or 'file.py:name', not {source!r}")
    text = os.fspath(source)
    if isinstance(source, str) and text.strip().lower() in bots.NAMES:
        return bots.get(text)
    if isinstance(source, str) and text.strip().lower() in SOLVED:
        return _solved(text.strip().lower(), env)
    path = model_path(text)
    policy = read_model(path) if path else _from_code(text)
    if env is not None:
        require_fit(policy, table_of(env).layout)
    return policy


def load_table(variant: Variant, settings: dict[str, Any]) -> Table:
    """A table from plain data. Its opponents may be policies, or anything that `load` takes."""
    if "opponents" not in settings:
        return make_table(variant, **settings)
    given = settings["opponents"]
    sources = list(given) if is_list(given) else [given]
    bare = make_table(
        variant, **settings | {"opponents": ["bar"] * len(given) if is_list(given) else "bar"}
    )
    loaded = {}
    for source in dict.fromkeys(s for s in sources if isinstance(s, str | os.PathLike)):
        refuse_optimal(str(source))
        loaded[source] = load(source, bare)
    policies = [loaded[s] if isinstance(s, str | os.PathLike) else s for s in sources]
    return bare.but(opponents=policies if is_list(given) else policies[0])


def model_path(source: str) -> Path | None:
    """The model file that `source` names, if it is a path. A run folder means its final model."""
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser raises on "~nobody")
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        if (path / RUN_RECORD).exists():
            read_run_record(path)
        # RL Zoo names the final model after the env.
        found = [
            file for file in (path / MODEL, *path.glob("ShipCaptainCrew*.zip")) if file.is_file()
        ]
        if not found:
            seeds = sorted(record.parent for record in path.glob(f"*/{RUN_RECORD}"))
            hint = f": name one of its runs, such as {seeds[0]}" if seeds else ""
            raise InputError(f"the folder {source} holds no {MODEL}{hint}")
        return found[0]
    if path.suffix.lower() == ".py":
        return None
    files = (str(path), f"{path}.zip")
    return next((Path(file) for file in files if os.path.isfile(file)), None)  # noqa: PTH113


def read_run_record(folder: Path) -> dict[str, Any]:
    path = folder / RUN_RECORD
    try:
        record: dict[str, Any] = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {error}") from error
    require_format(record, path)
    return record


def _solved(name: str, env: AnyEnv | None) -> Policy:
    if env is None:
        raise InputError(f"{name!r} depends on the table: call load({name!r}, env)")
    table = table_of(env)
    if name == "optimal":
        return solve(table).policy
    if not table.variant.any_size:
        raise InputError(f"'nash' is solved for a single pot, not for the {table.variant.name} env")
    result = equilibrium(table.players, table["ties"], **table.house._asdict())
    if not result.converged:
        warnings.warn(str(result), stacklevel=3)
    return result.policy


def _from_code(source: str) -> Policy:
    where, _, name = source.rpartition(":")
    if source.lower().endswith(".py"):
        raise InputError(f"name the function in the file too, as in {source}:play")
    if not where or not name.isidentifier():
        if Path(source).suffix or Path(source).name != source:
            raise InputError(f"no such file or folder: {source}")
        raise InputError(
            f"unknown policy {source!r}: give a bot ({bots.SUMMARY}), optimal, nash, "
            "a model or run folder, file.py:name or module:name"
        )
    file = Path(where).expanduser() if where.lower().endswith(".py") else None
    if file and not file.is_file():
        raise InputError(f"no such file: {where}")
    try:
        with _importing_from(file.parent if file else Path.cwd()):
            module = _run_file(file) if file else importlib.import_module(where)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot import {where}: {type(error).__name__}: {error}") from error
    if not hasattr(module, name):
        own = [
            k for k, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__
        ]
        raise InputError(f"{where} has no {name!r}: it defines {', '.join(own) or 'no function'}")
    policy: Policy = getattr(module, name)
    if not callable(policy) and not isinstance(policy, Predictor):
        raise InputError(f"{source} is {policy!r}, not a function or an object with predict()")
    return policy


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
    sys.modules[module.__name__] = module  # dataclasses look their module up
    source = file.read_bytes()
    if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # as PowerShell saves it
        source = source.decode("utf-16").encode()
    exec(compile(source, file, "exec"), vars(module))
    return module
