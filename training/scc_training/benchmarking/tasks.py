"""The standard tasks, and tasks of the user's own."""

import json
import pickle
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from typing import Any

import cloudpickle

from scc_agents import evaluate
from scc_env import NoExactModel
from scc_env.checks import InputError, one_of
from scc_env.engine.table_setup import make_table
from scc_env.policies.tabulated import Tabulated
from scc_env.policies.unwrapping import AnyEnv, table_of
from scc_env.table import Table
from scc_env.variants import VARIANTS

_FAIR = {"seat": None, "luck": 0.0, "opponent_luck": 0.0, "throws": 3, "reroll": "both"}
_POT = _FAIR | {"players": 4, "opponents": "bar", "ties": "ride"}

# Published figures refer to these names, so they never change, even if an env's defaults do.
STANDARD: dict[str, tuple[str, dict[str, Any]]] = {
    "pot": ("pot", _POT),
    "crowd": ("pot", _POT | {"players": 10}),
    "either": ("pot", _POT | {"reroll": "either"}),
    "match": ("match", _FAIR | {"players": 2, "opponents": "steady", "rounds": 5}),
    "race": ("race", _FAIR | {"players": 2, "opponents": "steady", "target": 50}),
    "night": ("night", _FAIR | {"players": 4, "opponents": "bar", "pots": 10, "start": "winner"}),
}
CUSTOM, ALL = "custom", "all"
_OWN_OPPONENTS = "opponents_sha256"  # the key, in a task's settings, of a hash of their answers
BOTS = ("random", "bar", "steady", "sharp")

Tasks = str | AnyEnv | Iterable[str | AnyEnv] | Mapping[str, str | AnyEnv]


@dataclass(frozen=True)
class TaskSpec:
    """A task as it is sent to a worker."""

    name: str
    variant: str
    settings: str  # as JSON. Two tasks are the same if these and the variant are.
    pickled: bytes

    @property
    def table(self) -> Table:
        return _unpickled(self.pickled)


@lru_cache(maxsize=1)  # runs come task by task, and a race's exact model is large
def _unpickled(pickled: bytes) -> Table:
    table: Table = pickle.loads(pickled)
    return table


def task_specs(given: Tasks) -> list[TaskSpec]:
    """From standard names, envs, or a dict of either by the names to show."""
    if isinstance(given, Mapping):
        named = list(given.items())
    else:
        listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        named = [(_standard(each) if isinstance(each, str) else CUSTOM, each) for each in listed]
    names = [name for name, _ in named]
    if not names:
        raise InputError(f"there is no task: give some of {', '.join(STANDARD)}, or an env")
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two tasks are called {twice[0]!r}: pass a dict of tasks by name")
    for name, task in named:
        is_standard = isinstance(task, str) and _standard(task) == name
        if not is_standard and (not isinstance(name, str) or name in ("", ALL, *STANDARD)):
            raise InputError(f"{name!r} cannot be the name of a task of your own")
    return [_spec(name, _table(task)) for name, task in named]


def stored_spec(name: str, variant: str, settings: str) -> TaskSpec:
    """The task of a stored run. Raises if it had opponents of the user's own."""
    values = json.loads(settings)
    if _OWN_OPPONENTS in values:
        raise InputError(
            f"the stored runs at the task {name!r} cannot be checked without its opponents: "
            "give that task too, or name another folder"
        )
    return _spec(name, make_table(VARIANTS[variant], **values))


def _standard(name: str) -> str:
    return one_of("a task", name, list(STANDARD))


def _table(task: Any) -> Table:
    if not isinstance(task, str):
        return table_of(task)
    variant, settings = STANDARD[_standard(task)]
    return make_table(VARIANTS[variant], **settings)


def _spec(name: str, table: Table) -> TaskSpec:
    if reason := table.variant.why_inexact(table):
        raise NoExactModel(f"a benchmark needs exact regret, but {reason}")
    if table.house.throws == 1:
        raise InputError("with one throw there is no choice to make, and so nothing to learn")
    settings = table.settings()
    if own := [each.array.tobytes() for each in table.opponents if isinstance(each, Tabulated)]:
        settings[_OWN_OPPONENTS] = sha256(b"".join(own)).hexdigest()[:12]
    return TaskSpec(name, table.variant.name, json.dumps(settings), cloudpickle.dumps(table))


@lru_cache(maxsize=1)
def bot_regrets(table: Table) -> dict[str, float]:
    return {bot: evaluate(bot, table).regret for bot in BOTS}
