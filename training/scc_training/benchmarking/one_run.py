"""What the process of one run does, once it has loaded the algorithm. It imports little."""

import sys
from collections.abc import Callable
from pathlib import Path

from scc_env.checks import InputError
from scc_training.benchmarking.scramble import Scramble
from scc_training.benchmarking.task import Budget, Task, run_algorithm
from scc_training.benchmarking.tasks import TaskSpec


def run_here(
    task: TaskSpec,
    seed: int,
    budget: Budget,
    scramble: Scramble | None,
    watched: tuple[Path, float, float] | None,
    learn: Callable[[Task], object],
    on_step: Callable[[], None],
) -> tuple[object, ...]:
    """Run the algorithm, and return its `Outcome` as plain tuples.

    :param watched: the folder of its file, and when the benchmark and this run began. A module
        that was saved between those times would differ from the earlier runs', and is refused.
    """
    if watched:
        _require_unedited(*watched)
    curve, *rest = run_algorithm(learn, task.table, seed, budget, scramble, on_step)
    return list(map(tuple, curve)), *rest


def _require_unedited(folder: Path, start: float, end: float) -> None:
    for module in list(sys.modules.values()):
        file = Path(getattr(module, "__dict__", {}).get("__file__") or "")
        if file.is_relative_to(folder) and file.is_file() and start < file.stat().st_mtime < end:
            raise InputError(f"{file.name} was edited during the benchmark: run it again")
