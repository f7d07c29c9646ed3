"""The algorithms of a benchmark: built-in learners, live functions, and functions in files."""

import pickle
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from scc_agents import batched
from scc_agents.loading.optional import require_torch
from scc_agents.loading.source import CODE
from scc_env.checks import InputError
from scc_env.words import name_of
from scc_training.benchmarking.task import Task
from scc_training.learners.defaults import planned
from scc_training.learners.env_group import EnvGroup
from scc_training.learners.factory import make_learner
from scc_training.learners.hyperparams import ALGORITHMS
from scc_training.processes.messages import Code
from scc_training.processes.snapshot import snapshot

FUNCTION = "learn"
Learn = Callable[[Task], object]
Algorithms = Learn | str | Iterable[Learn | str] | Mapping[str, Learn | str]


@dataclass(frozen=True)
class Algorithm:
    """An algorithm as it is sent to a worker."""

    name: str
    source: str  # as a command names it, or "" for a live function
    code: Code
    function: str = FUNCTION
    folder: Path = field(default_factory=Path.cwd)  # the working folder
    named_at: float = field(default_factory=time.time)

    @property
    def is_built_in(self) -> bool:
        return self.source in ALGORITHMS

    @property
    def is_network(self) -> bool:
        """Whether it is one of our learners that need torch."""
        return self.is_built_in and self.source != "q"


def built_in(name: str, task: Task) -> None:
    """Train one of our learners, with the settings that `scc-train -n STEPS` would choose."""
    table = task._table
    settings = planned(name, {"n_timesteps": task.steps}, [table])
    envs = EnvGroup([task.make_vec(settings.n_envs, autoreset_mode="SameStep")])
    learner = make_learner(settings, envs, task.seed, "cpu")
    task.watch(batched(lambda obs: learner.policy().probs(obs + table.layout.lows), "probs"))
    learner.learn(task.steps - task.steps % settings.rollout, keep_going=lambda: True)


def algorithms_from(given: Algorithms) -> list[Algorithm]:
    """Read one algorithm, a list of them, or a dict of them by the names to show."""
    if isinstance(given, Mapping):
        named = list(given.items())
    else:
        listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        named = [(each if isinstance(each, str) else name_of(each), each) for each in listed]
    names = [name for name, _ in named]
    if not names:
        raise InputError("there is no algorithm to benchmark: give at least one")
    for name in names:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"an algorithm's name must be text, not {name!r}")
        if names.count(name) > 1:
            raise InputError(f"two algorithms are called {name!r}: give each its own name")
    return [_algorithm(name, each) for name, each in named]


def _algorithm(name: str, given: Any) -> Algorithm:
    if callable(given):
        try:
            return Algorithm(name, "", snapshot(given))
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise InputError(f"{name} cannot be sent to another process ({error})") from error
    if not isinstance(given, str):
        raise InputError(f"{name} must be a function of a task, or a name, not {given!r:.80}")
    if given.lower() in ALGORITHMS:
        if given.lower() != "q":
            require_torch(given, is_learner=True)
        return Algorithm(name, given.lower(), snapshot(partial(built_in, given.lower())))
    where, _, function = given.rpartition(":")
    if not where or not function.isidentifier():
        where, function = given, FUNCTION
    file = Path(where).expanduser().absolute()
    if file.suffix.lower() in CODE:
        if not file.is_file():
            raise InputError("does not exist", subject=where)
        return Algorithm(name, given, file, function)
    if where != given and all(part.isidentifier() for part in where.split(".")):
        return Algorithm(name, given, where, function)
    raise InputError(
        f"unknown algorithm {given!r}: give {', '.join(ALGORITHMS)}, "
        f"file.py:{FUNCTION}, notebook.ipynb:{FUNCTION} or module:{FUNCTION}"
    )
