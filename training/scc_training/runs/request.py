"""The arguments of a call to `train`, and how messages name them: as flags or as keywords."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from scc_agents.io.terminal import command_line
from scc_env import bots
from scc_env.words import name_of
from scc_training.runs.record import Point

_SHORT_FLAGS = {"n_timesteps": "-n", "resume": "-i", "log_folder": "-f", "tensorboard_log": "-tb"}
OBJECT = "object"  # {"object": name} stands in run.json for an opponent that no text can load


@dataclass(frozen=True)
class Request:
    """The arguments of `train`. An argument that was not given is None."""

    algo: str | None
    env: str | None
    env_kwargs: dict[str, Any]
    n_timesteps: float | None
    hyperparams: dict[str, Any]
    self_play: bool
    seed: int | None
    seeds: int | None
    resume: Path | None
    out: Path | None
    log_folder: Path | None
    tensorboard_log: Path | None
    device: str | None
    command: str | None
    eval_freq: int | None
    callback: Callable[[Point], object] | None

    def name(self, argument: str) -> str:
        """Spell an argument as the user does: a flag in the shell, and a keyword in Python."""
        flag = _SHORT_FLAGS.get(argument, f"--{argument.replace('_', '-')}")
        return flag if self.command else f"{argument}="

    def resuming(self, folder: Path) -> str:
        """The command or the call that resumes the run in `folder`."""
        if self.command:
            return command_line(["scc-train", "-i", re.sub("^-", "./-", folder.as_posix())])
        return f"train(resume={str(folder)!r})"

    def typed(self) -> str:
        """The command line or the Python call that made this request."""
        given = {k: as_data(v) for k, v in vars(self).items() if v not in (None, {})}
        shown = (f"{name}={value!r}" for name, value in given.items() if value is not False)
        return self.command or f"scc_training.train({', '.join(shown)})"


def as_data(value: object) -> Any:
    """Convert an argument to plain JSON data. A policy becomes its name."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {str(key): as_data(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return [as_data(item) for item in value]  # type: ignore[attr-defined]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if value is None or isinstance(value, str | int | float):
        return value
    name = name_of(value)
    return name if name in bots.NAMES and bots.get(name) is value else {OBJECT: name}
