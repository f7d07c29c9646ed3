"""Running users' code in other processes, and putting its failures into words."""

import marshal
import math
import os
import pickle
import re
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import cloudpickle

from scc_agents.loading.source import own_line
from scc_env.checks import ImpurePolicy, PolicyError, WrongTable
from scc_env.observations.layout import Layout
from scc_env.table import Table
from scc_training.processes.messages import (
    KEPT_OUTPUT,
    PROGRESS_BYTES,
    Failure,
    Launch,
    Limits,
    Reply,
)
from scc_training.processes.pool import WorkerLost, WorkerProcess
from scc_training.processes.supervisor import Supervisor

_KINDS = {kind.__name__: kind for kind in (ImpurePolicy, WrongTable)}
_FRAME = re.compile(r'File "(.*)", line (\d+) in ')


class CodeRunner:
    """Runs code in other processes. Leaving its `with` ends them all."""

    def __init__(self, limits: Limits, seed: int = 0, start_method: str | None = None) -> None:
        self.limits, self.seed, self.start_method = limits, seed, start_method
        self._supervisor: WorkerProcess | None = None
        self._scratch = tempfile.TemporaryDirectory(prefix="scc-", ignore_cleanup_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._close_supervisor()
        self._scratch.cleanup()

    def _close_supervisor(self) -> None:
        if self._supervisor:
            self._supervisor.close()
        self._supervisor = None

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch.name)).resolve()

    def open(self, code: Path | str, function: str, folder: Path) -> "RemoteCode":
        """`function` of a file, a notebook or a module, to be run with `folder` as its own."""
        code = code.absolute() if isinstance(code, Path) else code
        scratch = self.new_folder()
        launch = Launch(
            code, function, folder.absolute(), scratch, self.limits, self.seed, self.start_method
        )
        launch.output.touch()
        launch.stack.touch()
        launch.skipped.touch()
        launch.progress.write_bytes(bytes(PROGRESS_BYTES))
        return RemoteCode(self, launch)

    def ask(self, launch: Launch, question: bytes, seconds: float) -> Reply:
        self._supervisor = self._supervisor or WorkerProcess(Supervisor(Path(self._scratch.name)))
        try:
            reply: Reply = self._supervisor.call(launch, question, seconds)
        except WorkerLost:
            self._close_supervisor()
            return Reply(None, "ended the process that supervises it", 0.0)
        except BaseException:  # Ctrl-C, with the supervisor still waiting for the answer
            self._close_supervisor()
            raise
        return reply

    def dismiss(self, launch: Launch) -> None:
        if self._supervisor:
            with suppress(WorkerLost):
                self._supervisor.call(launch, None, 0.0)


class RemoteCode:
    """One submission. After a crash it is started afresh, for as long as it has time left."""

    def __init__(self, runner: CodeRunner, launch: Launch) -> None:
        self._runner, self.launch = runner, launch
        self._seconds = launch.limits.seconds or math.inf
        self._form: tuple[str, dict[str, Any]] | None = None  # of the table that it was loaded for
        self._running = False
        self._layout: Layout | None = None

    def apply(self, function: Callable[..., object], *arguments: object) -> Any:
        """Run the code, then `function(its function, *arguments)`, which returns plain data.

        Each call has a new process, and all share the time limit.
        """
        try:
            return self._ask("apply", (cloudpickle.dumps((function, arguments)),))
        finally:
            self._runner.dismiss(self.launch)

    def load_policy(self, table: Table) -> tuple[bool, bool]:
        """Run the code for this table, and return what `LoadedCode.load` does."""
        # It needs only the form of the table, and the real opponents may not be fit to send.
        settings = {**table.values, **({"opponents": "bar"} if table.opponents else {})}
        self._form, self._layout = (table.variant.name, settings), table.layout
        return self._load()

    def _load(self) -> tuple[bool, bool]:
        pure, remembers = self._ask("load", self._form)
        self._running = True
        return bool(pure), bool(remembers)

    def ask(self, method: str, *arguments: object) -> Any:
        """Call one of `LoadedCode`'s methods, after loading the code again if it has crashed."""
        if not self._running:
            self._load()
        return self._ask(method, arguments)

    def _ask(self, method: str, arguments: object) -> Any:
        launch = self.launch
        if self._seconds <= 0:
            raise PolicyError(launch.limits.out_of_time)
        reply = self._runner.ask(launch, pickle.dumps((method, arguments)), self._seconds)
        self._seconds -= reply.seconds
        if reply.answer is None:
            self._running = False
            stack = launch.stack.read_text(encoding="utf-8", errors="replace")
            frames = ((_unescaped(file), line) for file, line in _FRAME.findall(stack))
            cause = ", ".join(filter(None, [reply.cause, own_line(frames, launch.home)]))
            failure = Failure("", cause, "", "", is_its_own=True)
        else:
            worked, answer = marshal.loads(reply.answer)
            if worked:
                return answer
            failure = Failure(*answer)
        parts, (asked, row) = [failure.cause], launch.take_progress()
        if failure.is_its_own and self._layout and len(row) == len(self._layout.sizes):
            parts.append(f"on {self._layout.named(row)}")
            if self._seconds <= 0 and asked:
                parts.append(f"after {asked:,} answers")
        elif method == "load" and reply.cause:
            parts.append("while loading")
        fields = ", ".join(parts), failure.subject, failure.advice
        raise _KINDS.get(failure.kind, PolicyError)(*map(self._without_paths, fields))

    def _without_paths(self, text: str) -> str:
        return text.replace(f"{self.launch.home}{os.sep}", "")

    @property
    def skipped(self) -> tuple[str, ...]:
        """The parts of its code that were not run. A restart or a loop repeats none."""
        lines = self.launch.skipped.read_text(encoding="utf-8", errors="replace").splitlines()
        return tuple(dict.fromkeys(map(self._without_paths, lines)))

    def printed(self) -> str:
        """The end of what it has printed, its tracebacks included."""
        return self._without_paths(self.launch.last_output(KEPT_OUTPUT).decode(errors="replace"))

    def close(self) -> None:
        self._runner.dismiss(self.launch)
        shutil.rmtree(self.launch.scratch, ignore_errors=True)


def _unescaped(path: str) -> str:
    """faulthandler writes ASCII, and spells out the rest."""
    escape = r"\\(?:x[89a-f][0-9a-f]|u[0-9a-f]{4}|U[0-9a-f]{8})"
    return re.sub(escape, lambda match: chr(int(match[0][2:], 16)), path)
