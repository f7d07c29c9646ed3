"""Running users' code in other processes, and putting its failures into words."""

import marshal
import math
import os
import pickle
import re
import shutil
import tempfile
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import cloudpickle

from scc_agents.loading.source import own_line
from scc_env.checks import PolicyWarning
from scc_env.observations.layout import AnyObservation
from scc_env.policies.protocol import RelayedError
from scc_env.table import Table
from scc_training.processes.messages import KEPT_OUTPUT, Launch, Limits, Reply
from scc_training.processes.pool import WorkerLost, WorkerProcess
from scc_training.processes.supervisor import Supervisor

ObservationAt = Callable[[int], AnyObservation]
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
        launch.progress.write_bytes(bytes(8))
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
        self._answered = 0

    def apply(self, function: Callable[..., object], *arguments: object) -> Any:
        """Run the code, then `function(its function, *arguments)`, which returns plain data.

        Each call has a new process, and all share the time limit.
        """
        try:
            return self._ask("apply", (cloudpickle.dumps((function, arguments)),))
        finally:
            self._runner.dismiss(self.launch)

    def load_policy(self, table: Table) -> tuple[str, str]:
        """What `LoadedCode.load` gives."""
        # It needs only the form of the table, and the real opponents may not be fit to send.
        settings = {**table.values, **({"opponents": "bar"} if table.opponents else {})}
        self._form = table.variant.name, settings
        return self._load()

    def _load(self) -> tuple[str, str]:
        method, read_as = self._ask("load", self._form)
        self._running = True
        return method, read_as

    def ask(self, method: str, *arguments: object, obs: ObservationAt | None = None) -> Any:
        """Ask its policy. `obs` gives each observation of a batch, for an error."""
        if not self._running:
            self._load()
        answer = self._ask(method, arguments, obs)
        self._answered += len(answer) if obs else 0
        return answer

    def _ask(self, method: str, arguments: object, obs: ObservationAt | None = None) -> Any:
        launch = self.launch
        if self._seconds <= 0:
            raise RelayedError(launch.limits.out_of_time)
        reply = self._runner.ask(launch, pickle.dumps((method, arguments)), self._seconds)
        self._seconds -= reply.seconds
        if reply.answer is None:
            self._running = False
            stack = launch.stack.read_text(encoding="utf-8", errors="replace")
            frames = ((_unescaped(file), line) for file, line in _FRAME.findall(stack))
            parts = [str(reply.cause), own_line(frames, launch.home)]
        else:
            worked, answer, warned = marshal.loads(reply.answer)
            for text in warned:
                warnings.warn(text, PolicyWarning, stacklevel=2)
            if worked:
                return answer
            parts = [str(answer)]
        if obs and (index := launch.take_progress() - 1) >= 0:
            parts.append(f"on {obs(index)}")
            if self._seconds <= 0 and self._answered + index:
                parts.append(f"after {self._answered + index:,} answers")
        elif method == "load" and reply.cause:
            parts.append("while loading")
        raise RelayedError(self._without_paths(", ".join(filter(None, parts))))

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
