"""Training with Stable-Baselines3, run folders and reports."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scc_training.benchmarking.results import Benchmark
    from scc_training.benchmarking.sweep import benchmark
    from scc_training.benchmarking.task import Task
    from scc_training.classes.policy_grading import grade_class
    from scc_training.learners.sb3_env import make_sb3_vec_env
    from scc_training.report.writing import write_report
    from scc_training.runs.callback import RegretCallback
    from scc_training.runs.result import TrainedRun
    from scc_training.training import train

__all__ = [
    "Benchmark",
    "RegretCallback",
    "Task",
    "TrainedRun",
    "benchmark",
    "grade_class",
    "make_sb3_vec_env",
    "train",
    "write_report",
]

_HOMES = {
    "grade_class": "classes.policy_grading",
    "Benchmark": "benchmarking.results",
    "benchmark": "benchmarking.sweep",
    "Task": "benchmarking.task",
    "RegretCallback": "runs.callback",
    "make_sb3_vec_env": "learners.sb3_env",
    "train": "training",
    "TrainedRun": "runs.result",
    "write_report": "report.writing",
}


def __getattr__(name: str) -> Any:
    # Importing torch takes seconds, which --help and an error message should not wait for.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
