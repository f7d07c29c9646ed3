"""Opening one entry after another, and handing each to the function that grades it."""

import shutil
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from traceback import format_exc
from typing import Generic, Self, TypeVar

from scc_agents.io.output import sha256_of
from scc_agents.loading.source import CODE
from scc_env.checks import InputError
from scc_training.classes.entries import HandedIn
from scc_training.classes.workspace import Workspace, make_workspace
from scc_training.processes.messages import Conditions, own_folder
from scc_training.processes.remote_code import CodeRunner, RemoteCode

R = TypeVar("R")


@dataclass(frozen=True)
class Submission:
    """An entry that is ready to grade. It has one of `code`, `model` and `error`."""

    name: str
    file: str | None = None  # the one to grade, named as it was handed in
    sha256: str | None = None
    notes: tuple[str, ...] = ()
    code: RemoteCode | None = None
    model: Path | None = None
    error: str | None = None


@dataclass
class Grader(Generic[R]):
    """The function of a worker. It returns what `grade` returns, and what the code printed."""

    grade: Callable[[Submission], R]
    function: str
    conditions: Conditions
    seed: int

    def __enter__(self) -> Self:
        self._runner = CodeRunner(self.conditions, self.seed)
        return self

    def __exit__(self, *_: object) -> None:
        self._runner.__exit__()

    def __call__(self, task: tuple[str, HandedIn]) -> tuple[R, str]:
        name, entry = task
        try:
            with ExitStack() as stack:
                submission = self._open(name, entry, stack)
                return self.grade(submission), submission.code.printed() if submission.code else ""
        except Exception as error:  # even a bug of ours leaves the others their grades
            failed = Submission(name, error=f"scc-env failed on it, with {error!r}")
            return self.grade(failed), format_exc()

    def _open(self, name: str, entry: HandedIn, stack: ExitStack) -> Submission:
        scratch = self._runner.new_folder()
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        copy = partial(self._fresh_copy, entry, own_folder(scratch))
        try:
            file, shown, notes = copy()
            sha256 = sha256_of(file)
        except InputError as error:
            return Submission(name, error=str(error))
        except OSError as error:
            what = Path(error.filename or entry.path).name
            return Submission(name, error=f"cannot read {what}: {error.strerror or error}")
        if file.suffix.lower() not in CODE:
            return Submission(name, shown, sha256, notes, model=file)
        code = self._runner.open(file, self.function, file.parent, scratch)
        code.renew = copy
        stack.callback(code.close)
        return Submission(name, shown, sha256, notes, code=code)

    def _fresh_copy(self, entry: HandedIn, own: Path) -> Workspace:
        """Copy the entry into its own folder, in place of whatever its last process left there."""
        if own.exists():  # It is moved first, since the code may have made it hard to delete.
            shutil.rmtree(own.rename(self._runner.new_folder() / own.name), ignore_errors=True)
        (own / "work").mkdir(parents=True)
        return make_workspace(entry, self.function, own / "work")
