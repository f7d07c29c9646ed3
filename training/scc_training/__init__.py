"""Training with Stable-Baselines3, run folders and reports."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scc_training.learners.callback import RegretCallback
    from scc_training.learners.sb3_env import make_sb3_vec_env

__all__ = ["RegretCallback", "make_sb3_vec_env"]

_HOMES = {"RegretCallback": "learners.callback", "make_sb3_vec_env": "learners.sb3_env"}


def __getattr__(name: str) -> Any:
    # Importing torch takes seconds, which --help and an error message should not wait for.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
