"""From a name, a path or a reference to code, to a policy."""

import json
import os
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from scc_agents.loading.archive import read_array, read_model, require_format
from scc_agents.loading.code import from_code
from scc_agents.solving.nash import equilibrium
from scc_agents.solving.solver import solve
from scc_env import bots
from scc_env.checks import InputError
from scc_env.engine.table_setup import make_table, refuse_optimal, table_like
from scc_env.policies.adapting import Agent, adapt
from scc_env.policies.protocol import Policy
from scc_env.policies.unwrapping import AnyEnv, table_of
from scc_env.settings import TIES, is_list
from scc_env.table import Table
from scc_env.variants.base import Variant

MODEL = "model.zip"
RUN_RECORD = "run.json"
SOLVED = ("optimal", "nash")


def load(source: str | os.PathLike[str], env: AnyEnv | None = None) -> Policy:
    """Tried in order: a bot, `optimal` or `nash`, a path, `file.py:name`, `module:name`.

    A model file runs no code. The last two forms do, as any import would. Given `env`, the policy
    is checked against it, and is shown what that env gives.
    """
    if not isinstance(source, str | os.PathLike) or not str(source).strip():
        raise InputError(f"load takes a bot's name, a path or 'file.py:name', not {source!r}")
    text = os.fspath(source)
    if isinstance(source, str) and text.strip().lower() in bots.NAMES:
        return bots.get(text)
    if isinstance(source, str) and text.strip().lower() in SOLVED:
        return _solved(text.strip().lower(), env)
    path = model_path(text)
    agent: Any
    if path is None:
        agent = _from_code(text)
    elif path.suffix.lower() == ".npy":
        agent = read_array(path)
    else:
        agent = read_model(path, only_ours=env is None)
    return cast(Policy, agent) if env is None else adapt(agent, env)


def policy_for(agent: Agent | str | os.PathLike[str], env: AnyEnv, gamma: float = 1.0) -> Policy:
    """Any agent, or a source for `load`, as a policy at the env's table.

    `"optimal"` is the best at this discount.
    """
    if isinstance(agent, str) and agent.strip().lower() == "optimal":
        return solve(env, gamma).policy
    return load(agent, env) if isinstance(agent, str | os.PathLike) else adapt(agent, env)


def split_sources(words: Iterable[str]) -> list[str]:
    """Words that list sources with commas. A comma in the path of a file that exists stays."""
    sources = []
    for word in words:
        pieces = word.split(",")
        while pieces:
            joined = (",".join(pieces[:count]).strip() for count in range(len(pieces), 1, -1))
            source = next(filter(_exists, joined), pieces[0].strip())
            sources += [source] * bool(source)
            pieces = pieces[source.count(",") + 1 :]
    return sources


def _exists(source: str) -> bool:
    file, _, name = source.rpartition(":")
    paths = (source, f"{source}.zip", file * name.isidentifier())
    return any(os.path.exists(os.path.expanduser(path)) for path in paths)  # noqa: PTH110, PTH111


def load_table(variant: Variant, settings: dict[str, Any]) -> Table:
    """A table from plain data. Its opponents may be policies, or anything that `load` takes."""
    if "opponents" not in settings:
        return make_table(variant, **settings)
    given = settings["opponents"]
    sources = list(given) if is_list(given) else [given]
    bare = make_table(
        variant, **settings | {"opponents": ["bar"] * len(given) if is_list(given) else "bar"}
    )
    keys = [os.fspath(s) if isinstance(s, str | os.PathLike) else id(s) for s in sources]
    loaded = {}
    for key, source in dict(zip(keys, sources, strict=True)).items():
        refuse_optimal(str(key))
        loaded[key] = policy_for(source, bare)
    policies = [loaded[key] for key in keys]
    return table_like(bare, opponents=policies if is_list(given) else policies[0])


def model_path(source: str) -> Path | None:
    """The model file that `source` names, if it is a path. A run folder means its final model."""
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser raises on "~nobody")
    zipped = Path(f"{path}.zip")
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        if (path / RUN_RECORD).exists():
            read_run_record(path)
        # RL Zoo names the final model after the env.
        found = [
            file for file in (path / MODEL, *path.glob("ShipCaptainCrew*.zip")) if file.is_file()
        ]
        if not found and zipped.is_file():  # save("agent"), beside a folder of that name
            return zipped
        if not found:
            seeds = sorted(record.parent for record in path.glob(f"*/{RUN_RECORD}"))
            hint = f"name one of its runs, such as {seeds[0]}" if seeds else ""
            raise InputError(f"is a folder that holds no {MODEL}", source, hint)
        if not source.endswith(("/", os.sep)) and _is_model(zipped):
            raise InputError("names two models", source, f"give {found[0]} or {zipped}")
        return found[0]
    if path.suffix.lower() == ".py":
        return None
    return next(filter(os.path.isfile, (path, zipped)), None)


def _is_model(path: Path) -> bool:
    """Whether this is a model's zip, as against a packed copy of a run's folder."""
    with suppress(InputError):
        return bool(read_model(path, only_ours=False))
    return False


def read_run_record(folder: Path) -> dict[str, Any]:
    path = folder / RUN_RECORD
    try:
        record: dict[str, Any] = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        saved = any(folder.glob(f"**/{MODEL}"))
        cure = f"mend it, or evaluate a {MODEL} by name" if saved else "delete it, and train again"
        raise InputError(f"cannot read {path} ({error}): {cure}") from error
    require_format(record, path)
    return record


def _solved(name: str, env: AnyEnv | None) -> Policy:
    if env is None:
        raise InputError(f"{name!r} depends on the table: call load({name!r}, env)")
    table = table_of(env)
    if name == "optimal":
        return solve(table).policy
    if reason := table.variant.why_no_equilibrium():
        raise InputError(reason)
    result = equilibrium(table.players, table[TIES], **table.house._asdict())
    if not result.converged:
        warnings.warn(str(result), stacklevel=3)
    return result.policy


def _from_code(source: str) -> Any:
    where, _, name = source.rpartition(":")
    if source.lower().endswith(".py"):
        raise InputError(f"name the function in the file too, as in {source}:play")
    if where and name.isidentifier():
        return from_code(source)
    if Path(source).suffix or Path(source).name != source:
        raise InputError("does not exist", subject=source)
    raise InputError(
        f"unknown policy {source!r}: give a bot ({bots.SUMMARY}), optimal, nash, "
        "a model or run folder, file.py:name or module:name"
    )
