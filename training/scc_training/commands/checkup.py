"""Train your algorithm, and name its fault from what it learns. It exits with 1 if it has one."""

import argparse
import inspect
import json
import multiprocessing
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import partial
from typing import Any

import gymnasium

from scc_agents.checking.learned.examining import check_watched, checkup
from scc_agents.checking.learned.sb3 import is_model
from scc_agents.checking.result import Checkup
from scc_agents.io.parsing import literal
from scc_agents.loading.code import load_object
from scc_env.checks import InputError, real_number, whole_number
from scc_env.variants.checkup import CHECKUP
from scc_training.benchmarking.task import Budget, Task, run_algorithm
from scc_training.commands import cli

FAULT = 1
ARGUMENTS = tuple(inspect.signature(checkup).parameters)
EXAMPLES = """\
  scc-checkup my_dqn.py:train
  scc-checkup homework.ipynb:learn --task either
  scc-checkup my_library.testing:train_ppo --seed 3 --strict --time-limit 300 --json"""


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.Parser("scc-checkup", __doc__, EXAMPLES)
    parser.add_argument(
        "learner",
        metavar="FILE.py:NAME",
        help="a function NAME(env_id, gamma, seed) that trains, and returns a Stable-Baselines3 "
        f"model or a dict of checkup's arguments: {', '.join(ARGUMENTS)}. Or NAME(task), as "
        "scc-benchmark takes",
    )
    parser.add_argument("--gamma", type=literal, help="for NAME(env_id, ...) (default: 0.8)")
    parser.add_argument("--task", help="for NAME(task): a standard task (default: pot)")
    parser.add_argument("--steps", type=literal, help="for NAME(task) (default: 200000)")
    parser.add_argument("--seed", type=literal, default=0, help="(default: 0)")
    parser.add_argument("--strict", action="store_true", help="exit with 1 unless it is sound")
    parser.add_argument(
        "--json", action="store_true", help="print JSON, and what the learner prints on stderr"
    )
    parser.add_argument(
        "--time-limit", type=literal, metavar="S", help="exit with 2 after so many seconds"
    )
    return parser.run(_run, argv)


def _run(args: argparse.Namespace) -> int:
    with _time_limit(args.time_limit), redirect_stdout(sys.stderr if args.json else sys.stdout):
        result = _check(args)
    print(json.dumps(result.to_dict(), indent=2) if args.json else result)
    return FAULT if result.is_fault or (args.strict and result.verdict != "sound") else 0


@contextmanager
def _time_limit(seconds: float | None) -> Iterator[None]:
    """End the process, since a learner could catch an exception, or be stuck outside Python."""
    if seconds is None:
        yield
        return
    learner = threading.get_ident()

    def expire() -> None:
        place = traceback.extract_stack(sys._current_frames()[learner])[-1]
        sys.stdout.flush()
        print(
            f"scc-checkup: error: no verdict within the time limit of {seconds:g} s "
            f"(stopped in {place.filename}, line {place.lineno})",
            file=sys.stderr,
            flush=True,
        )
        for worker in multiprocessing.active_children():  # of its vector envs
            worker.kill()
        os._exit(cli.BAD_INPUT)

    timer = threading.Timer(real_number("--time-limit", seconds, 0.1, 1e6), expire)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _check(args: argparse.Namespace) -> Checkup:
    source, seed = args.learner, whole_number("--seed", args.seed, 0)
    where, _, name = source.rpartition(":")
    if not where or not name.isidentifier():
        raise InputError(f"name a function, as in my_dqn.py:train, not {source!r}")
    if not callable(function := load_object(source)):
        raise InputError("is not a function", subject=source)
    parameters = inspect.signature(function).parameters.values()
    if sum(each.default is each.empty for each in parameters) == 1:
        if args.gamma is not None:
            raise InputError(f"{name}(task) learns with no discount, so leave out --gamma")
        steps = whole_number("--steps", 200_000 if args.steps is None else args.steps, 1)
        return _check_algorithm(partial(_call, function, name), args.task or "pot", steps, seed)
    if args.task is not None or args.steps is not None:
        raise InputError("--task and --steps need a function of a task, such as learn(task)")
    gamma = real_number("--gamma", 0.8 if args.gamma is None else args.gamma, 0, 1)
    trained = _call(function, name, CHECKUP.env_id, gamma, seed)
    if is_model(trained):
        trained = {"policy": trained, "env": trained.get_env()}  # with its wrappers
    if not isinstance(trained, Mapping) or not trained.keys() <= set(ARGUMENTS):
        given = f"the keys {list(trained)}" if isinstance(trained, Mapping) else repr(trained)
        raise InputError(
            f"{source} must return a Stable-Baselines3 model, or a dict with some of "
            f"{', '.join(ARGUMENTS)}, not {given:.80}"
        )
    env = trained.get("env") or gymnasium.make(CHECKUP.env_id)
    return checkup(**{"gamma": gamma, **trained, "env": env})


def _check_algorithm(learn: Callable[[Task], object], name: str, steps: int, seed: int) -> Checkup:
    """Run an algorithm at a standard task, and check the agent that it watches."""
    from scc_training.benchmarking.tasks import task_specs  # A light install cannot import it.

    tasks: list[Task] = []

    def run(task: Task) -> None:
        tasks.append(task)
        learn(task)

    used = run_algorithm(run, task_specs(name)[0].table, seed, Budget(steps, 1)).used
    return check_watched(*tasks[0].watched, gamma=Task.gamma, steps=used)


def _call(function: Callable[..., Any], name: str, *arguments: Any) -> Any:
    """Call the user's function. Its error or exit becomes bad input, and so never a verdict."""
    try:
        return function(*arguments)
    except (Exception, SystemExit) as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise InputError(
            f"{name} raised {type(error).__name__}: {error} ({place.filename}, line {place.lineno})"
        ) from error
