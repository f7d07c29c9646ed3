"""The runs that a benchmark's folder keeps, one file each, so that a later command can go on."""

import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from pathlib import Path

from scc_agents.io.output import writable_folder, write_atomically
from scc_env.checks import InputError
from scc_training.benchmarking.task import Checkpoint
from scc_training.benchmarking.tasks import TaskSpec

FORMAT = 1
RUNS = "runs"
REPLACED = "replaced"  # inside RUNS: the runs of code that has since changed


@dataclass(frozen=True)
class BenchmarkRun:
    """One algorithm at one task, from one seed. A run that failed has an `error`, and no curve."""

    algorithm: str
    task: str
    seed: int
    code: str  # the algorithm's fingerprint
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

    @property
    def key(self) -> tuple[str, str, int]:
        return self.algorithm, self.task, self.seed


def hidden(key: str | None) -> str | None:
    """What the files say of a scramble's key."""
    return None if key is None else sha256(f"key {key!a}".encode()).hexdigest()[:12]


class RunStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / RUNS
        self.runs = {run.key: run for run in map(_read, sorted(self._folder.glob("*.json")))}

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

    def set_aside_changed(self, codes: Mapping[str, str]) -> None:
        """Move the runs of each algorithm whose fingerprint is no longer this one."""
        stale = [
            run for run in self.runs.values() if codes.get(run.algorithm, run.code) != run.code
        ]
        for run in stale:
            self._file(run).replace(writable_folder(self._folder / REPLACED) / self._file(run).name)
            del self.runs[run.key]
        for name in dict.fromkeys(run.algorithm for run in stale if not run.error):
            warnings.warn(
                f"the code of {name} has changed, so it is run again: "
                f"its earlier runs are now in {self._folder / REPLACED}",
                stacklevel=3,
            )

    def is_finished(self, key: tuple[str, str, int]) -> bool:
        return key in self.runs and not self.runs[key].error

    def save(self, run: BenchmarkRun) -> None:
        writable_folder(self._folder)
        write_atomically(self._file(run), json.dumps({"format": FORMAT, **asdict(run)}))
        self.runs[run.key] = run

    def _finished(self) -> list[BenchmarkRun]:
        return [run for run in self.runs.values() if not run.error]

    def _file(self, run: BenchmarkRun) -> Path:
        names = sha256(ascii(run.key[:2]).encode()).hexdigest()[:12]  # which may be any text
        return self._folder / f"{names}-{run.code}-{run.seed}.json"


def _read(file: Path) -> BenchmarkRun:
    try:
        record = json.loads(file.read_bytes())
        if (found := record.pop("format")) != FORMAT:
            raise ValueError(f"it has format {found!r}, and this release reads {FORMAT}")
        return BenchmarkRun(**record | {"curve": [Checkpoint(*each) for each in record["curve"]]})
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{file} is not a benchmark's run ({error}): delete it, or name another folder"
        ) from error
