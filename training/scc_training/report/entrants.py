"""Loading the policies that a report is about. One that is broken does not stop the others."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from scc_agents import load
from scc_agents.io.output import sha256_of
from scc_agents.loading.loading import RUN_RECORD, SOLVED, model_path
from scc_agents.loading.source import CODE
from scc_env import bots
from scc_env.checks import InputError
from scc_env.policies.protocol import Policy
from scc_env.policies.unwrapping import AnyEnv
from scc_training.report.error_text import about, caught_warnings
from scc_training.runs.record import Run, run_folders

FUNCTION = "play"  # what a file's policy is called, unless it is named


@dataclass(frozen=True)
class Entrant:
    name: str
    policy: Policy = bots.bar
    error: str | None = None
    sha256: str | None = None
    run: Run | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()  # those raised while it was loaded


def enter(sources: Sequence[str], env: AnyEnv) -> list[Entrant]:
    """Load each in this process. A folder of several seeds stands for all of them."""
    entrants: dict[str, Entrant] = {}
    for source in sources:
        try:
            found = [entrant_from(each, partial(_entrant, each, env)) for each in _members(source)]
        except InputError as error:
            found = [Entrant(source, error=about(error, source))]
        entrants |= {entrant.name: entrant for entrant in found}
    return list(entrants.values())


def is_built_in(source: str) -> bool:
    return source.strip().lower() in (*bots.NAMES, *SOLVED)


def _members(source: str) -> list[str]:
    if is_built_in(source) or not os.path.isfile(Path(source, RUN_RECORD)):  # noqa: PTH113
        return [source]
    folders = run_folders(Path(source))
    return [source] if folders == [Path(source)] else list(map(str, folders))


def entrant_from(name: str, loading: Callable[[], Entrant]) -> Entrant:
    """Load an entrant, and keep any error and warnings for its report."""
    with caught_warnings() as warned:
        try:
            entrant = loading()
        except (InputError, OSError) as error:
            entrant = Entrant(name, error=about(error, name))
    return replace(entrant, warnings=tuple(warned))


def _entrant(source: str, env: AnyEnv) -> Entrant:
    if is_built_in(source):
        return Entrant(source.strip().lower(), load(source, env))
    if model := model_path(source):
        return model_entrant(source, model, env)
    code = f"{source}:{FUNCTION}" if source.lower().endswith(CODE) else source
    policy, file = load(code, env), Path(code.rpartition(":")[0]).expanduser()
    return Entrant(source, policy, sha256=sha256_of(file) if file.is_file() else None)


def model_entrant(name: str, model: Path, env: AnyEnv) -> Entrant:
    """The record beside a model adds to its report, but its value does not depend on it."""
    try:
        policy, sha256 = load(model, env), sha256_of(model)
    except (InputError, OSError):
        raise
    except Exception as error:  # zipfile, NumPy and torch have no one error for a damaged file
        return Entrant(name, error=f"it cannot be loaded: its contents are damaged ({error!r})")
    try:
        run = Run.open(model.parent) if (model.parent / RUN_RECORD).exists() else None
    except InputError as error:
        note = f"How it was trained is not shown: {error}"
        return Entrant(name, policy, sha256=sha256, notes=(note,))
    return Entrant(name, policy, sha256=sha256, run=run)
