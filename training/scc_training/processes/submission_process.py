"""A submission's own process: it runs the code, and passes back what the policy returns.

Answers leave unchecked and as plain data, through functions that were bound before the code ran.
So a library that the code has patched has no part in reading them.
"""

import faulthandler
import io
import mmap
import os
import signal
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from marshal import dumps
from pathlib import Path
from pickle import dumps as pickled
from pickle import loads
from random import getstate as python_state
from struct import iter_unpack
from typing import Any, NoReturn, Protocol
from warnings import catch_warnings

from numpy.random import get_state as numpy_state

from scc_agents.loading.source import attribute_of, describe_error, own_line, run_file
from scc_env.arrays import Ints
from scc_env.checks import InputError, PolicyWarning
from scc_env.engine.table_setup import make_table
from scc_env.observations.layout import AnyObservation, Layout
from scc_env.policies.adapting import adapt, read_as
from scc_env.policies.protocol import Adapted, PurePolicy, is_function, predict, require_fit
from scc_env.policies.unwrapping import view_of
from scc_env.variants import VARIANTS
from scc_training.global_generators import seed_global_generators
from scc_training.processes.messages import Launch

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


class LoadedCode:
    """Its public methods are the questions that a grader can ask."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._policy: Any = None
        self.warnings: list[str] = []
        with launch.progress.open("r+b") as file:
            self._progress = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")

    def _run_code(self) -> Any:
        code = self._launch.code
        module = run_file(code, self._skip) if isinstance(code, Path) else import_module(code)
        return attribute_of(module, self._launch.function)

    def _skip(self, line: str) -> None:
        with self._launch.skipped.open("a", encoding="utf-8", errors="replace") as file:
            print(f"{' '.join(line.split()):.200}", file=file)

    def apply(self, request: bytes) -> object:
        function, arguments = loads(request)
        return function(self._run_code(), *arguments)

    def load(self, variant: str, settings: dict[str, Any]) -> tuple[str, str]:
        """Run the code. Gives the method by which to ask its policy, and how that was read."""
        table = make_table(VARIANTS[variant], **settings)
        view, agent = view_of(table), self._run_code()
        with self._noting_warnings():
            self._policy = policy = adapt(agent, view)
        require_fit(policy, table.layout)
        if isinstance(policy, PurePolicy):
            return "probs", read_as(policy)
        return "call" if is_function(policy) else "predict", read_as(policy)

    @contextmanager
    def _noting_warnings(self) -> Iterator[None]:
        """Ours about its policy go back with the answer, whatever filters its code has set."""
        with catch_warnings(record=True, action="always", category=PolicyWarning) as caught:
            yield
        self.warnings += [str(each.message) for each in caught if each.category is PolicyWarning]

    def require_fit(self, choices: Ints) -> None:
        if isinstance(self._policy, Adapted):
            with self._noting_warnings():
                self._policy.require_fit(choices)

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
        with self._noting_warnings():
            actions, after = predict(self._policy, observations, **memory)
        return _plain(actions), None if after is None else pickled(after)

    def global_generators(self) -> int:
        """A number that changes when either is drawn from."""
        state: Any = numpy_state()  # noqa: NPY002
        return hash((python_state(), state[1].tobytes(), *state[2:]))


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


def _set_up(launch: Launch) -> None:
    output = os.open(launch.output, os.O_WRONLY | os.O_APPEND)
    for number in (1, 2):
        os.dup2(output, number)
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
    sys.argv = [str(launch.code)]
    sys.path.insert(0, str(launch.home))
    sys.dont_write_bytecode = True
    seed_global_generators(launch.seed)  # so that the same inputs give the same grade


def _describe(error: BaseException, home: Path) -> str:
    stack = error.__traceback__
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(stack)]
    while stack and not own_line([(stack.tb_frame.f_code.co_filename, 0)], home):
        stack = stack.tb_next
    if stack or not isinstance(error, InputError):
        with suppress(Exception):  # for whoever reads its output, from its own first line on
            traceback.print_exception(type(error), error, stack)
    if isinstance(error, AsksForInput):
        return ", ".join(filter(None, ["asks for input", own_line(reversed(frames), home)]))
    return describe_error(error, home)


def run(launch: Launch, pipe: Pipe) -> None:
    """Answer each question with whether it worked, the answer or the error, and any warnings."""
    if sys.platform != "win32":  # only this process answers, whatever it forks
        os.register_at_fork(after_in_child=pipe.close)
    _set_up(launch)
    code = LoadedCode(launch)
    with suppress(EOFError, OSError):
        while True:
            method, arguments = loads(pipe.recv_bytes())
            try:
                reply = dumps((True, getattr(code, method)(*arguments), code.warnings))
            except BaseException as error:
                reply = dumps((False, _describe(error, launch.home), []))
            code.warnings.clear()
            pipe.send_bytes(reply)
