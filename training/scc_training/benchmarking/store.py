"""The runs that a benchmark's folder keeps, one file each, so that a later command can go on."""

import json
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from pathlib import Path

import numpy as np

from scc_agents.io.output import writable_folder, write_atomically
from scc_agents.io.signals import stop_signals_deferred
from scc_env.checks import InputError
from scc_training.benchmarking.task import Checkpoint
from scc_training.benchmarking.tasks import TaskSpec

FORMAT = 2  # Format 1 had a hash of the code in place of `source`, and no `actions`.
RUNS = "runs"
DRAFTS, REPLACED = "drafts", "replaced"  # inside RUNS
SAME_VALUE = 1e-10  # Two versions of a solver may round a value differently, by less than this.

RunKey = tuple[str, str, int]  # algorithm, task and seed


@dataclass(frozen=True)
class BenchmarkRun:
    """One algorithm at one task, from one seed. A run that failed has an `error`, and no curve."""

    algorithm: str
    task: str
    seed: int
    variant: str
    settings: str  # the task's
    steps: int  # the budget
    checkpoints: int
    scramble: str | None  # a hash of the key
    curve: list[Checkpoint] = field(default_factory=list)
    used: int = 0  # steps
    notes: list[str] = field(default_factory=list)  # warnings about the final agent
    bots: dict[str, float] = field(default_factory=dict)  # their regrets at the task
    error: str | None = None
    traceback: str = ""  # of what it raised
    actions: str = ""  # a hash of all that it took
    source: str = ""  # the algorithm as a command names it, or "" for a live function

    @property
    def key(self) -> RunKey:
        return self.algorithm, self.task, self.seed

    @property
    def conditions(self) -> tuple[object, ...]:
        return self.variant, self.settings, self.steps, self.checkpoints, self.scramble


def hidden(key: str | None) -> str | None:
    """What the files say of a scramble's key."""
    return None if key is None else sha256(f"key {key!a}".encode()).hexdigest()[:12]


class RunStore:
    """A folder of runs, with a file for each."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.runs: dict[RunKey, BenchmarkRun] = {}
        self._files: dict[RunKey, Path] = {}
        for file in sorted(folder.glob("*.json")):
            run = _read(file)
            self.runs[run.key], self._files[run.key] = run, file

    def drafts(self) -> "RunStore":
        """The store of new runs that are to replace some of these, once they are all there."""
        return RunStore(self._folder / DRAFTS)

    def require_alike(self, steps: int, checkpoints: int, scramble: str | None) -> None:
        for run in self._finished():
            if (run.steps, run.checkpoints) != (steps, checkpoints):
                raise InputError(
                    f"{self._folder.parent} holds runs of {run.steps:,} steps with "
                    f"{run.checkpoints} checkpoints: give the same, or name another folder"
                )
            if run.scramble != scramble:
                how = "with another scramble" if run.scramble else "that were not scrambled"
                raise InputError(f"{self._folder.parent} holds runs {how}: name another folder")

    def require_same_tasks(self, tasks: Sequence[TaskSpec]) -> None:
        tables = {task.name: (task.variant, task.settings) for task in tasks}
        for run in self._finished():
            if tables.get(run.task) not in (None, (run.variant, run.settings)):
                raise InputError(
                    f"{self._folder.parent} holds runs of another task called {run.task!r} "
                    f"({run.variant}, {run.settings}): name another folder"
                )

    def is_finished(self, key: RunKey) -> bool:
        return key in self.runs and not self.runs[key].error

    def repeats(self, run: BenchmarkRun) -> bool:
        """Whether the stored run with this key has the same curve, and actions if it has any."""
        if not self.is_finished(run.key):
            return False
        old = self.runs[run.key]
        values = [np.array([point.value for point in each.curve], float) for each in (old, run)]
        is_alike = old.actions in ("", run.actions) and old.conditions == run.conditions
        return is_alike and np.allclose(values[0], values[1], 0, SAME_VALUE, equal_nan=True)

    def save(self, run: BenchmarkRun) -> None:
        """Store a run, in place of any with its key."""
        text = json.dumps({"format": FORMAT, **asdict(run)})
        name = f"{sha256(text.encode()).hexdigest()[:16]}.json"
        write_atomically(
            file := self._files.get(run.key, writable_folder(self._folder) / name), text
        )
        self.runs[run.key], self._files[run.key] = run, file

    def discard(self, pair: tuple[str, str]) -> None:
        """Delete the runs of an algorithm at a task."""
        for file in self._taken([pair]):
            file.unlink()

    def replace_by(self, drafts: "RunStore", pairs: Collection[tuple[str, str]]) -> None:
        """For these algorithms and tasks, set the stored runs aside, and take the drafts."""
        with stop_signals_deferred():
            for file in self._taken(pairs):
                file.replace(writable_folder(self._folder / REPLACED) / file.name)
            self.runs |= {key: run for key, run in drafts.runs.items() if key[:2] in pairs}
            for file in drafts._taken(pairs):
                file.replace(self._folder / file.name)

    def _taken(self, pairs: Collection[tuple[str, str]]) -> list[Path]:
        """Forget the runs of these algorithms and tasks, and return their files."""
        self.runs = {key: run for key, run in self.runs.items() if key[:2] not in pairs}
        return [self._files.pop(key) for key in list(self._files) if key[:2] in pairs]

    def _finished(self) -> list[BenchmarkRun]:
        return [run for run in self.runs.values() if not run.error]


def _read(file: Path) -> BenchmarkRun:
    try:
        record = json.loads(file.read_bytes())
        if (found := record.pop("format")) == 1:
            del record["code"]
            record["source"] = record["algorithm"]  # which it is, unless it was given a name
        elif found != FORMAT:
            raise ValueError(f"it has format {found!r}, and this release reads 1 and {FORMAT}")
        return BenchmarkRun(**record | {"curve": [Checkpoint(*each) for each in record["curve"]]})
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{file} is not a benchmark's run ({error}): delete it, or name another folder"
        ) from error
