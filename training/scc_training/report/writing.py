"""Evaluating any policies and writing their report, in one call."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, count
from numbers import Real
from pathlib import Path
from typing import Any

from scc_agents.loading.loading import SOLVED
from scc_env import bots
from scc_env.checks import InputError, PolicyWarning, whole_number
from scc_env.policies.adapting import adapt
from scc_env.policies.unwrapping import AnyEnv, table_of
from scc_env.words import name_of
from scc_training.report.build import build_report
from scc_training.report.data import Report
from scc_training.report.entrants import Entrant, enter, entrant_from
from scc_training.report.files import report_files, results_folder
from scc_training.report.reference import require_room_for_report
from scc_training.runs.run_files import REPORT_FILES

EPISODES = (100, 10_000_000)


def write_report(
    policies: Any,
    env: AnyEnv,
    out: str | os.PathLike[str] | None = None,
    *,
    seed: int = 0,
    episodes: int | None = None,
    command: str = "",
) -> Report:
    """Evaluate policies at an env's table, and write report.html, report.md and report.json.

    `policies` is one policy, a list of them, or a dict of them by the names to show. Each is a
    live object, or a name or path that `scc_agents.load` takes. A broken one does not raise: its
    entry has an `error`. `out` defaults to a new folder under reports/. `seed` and `episodes` are
    for the Monte Carlo games, and `command` is quoted in the report.

        report = write_report([lambda o: o.cargo >= 9, "sharp"], env, out="report")
        print([entry.regret for entry in report.graded])
    """
    table = table_of(env)
    seed = whole_number("seed", seed, 0)
    episodes = None if episodes is None else whole_number("episodes", episodes, *EPISODES)
    require_room_for_report(table)
    entrants = _entrants(policies, env)
    folder = results_folder(None if out is None else Path(out).expanduser(), table.variant.env_id)
    folder.check(REPORT_FILES)
    report = build_report(entrants, table, command, seed, episodes)
    folder.write(report_files(report))
    for entry in report.graded:  # the caller may read the figures and never open the page
        for text in entry.warnings:
            warnings.warn(f"{entry.name}: {text}", PolicyWarning, stacklevel=2)
    return report


def _entrants(policies: Any, env: AnyEnv) -> list[Entrant]:
    labelled: list[tuple[str | None, Any]]
    # A dict of moves by observation is itself a policy.
    if isinstance(policies, Mapping) and all(isinstance(key, str) for key in policies):
        labelled = list(policies.items())
    else:
        several = isinstance(policies, list | tuple) and not _is_array(policies)
        listed = policies if several else [policies]
        labelled = [(None, policy) for policy in listed]
    if not labelled:
        raise InputError("there is no policy to report on: give at least one")
    entrants: dict[str, Entrant] = {}
    for label, policy in labelled:
        policy = policy.name if bots.is_built_in(policy) else policy
        if isinstance(policy, str | os.PathLike):
            found = enter([os.fspath(policy)], env)
            if label in (None, found[0].name):
                entrants |= {entrant.name: entrant for entrant in found}
                continue
        else:
            found = [_live(policy, env)]
        for entrant in found:
            name = _unused(label or entrant.name, {*entrants, *bots.NAMES, *SOLVED})
            entrants[name] = replace(entrant, name=name)
    return list(entrants.values())


def _is_array(items: list[Any] | tuple[Any, ...]) -> bool:
    """A list of actions, or of Q values, is one policy."""
    return bool(items) and all(isinstance(item, Real | list | tuple) for item in items)


def _live(agent: Any, env: AnyEnv) -> Entrant:
    name = name_of(agent).strip("<>")
    return entrant_from(name, lambda: Entrant(name, adapt(agent, env)))


def _unused(name: str, taken: set[str]) -> str:
    """Two lambdas need two names, and a function called `bar` is not the bot."""
    names = chain([name], (f"{name} ({number})" for number in count(2)))
    return next(each for each in names if each not in taken)
