"""A submission's own process: it runs the code, and passes back what the policy returns.

Answers leave unchecked and as plain data, through functions that were bound before the code ran.
So a library that the code has patched has no part in reading them.
"""

import faulthandler
import importlib
import io
import mmap
import os
import random
import signal
import sys
import traceback
from collections.abc import Iterable
from contextlib import suppress
from inspect import isfunction
from marshal import dumps
from pathlib import Path
from pickle import dumps as pickled
from pickle import loads
from random import getstate as python_state
from struct import iter_unpack
from typing import Any, NoReturn, Protocol

import numpy as np
from numpy.random import get_state as numpy_state

from scc_env.arrays import Ints
from scc_env.checks import InputError
from scc_env.engine.seating import make_table
from scc_env.observations.layout import AnyObservation, Layout
from scc_env.policies.adapting import adapt
from scc_env.policies.protocol import PurePolicy, predict, require_fit
from scc_env.variants import VARIANTS
from scc_training.classes.job import Job
from scc_training.classes.source import run_file

TELL_STACK = getattr(signal, "SIGUSR2", 0)
_AS_THEY_ARE = (bool, int, float, type(None))


class Pipe(Protocol):
    def recv_bytes(self) -> bytes: ...
    def send_bytes(self, buf: bytes) -> None: ...
    def close(self) -> None: ...


class AsksForInput(EOFError):
    pass


class _NoInput(io.TextIOBase):
    def read(self, size: int | None = -1) -> NoReturn:
        raise AsksForInput

    def readline(self, size: int | None = -1) -> NoReturn:
        raise AsksForInput


class Program:
    """Its public methods are the questions that a grader can ask."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._policy: Any = None
        with job.progress.open("r+b") as file:
            self._progress = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")

    def load(self, variant: str, settings: dict[str, Any]) -> str:
        """Run the code, and name the method by which the policy is to be asked."""
        table = make_table(VARIANTS[variant], **settings)
        self._policy = find_policy(self._job.code, self._job.function)
        if isfunction(self._policy):
            return "call"
        self._policy = adapt(self._policy, table)
        require_fit(self._policy, table.layout)
        if isinstance(self._policy, PurePolicy):
            return "probs"
        return "predict" if hasattr(self._policy, "predict") else "call"

    def call(self, observations: Iterable[AnyObservation]) -> list[Any]:
        policy, progress, answers = self._policy, self._progress, []
        for number, observation in enumerate(observations, 1):
            progress[0] = number
            answer = policy(observation)
            if type(answer) not in _AS_THEY_ARE:  # a network's one output is a tensor of one number
                answer = _plain(answer.squeeze() if hasattr(answer, "detach") else answer)
            answers.append(answer)
        progress[0] = 0
        return answers

    def relay(self, rows: bytes, layout: Layout) -> list[object] | bytes:
        """Rows come packed, and bools leave so, since a report asks about 100,000 or more."""
        answers = self.call(map(layout.named, iter_unpack(f"{len(layout.sizes)}i", rows)))
        return bytes(answers) if {*map(type, answers)} == {bool} else answers

    def probs(self, rows: Ints) -> object:
        return _plain(self._policy.probs(rows))

    def predict(self, observations: Ints, state: bytes | None) -> tuple[object, bytes | None]:
        """What it remembers travels as a pickle, which only this process opens."""
        memory = {} if state is None else {"state": loads(state)}
        actions, after = predict(self._policy, observations, **memory)
        return _plain(actions), None if after is None else pickled(after)

    def global_generators(self) -> int:
        """A number that changes when either is drawn from."""
        state: Any = numpy_state()  # noqa: NPY002
        return hash((python_state(), state[1].tobytes(), *state[2:]))


def find_policy(code: Path | str, function: str) -> Any:
    module = run_file(code) if isinstance(code, Path) else importlib.import_module(code)
    if not hasattr(module, function):
        own = [
            k for k, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__
        ]
        raise InputError(f"it has no {function!r}: it defines {', '.join(own) or 'no function'}")
    return getattr(module, function)


def _plain(answer: Any) -> object:
    """Numbers and lists of them. Anything else goes as its repr, for the grader to refuse."""
    if hasattr(answer, "tolist"):
        answer = answer.tolist()
    if type(answer) in _AS_THEY_ARE:
        return answer
    if isinstance(answer, list | tuple):
        return [_plain(each) for each in answer]
    if isinstance(answer, int | float):
        return int(answer) if isinstance(answer, int) else float(answer)
    return f"{answer!r:.200}"


def _settle_in(job: Job) -> None:
    output = os.open(job.output, os.O_WRONLY | os.O_APPEND)
    for number in (1, 2):
        os.dup2(output, number)
    sys.stdout, sys.stderr = (
        open(number, "w", 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
        for number in (1, 2)
    )
    sys.stdin = _NoInput()
    stack = os.open(job.stack, os.O_WRONLY | os.O_TRUNC)
    faulthandler.enable(stack, all_threads=False)
    if sys.platform != "win32":
        faulthandler.register(TELL_STACK, stack, all_threads=False)
    os.chdir(job.folder)
    sys.argv = [str(job.code)]
    sys.path.insert(0, str(job.home))
    sys.dont_write_bytecode = True
    random.seed(job.seed)
    np.random.seed(job.seed % 2**32)  # noqa: NPY002 (so that the same inputs give the same grade)


def _describe(error: BaseException, job: Job) -> tuple[str, list[tuple[str, int]]]:
    """What went wrong, and the files and lines that led there, innermost first."""
    frames = [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__)]
    kind, text = type(error).__name__, ""
    with suppress(Exception):
        text = f"{error!s:.500}"
    if isinstance(error, AsksForInput):
        what = "asks for input"
    elif isinstance(error, SystemExit):
        what = f"exits with SystemExit({error.code!r:.200})"
    elif isinstance(error, SyntaxError) and error.filename:
        what, frames = f"{kind}: {error.msg}", [*frames, (error.filename, error.lineno or 1)]
    elif isinstance(error, InputError) and not any(map(job.owns, dict(frames))):
        return text, []
    else:
        what = f"raised {kind}: {text}" if text else f"raised {kind}"
    with suppress(Exception):  # for whoever reads its output
        stack = error.__traceback__
        while stack and Path(stack.tb_frame.f_code.co_filename).parent == Path(__file__).parent:
            stack = stack.tb_next
        traceback.print_exception(type(error), error, stack)
    return what, frames[::-1]


def run(job: Job, pipe: Pipe) -> None:
    """Answer each question with (True, the answer) or (False, what went wrong)."""
    if sys.platform != "win32":  # only this process answers, whatever it forks
        os.register_at_fork(after_in_child=pipe.close)
    _settle_in(job)
    program = Program(job)
    with suppress(EOFError, OSError):
        while True:
            method, arguments = loads(pipe.recv_bytes())
            try:
                reply = dumps((True, getattr(program, method)(*arguments)))
            except BaseException as error:
                reply = dumps((False, _describe(error, job)))
            pipe.send_bytes(reply)
