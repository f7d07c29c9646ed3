"""A policy that passes each question on to a submission's process."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from scc_env import PolicyError
from scc_env.arrays import Floats, Ints
from scc_env.observations.layout import Row
from scc_env.policies.protocol import Adapted
from scc_env.policies.recognised import Transcript
from scc_env.table import Table
from scc_training.processes.remote_code import RemoteCode
from scc_training.report.entrants import Entrant
from scc_training.report.error_text import about


class RemotePolicy(Adapted):
    """The submission's own process reads its agent. All that comes back is probabilities."""

    def __init__(self, name: str, remote: RemoteCode, table: Table) -> None:
        """Run the code. Raises `PolicyError` if that fails."""
        self.name, self.layout, self.remote = name, table.layout, remote
        self.pure, self.remembers = remote.load_policy(table)

    @property
    def read_as(self) -> str:
        return str(self._description[0])

    @property
    def is_function(self) -> bool:
        return bool(self._description[1])

    @cached_property
    def _description(self) -> Any:
        return self.remote.ask("describe")

    @cached_property
    def transcript(self) -> Transcript | None:
        given = self.remote.ask("transcript") if self.pure else None
        try:
            return None if given is None else msgspec.convert(given, Transcript)
        except msgspec.ValidationError as error:
            raise PolicyError("gave replies that are not text", f"policy {self.name!r}") from error

    def probs(self, rows: Ints) -> Floats:
        return self._valid(self.remote.ask("probs", rows), len(rows))

    def checked_probs(self, rows: Ints) -> Floats:
        return self._valid(self.remote.ask("checked_probs", rows), len(rows))

    def play(self, row: Row, state: Any = None) -> tuple[Sequence[float], Any]:
        probs, state = self.remote.ask("play", row, state)
        return self._valid(probs, 1)[0].tolist(), state

    def _valid(self, packed: bytes, count: int) -> Floats:
        """Whatever the code has done to its process, it is graded only as some real policy."""
        probs = np.frombuffer(packed)
        if probs.size == count * self.layout.moves and (probs >= 0).all():
            probs = probs.reshape(count, -1)
            if abs(probs.sum(axis=1) - 1).max() < 1e-9:
                return probs
        raise PolicyError("gave probabilities that do not add up to 1", f"policy {self.name!r}")


def enter_code(name: str, remote: RemoteCode, table: Table) -> Entrant:
    """The entrant for a submission's code, with its error if the code cannot be run."""
    try:
        return Entrant(name, RemotePolicy(name, remote, table))
    except PolicyError as error:
        return Entrant(name, error=about(error))
