"""Loading the policies that a report is about. One that is broken does not stop the others."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scc_agents import load
from scc_agents.policies.loading import RUN_RECORD, SOLVED, model_path
from scc_env import bots
from scc_env.checks import InputError
from scc_env.policy import Policy
from scc_env.table import Table
from scc_training.runs.record import Run, run_folders


@dataclass(frozen=True)
class Entrant:
    name: str
    policy: Policy = bots.bar
    ready: Policy = bots.bar  # the policy, already asked about the report's table
    error: str | None = None
    sha256: str | None = None
    run: Run | None = None


def enter(sources: Sequence[str], table: Table) -> list[Entrant]:
    entrants: dict[str, Entrant] = {}
    for source in sources:
        try:
            for each in _members(source):
                entrant = _entrant(each, table)
                entrants.setdefault(entrant.name, entrant)
        except InputError as error:
            entrants[source] = _broken(source, error)
    return list(entrants.values())


def _is_builtin(source: str) -> bool:
    return source.strip().lower() in (*bots.NAMES, *SOLVED)


def _members(source: str) -> list[str]:
    """A folder of several seeds stands for all of them."""
    if _is_builtin(source) or not os.path.isfile(Path(source, RUN_RECORD)):  # noqa: PTH113
        return [source]
    folders = run_folders(Path(source))
    return [source] if folders == [Path(source)] else list(map(str, folders))


def _entrant(source: str, table: Table) -> Entrant:
    try:
        policy = load(source, table)
        ready = table.prepare(policy)
        if _is_builtin(source):
            return Entrant(source.strip().lower(), policy, ready)
        model = model_path(source)
        file = model or Path(source.rpartition(":")[0])
        sha256 = hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else None
        run = Run.open(model.parent) if model and (model.parent / RUN_RECORD).exists() else None
    except (InputError, OSError) as error:
        return _broken(source, error)
    return Entrant(source, policy, ready, None, sha256, run)


def _broken(source: str, error: Exception) -> Entrant:
    return Entrant(source, error=named_error(source, error))


def named_error(name: str, error: Exception) -> str:
    return str(error) if name in str(error) else f"{name}: {error}"
