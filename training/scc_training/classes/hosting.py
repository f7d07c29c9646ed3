"""Running users' code in other processes, and putting its failures into words."""

import marshal
import math
import os
import pickle
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from scc_env.observations.layout import AnyObservation
from scc_env.policies.protocol import RelayedError
from scc_env.table import Table
from scc_training.classes.job import KEPT_OUTPUT, Job, Limits, Reply
from scc_training.classes.workers import Worker, WorkerLost

Seen = Callable[[int], AnyObservation]
_FRAME = re.compile(r'File "(.*)", line (\d+) in ')


class Host:
    """Runs code in other processes. Leaving its `with` ends them all."""

    def __init__(self, limits: Limits, seed: int = 0, start_method: str | None = None) -> None:
        self.limits, self.seed, self.start_method = limits, seed, start_method
        self._keeper: Worker | None = None
        self._scratch = tempfile.TemporaryDirectory(prefix="scc-", ignore_cleanup_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._drop_keeper()
        self._scratch.cleanup()

    def _drop_keeper(self) -> None:
        if self._keeper:
            self._keeper.close()
        self._keeper = None

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch.name)).resolve()

    def open(self, code: Path | str, function: str, folder: Path, table: Table) -> "Guest":
        """`function` of a file, a notebook or a module, to be run with `folder` as its own."""
        code = code.absolute() if isinstance(code, Path) else code
        scratch = self.new_folder()
        job = Job(
            code, function, folder.absolute(), scratch, self.limits, self.seed, self.start_method
        )
        job.output.touch()
        job.stack.touch()
        job.progress.write_bytes(bytes(8))
        return Guest(self, job, table)

    def ask(self, job: Job, question: bytes, seconds: float) -> Reply:
        self._keeper = self._keeper or Worker("scc_training.classes.keeper")
        try:
            reply: Reply = self._keeper.call(job, question, seconds)
        except WorkerLost:
            self._drop_keeper()
            return Reply(None, "ended the process that watches over it", 0.0)
        except BaseException:  # Ctrl-C, with the keeper still waiting for the answer
            self._drop_keeper()
            raise
        return reply

    def dismiss(self, job: Job) -> None:
        if self._keeper:
            with suppress(WorkerLost):
                self._keeper.call(job, None, 0.0)


class Guest:
    """One submission. After a crash it is started afresh, for as long as it has time left."""

    def __init__(self, host: Host, job: Job, table: Table) -> None:
        self._host, self.job, self._table = host, job, table
        self._seconds = job.limits.seconds or math.inf
        self._running = False
        self._answered = 0

    def load(self) -> str:
        """Run its code, and learn by which method of `Program` its policy is asked."""
        # It needs only the form of the table, and the real opponents may not be fit to send.
        settings = {**self._table.values, **({"opponents": "bar"} if self._table.opponents else {})}
        method: str = self._ask("load", (self._table.variant.name, settings))
        self._running = True
        return method

    def ask(self, method: str, *arguments: object, obs: Seen | None = None) -> Any:
        """Call a method of `Program`. `obs` gives each observation of a batch, for an error."""
        if not self._running:
            self.load()
        answer = self._ask(method, arguments, obs)
        self._answered += len(answer) if obs else 0
        return answer

    def _ask(self, method: str, arguments: object, obs: Seen | None = None) -> Any:
        job = self.job
        if self._seconds <= 0:
            raise RelayedError(job.limits.out_of_time)
        reply = self._host.ask(job, pickle.dumps((method, arguments)), self._seconds)
        self._seconds -= reply.seconds
        if reply.answer is None:
            self._running = False
            stack = job.stack.read_text(encoding="utf-8", errors="replace")
            what, frames = reply.cause, [(_unescaped(f), n) for f, n in _FRAME.findall(stack)]
        else:
            worked, answer = marshal.loads(reply.answer)
            if worked:
                return answer
            what, frames = answer
        parts = [str(what), self._line(frames)]
        if obs and (index := job.take_progress() - 1) >= 0:
            parts.append(f"on {obs(index)}")
            if self._seconds <= 0 and self._answered + index:
                parts.append(f"after {self._answered + index:,} answers")
        elif method == "load" and reply.cause:
            parts.append("while loading")
        raise RelayedError(self._without_paths(", ".join(filter(None, parts))))

    def _line(self, frames: Iterable[tuple[str, object]]) -> str:
        """The innermost of these that is in its own code."""
        for file, line in frames:
            if self.job.owns(file):
                return f"at line {line} of {file}"
        return ""

    def _without_paths(self, text: str) -> str:
        return text.replace(f"{self.job.home}{os.sep}", "")

    def printed(self) -> str:
        """The end of what it has printed, its tracebacks included."""
        return self._without_paths(self.job.last_output(KEPT_OUTPUT).decode(errors="replace"))

    def close(self) -> None:
        self._host.dismiss(self.job)
        shutil.rmtree(self.job.scratch, ignore_errors=True)


def _unescaped(path: str) -> str:
    """faulthandler writes ASCII, and spells out the rest."""
    escape = r"\\(?:x[89a-f][0-9a-f]|u[0-9a-f]{4}|U[0-9a-f]{8})"
    return re.sub(escape, lambda match: chr(int(match[0][2:], 16)), path)
