"""The process of a user's code: it runs the code, reads its agent, and passes back plain data."""

import atexit
import faulthandler
import gc
import io
import mmap
import os
import signal
import sys
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from itertools import repeat
from marshal import dumps
from operator import itemgetter
from pathlib import Path
from pickle import dumps as pickled
from pickle import loads
from struct import pack_into
from typing import Any, NoReturn, Protocol

import numpy as np

from scc_agents.loading.source import attribute_of, describe_error, own_line, run_file
from scc_env.arrays import Ints
from scc_env.checks import InputError, PolicyError
from scc_env.engine.table_setup import make_table
from scc_env.observations.layout import Row
from scc_env.policies.adapting import adapt, read_as
from scc_env.policies.pipeline import Pipeline, adapted, ask
from scc_env.policies.protocol import Adapted, is_known_pure
from scc_env.variants import VARIANTS
from scc_training.processes.messages import Failure, Launch, own_folder
from scc_training.processes.seeding import seed_process
from scc_training.processes.snapshot import restore

TELL_STACK = getattr(signal, "SIGUSR2", 0)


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


class LoadedCode:
    """A user's code in its own process. The public methods are what a caller can ask of it."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._policy: Any = None
        self._adapted: Adapted
        self._asked = 0
        with launch.progress.open("r+b") as file:
            self._progress = mmap.mmap(file.fileno(), 0)
        self._skipped = launch.skipped.open("a", 1, "utf-8", "replace")

    def _run_code(self) -> Any:
        code = self._launch.code
        if isinstance(code, bytes):
            return restore(code)
        module = run_file(code, self._skip) if isinstance(code, Path) else import_module(code)
        return attribute_of(module, self._launch.function)

    def _skip(self, line: str) -> None:
        print(f"{' '.join(line.split()):.200}", file=self._skipped)

    def apply(self, request: bytes) -> object:
        """Run the code, and call a pickled function with what it defines and a sign of life."""
        function = loads(request)
        atexit._clear()  # A fork has the supervisor's handlers.
        try:
            return function(self._run_code(), self._count_step)
        finally:
            _save_as_at_exit()

    def _count_step(self) -> None:
        self._asked += 1
        pack_into("q", self._progress, 8, self._asked)

    def load(self, variant: str, settings: dict[str, Any], opponents: Any) -> tuple[bool, bool]:
        """Run the code, and say whether its policy is known to be pure, and may keep a state."""
        table = make_table(VARIANTS[variant], **settings)
        table = replace(table, opponents=opponents, given_opponents=opponents)
        numpy = dict(vars(np))
        agent = self._run_code()
        vars(np).update(numpy)  # Reading the agent must not depend on what the code has replaced.
        self._policy = adapt(agent, table)
        self._adapted = adapted(self._policy, table.layout)
        if isinstance(self._adapted, Pipeline):
            self._adapted.track = self._tracked
        return is_known_pure(self._policy), self._adapted.remembers

    def describe(self) -> tuple[str, bool]:
        """How its agent is read, and whether that is a function."""
        return read_as(self._policy), self._adapted is self._policy and self._adapted.is_function

    def transcript(self) -> tuple[Any, ...] | None:
        """Its prompts and replies, if it is a language model."""
        return self._adapted.transcript and tuple(self._adapted.transcript)

    def probs(self, rows: Ints) -> bytes:
        return _packed(ask(self._policy, rows, self._adapted.layout))

    def checked_probs(self, rows: Ints) -> bytes:
        if is_known_pure(self._policy) and self._adapted is not self._policy:
            return self.probs(rows)
        return _packed(self._adapted.checked_probs(rows))

    def play(self, row: Row, state: bytes | None) -> tuple[bytes, bytes | None]:
        """What it remembers travels as a pickle, which only this process opens."""
        self._note(row)
        probs, after = self._adapted.play(row, state and loads(state))
        return _packed(probs), None if after is None else pickled(after)

    def _tracked(self, rows: Ints, questions: Iterable[Any]) -> Iterator[Any]:
        """Note each row as it is asked about, in a file that outlasts a crash."""
        notes = np.empty((len(rows), 2 + rows.shape[1]), np.int64)
        notes[:, 0], notes[:, 2:] = rows.shape[1], rows
        notes[:, 1] = self._asked + np.arange(len(rows))
        self._asked += len(rows)
        # A loop in Python would take longer than most policies do, so iterators do the writing.
        size = notes.strides[0]
        packed = notes.view(f"V{size}").ravel().tolist()
        writes = map(self._progress.__setitem__, repeat(slice(size)), packed)
        yield from map(itemgetter(1), zip(writes, questions, strict=True))
        self._note(())

    def _note(self, row: Sequence[int]) -> None:
        pack_into(f"{2 + len(row)}q", self._progress, 0, len(row), 0, *row)


def _save_as_at_exit() -> None:
    """Run the code's exit handlers and flush its files, since its process will be killed."""
    atexit._run_exitfuncs()
    for each in gc.get_objects():
        if type(each) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with suppress(OSError, ValueError):
                each.flush()


def _packed(probs: Any) -> bytes:
    return np.asarray(probs, np.float64).tobytes()


def _set_up(launch: Launch) -> None:
    """Give the process its streams, folder and seed, and then confine it."""
    output = os.open(launch.output, os.O_WRONLY | os.O_APPEND)
    for number in (1, 2):
        os.dup2(2 if number in launch.conditions.shown else output, number)
    sys.stdout, sys.stderr = (
        open(number, "w", 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
        for number in (1, 2)
    )
    sys.stdin = _NoInput()
    stack = os.open(launch.stack, os.O_WRONLY | os.O_TRUNC)
    faulthandler.enable(stack, all_threads=False)
    if sys.platform != "win32":
        faulthandler.register(TELL_STACK, stack, all_threads=False)
    os.chdir(launch.folder)
    if confinement := launch.conditions.confinement:
        confinement.enter(own_folder(launch.scratch), launch.output)
    if not isinstance(launch.code, bytes):  # A live function keeps the caller's import path.
        sys.argv = [str(launch.code)]
        sys.path.insert(0, str(launch.home))
    sys.dont_write_bytecode = True
    seed_process(launch.seed)


def _failure(error: BaseException, home: Path) -> Failure:
    """An error as plain data."""
    kind, whole = type(error).__name__, ""
    with suppress(Exception):
        whole = "".join(traceback.format_exception(error))
    if isinstance(error, PolicyError) and error.__cause__:  # The agent raised that cause.
        error = error.__cause__
    stack = error.__traceback__
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(stack)]
    while stack and not own_line([(stack.tb_frame.f_code.co_filename, 0)], home):
        stack = stack.tb_next
    if isinstance(error, InputError) and not stack:
        return Failure(kind, error.cause, error.subject, error.advice, False, whole)
    with suppress(Exception):  # This traceback starts at the code's own first line.
        whole = "".join(traceback.format_exception(type(error), error, stack))
    cause = describe_error(error, home)
    if isinstance(error, AsksForInput):
        cause = ", ".join(filter(None, ["asks for input", own_line(reversed(frames), home)]))
    return Failure(kind, cause, traceback=whole)


def run(launch: Launch, pipe: Pipe) -> None:
    """Answer each question with whether it worked, and the answer or the error."""
    if sys.platform != "win32":  # only this process answers, whatever it forks
        os.register_at_fork(after_in_child=pipe.close)
    code = LoadedCode(launch)
    _set_up(launch)
    with suppress(EOFError, OSError):
        while True:
            method, arguments = loads(pipe.recv_bytes())
            try:
                reply = dumps((True, getattr(code, method)(*arguments)))
            except BaseException as error:
                reply = dumps((False, tuple(_failure(error, launch.home))))
            pipe.send_bytes(reply)
