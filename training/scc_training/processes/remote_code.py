"""The one runner of users' code: a benchmark's runs, students' work and policies named outright.

Each piece of code gets a clean process of its own. Its failures come back as `PolicyError`.
"""

import marshal
import math
import os
import pickle
import re
import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import cloudpickle

from scc_agents.loading.source import own_line
from scc_env import bots
from scc_env.checks import ImpurePolicy, PolicyError, WrongTable
from scc_env.observations.layout import Layout
from scc_env.table import Table
from scc_training.processes.messages import PROGRESS_BYTES, Code, Conditions, Failure, Launch, Reply
from scc_training.processes.pool import WorkerLost, WorkerProcess
from scc_training.processes.supervisor import Supervisor

_KINDS = {kind.__name__: kind for kind in (ImpurePolicy, WrongTable)}
_FRAME = re.compile(r'File "(.*)", line (\d+) in ')


class CodeRunner:
    """Runs code in other processes. Leaving its `with` ends them all.

    :param in_worker: the caller is a worker that does nothing else, and so can be the supervisor
    """

    def __init__(self, conditions: Conditions, seed: int = 0, in_worker: bool = False) -> None:
        self.conditions, self.seed, self._in_worker = conditions, seed, in_worker
        self._supervisor: Callable[..., Any] | None = None
        self._supervising = ExitStack()
        self._scratch = tempfile.TemporaryDirectory(prefix="scc-", ignore_cleanup_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close_supervisor()
        self._scratch.cleanup()

    def _start_supervisor(self) -> Callable[..., Any]:
        supervisor, confinement = Supervisor(Path(self._scratch.name)), self.conditions.confinement
        if self._in_worker:
            return self._supervising.enter_context(supervisor)
        worker = WorkerProcess(supervisor, confinement.variables if confinement else os.environ)
        self._supervising.callback(worker.close)
        return worker.call

    def _close_supervisor(self) -> None:
        self._supervisor = None
        self._supervising.close()

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch.name)).resolve()

    def open(
        self, code: Code, function: str, folder: Path, scratch: Path | None = None
    ) -> "RemoteCode":
        """Prepare to run `function` of some code, with `folder` as its working folder."""
        code = code.absolute() if isinstance(code, Path) else code
        scratch = scratch or self.new_folder()
        launch = Launch(code, function, folder.absolute(), scratch, self.seed, self.conditions)
        for file in launch.output, launch.stack, launch.skipped:
            file.touch()
        launch.progress.write_bytes(bytes(PROGRESS_BYTES))
        return RemoteCode(self, launch)

    def ask(self, launch: Launch, question: bytes, seconds: float) -> Reply:
        self._supervisor = self._supervisor or self._start_supervisor()
        try:
            reply: Reply = self._supervisor(launch, question, seconds)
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
                self._supervisor(launch, None, 0.0)


class RemoteCode:
    """One user's code. After a crash it is started afresh, for as long as it has time left."""

    def __init__(self, runner: CodeRunner, launch: Launch) -> None:
        self._runner, self.launch = runner, launch
        self.renew: Callable[[], object] = lambda: None  # is called between its processes
        self._has_run = False
        self.traceback = ""  # of its last failure
        self._seconds = launch.conditions.limits.seconds or math.inf
        self._form: tuple[Any, ...] | None = None  # of the table that it was loaded for
        self._running = False
        self._layout: Layout | None = None

    def apply(self, function: Callable[[Any, Callable[[], None]], object], seed: int) -> Any:
        """Run the code in a new process with this seed, and return plain data from `function`.

        `function` is given what the code defines, and a function to call at each step. All calls
        share the time limit, and `printed` is of the last.
        """
        self.launch = replace(self.launch, seed=seed)
        self.launch.output.write_bytes(b"")
        return self._start("apply", (cloudpickle.dumps(function),))

    def _start(self, method: str, arguments: object) -> Any:
        """Ask the first question of a new process."""
        if self._has_run:
            self._runner.dismiss(self.launch)
            self.renew()
        self._has_run = True
        return self._ask(method, arguments)

    def load_policy(self, table: Table) -> tuple[bool, bool]:
        """Run the code for this table, and return what `LoadedCode.load` does."""
        # The real opponents may not be fit to send. A prompt needs only what is said of them.
        settings = {**table.values, **({"opponents": "bar"} if table.opponents else {})}
        opponents = tuple(map(bots.stand_in, table.given_opponents))
        self._form, self._layout = (table.variant.name, settings, opponents), table.layout
        return self._load()

    def _load(self) -> tuple[bool, bool]:
        pure, remembers = self._start("load", self._form)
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
            raise PolicyError(launch.conditions.limits.out_of_time)
        reply = self._runner.ask(launch, pickle.dumps((method, arguments)), self._seconds)
        self._seconds -= reply.seconds
        if reply.answer is None:
            self._running = False
            stack = launch.stack.read_text(encoding="utf-8", errors="replace")
            frames = ((_unescaped(file), line) for file, line in _FRAME.findall(stack))
            cause = ", ".join(filter(None, [reply.cause, own_line(frames, launch.home)]))
            failure = Failure("", cause)
        else:
            worked, answer = marshal.loads(reply.answer)
            if worked:
                return answer
            failure = Failure(*answer)
        self.traceback = failure.traceback
        if failure.is_its_own:
            with launch.output.open("a", encoding="utf-8", errors="backslashreplace") as output:
                output.write(failure.traceback)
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
        return self._without_paths(self.launch.last_output().decode(errors="replace"))

    def close(self) -> None:
        self._runner.dismiss(self.launch)
        shutil.rmtree(self.launch.scratch, ignore_errors=True)


def _unescaped(path: str) -> str:
    """faulthandler writes ASCII, and spells out the rest."""
    escape = r"\\(?:x[89a-f][0-9a-f]|u[0-9a-f]{4}|U[0-9a-f]{8})"
    return re.sub(escape, lambda match: chr(int(match[0][2:], 16)), path)
