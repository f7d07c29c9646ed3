"""What `train` returns."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from scc_agents import Evaluation, evaluate, load
from scc_env.checks import InputError
from scc_env.policies.protocol import Policy
from scc_env.table import Table
from scc_training.runs.record import Point, Run, run_folders


@dataclass(frozen=True, eq=False, repr=False)
class TrainedRun:
    """A finished run. With several seeds, ask each of `seeds` for its policy and its evaluation.

    :param folder: the run folder, with the models, the record and the report
    :param table: where it is evaluated. It serves wherever an evaluation takes an env.
    """

    folder: Path
    table: Table

    @cached_property
    def seeds(self) -> tuple["TrainedRun", ...]:
        """One run for each seed, in order. A run of one seed lists itself."""
        folders = run_folders(self.folder)
        return tuple(self if f == self.folder else TrainedRun(f, self.table) for f in folders)

    @cached_property
    def policy(self) -> Policy:
        """The final model, played greedily."""
        return load(self._own_folder())

    @cached_property
    def evaluation(self) -> Evaluation:
        """The exact evaluation of `policy`. Raises `NoExactModel` at a table that has none."""
        return evaluate(self.policy, self.table)

    @property
    def curve(self) -> list[Point]:
        """Each evaluation during training: its `steps`, `value` and `regret`."""
        return Run.open(self._own_folder()).curve

    def _own_folder(self) -> Path:
        if len(self.seeds) > 1:
            raise InputError(f"this run has {len(self.seeds)} seeds: choose one, as run.seeds[0]")
        return self.folder

    def __repr__(self) -> str:
        if len(self.seeds) > 1:
            return f"<TrainedRun {str(self.folder)!r}: {len(self.seeds)} seeds>"
        run = Run.open(self.folder)
        last = run.curve[-1].describe(self.table.variant.units)
        sizes = f" over {len(run.tables)} tables" if len(run.tables) > 1 else ""
        return f"<TrainedRun {str(self.folder)!r}: {run.algo}, {last}{sizes}>"
