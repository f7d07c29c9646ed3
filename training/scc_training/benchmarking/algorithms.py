"""The algorithms of a benchmark: built-in learners, live functions, and functions in files."""

import pickle
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import cloudpickle

import scc_env
from scc_agents import batched
from scc_agents.loading.code import load_object
from scc_agents.loading.source import CODE, text_of
from scc_env.checks import InputError
from scc_env.table import Table
from scc_env.words import name_of
from scc_training import learners
from scc_training.benchmarking.fingerprint import (
    hash_of,
    local_files,
    module_files,
    with_imports,
)
from scc_training.benchmarking.task import Task
from scc_training.learners.defaults import planned
from scc_training.learners.env_group import EnvGroup
from scc_training.learners.factory import make_learner
from scc_training.learners.hyperparams import ALGORITHMS

FUNCTION = "learn"
Learn = Callable[[Task], object]
Algorithms = Learn | str | Iterable[Learn | str] | Mapping[str, Learn | str]


@dataclass(frozen=True)
class Algorithm:
    """An algorithm as it is sent to a worker."""

    name: str
    source: str | bytes  # a built-in learner's name, `where:function`, or a pickled function
    folder: Path  # of the user's code
    files: frozenset[Path]  # the user's own, that hold its code
    identity: str  # what tells it from others in the same files
    code: str  # the fingerprint of both

    @property
    def is_built_in(self) -> bool:
        return self.source in ALGORITHMS

    def load(self, table: Table) -> Learn:
        """Afresh for each run, so that none inherits what an earlier one has learned."""
        if _fingerprint(self.identity, self.files) != self.code:
            raise InputError(
                "its code has changed since the benchmark began, or differs on the machine "
                "that ran it"
            )
        if isinstance(self.source, bytes):
            learn: Learn = pickle.loads(self.source)
        elif self.is_built_in:
            learn = partial(_built_in, self.source, table)
        else:
            learn = load_object(self.source, self.folder)
        return learn


def _built_in(name: str, table: Table, task: Task) -> None:
    """With the settings that `scc-train -n STEPS` would choose."""
    settings = planned(name, {"n_timesteps": task.steps}, [table])
    envs = EnvGroup([task.make_vec(settings.n_envs, autoreset_mode="SameStep")])
    learner = make_learner(settings, envs, task.seed, "cpu")
    task.watch(batched(lambda obs: learner.policy().probs(obs + table.layout.lows), "probs"))
    learner.learn(task.steps - task.steps % settings.rollout, keep_going=lambda: True)


def algorithms_from(given: Algorithms) -> list[Algorithm]:
    """From one, a list, or a dict of them by the names to show."""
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
    source: str | bytes
    folder = Path.cwd()
    if callable(given):
        try:
            source = cloudpickle.dumps(given)
            identity, modules = hash_of(given)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise InputError(f"{name} cannot be sent to another process ({error})") from error
        files = {file for module in modules for file in module_files(module)}
    elif not isinstance(given, str):
        raise InputError(f"{name} must be a function of a task, or a name, not {given!r:.80}")
    elif given.lower() in ALGORITHMS:
        source = identity = given.lower()
        files = set()
    else:
        where, _, identity = given.rpartition(":")
        if not where or not identity.isidentifier():
            where, identity = given, FUNCTION
        file = Path(where).expanduser().absolute()
        if file.suffix.lower() in CODE:
            if not file.is_file():
                raise InputError("does not exist", subject=where)
            where, folder, files = file.name, file.parent, with_imports([file], file.parent)
        elif where != given and all(part.isidentifier() for part in where.split(".")):
            top = where.partition(".")[0]
            files = with_imports(local_files(folder, top), folder) or module_files(top)
        else:
            raise InputError(
                f"unknown algorithm {given!r}: give {', '.join(ALGORITHMS)}, "
                f"file.py:{FUNCTION}, notebook.ipynb:{FUNCTION} or module:{FUNCTION}"
            )
        source = identity = f"{where}:{identity}"
    return Algorithm(
        name, source, folder, frozenset(files), identity, _fingerprint(identity, files)
    )


def _fingerprint(identity: str, files: Iterable[Path]) -> str:
    if identity in ALGORITHMS:  # found afresh, since another machine may keep them elsewhere
        files = Path(learners.__file__).parent.glob("*.py")
    parts = [scc_env.__version__, identity, *sorted(map(text_of, files))]
    return sha256(ascii(parts).encode()).hexdigest()[:12]
