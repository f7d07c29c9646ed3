"""Train your algorithm on the check-up env, and name its fault. It exits with 1 if it has one."""

import argparse
import inspect
import json
import multiprocessing
import os
import sys
import threading
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any

import gymnasium

from scc_agents.checking.learned.examining import checkup
from scc_agents.checking.learned.sb3 import is_model
from scc_agents.checking.result import Checkup
from scc_agents.io.parsing import literal
from scc_agents.loading.code import from_code
from scc_env.checks import InputError, real_number, whole_number
from scc_env.variants.checkup import CHECKUP
from scc_training.commands import cli

FAULT = 1
ARGUMENTS = tuple(inspect.signature(checkup).parameters)
EXAMPLES = """\
  scc-checkup my_dqn.py:train
  scc-checkup my_library.testing:train_ppo --seed 3 --strict --time-limit 300 --json"""


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.Parser("scc-checkup", __doc__, EXAMPLES)
    parser.add_argument(
        "learner",
        metavar="FILE.py:NAME",
        help="a function NAME(env_id, gamma, seed) that trains, and returns a Stable-Baselines3 "
        f"model or a dict of checkup's arguments: {', '.join(ARGUMENTS)}",
    )
    parser.add_argument("--gamma", type=literal, default=0.8, help="(default: 0.8)")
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
    gamma, seed = real_number("--gamma", args.gamma, 0, 1), whole_number("--seed", args.seed, 0)
    with _time_limit(args.time_limit), redirect_stdout(sys.stderr if args.json else sys.stdout):
        result = _check(args.learner, gamma, seed)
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


def _check(source: str, gamma: float, seed: int) -> Checkup:
    trained = _train(source, gamma, seed)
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


def _train(source: str, gamma: float, seed: int) -> Any:
    where, _, name = source.rpartition(":")
    if not where or not name.isidentifier():
        raise InputError(f"name a function, as in my_dqn.py:train, not {source!r}")
    function = from_code(source)
    try:
        return function(CHECKUP.env_id, gamma, seed)
    except (Exception, SystemExit) as error:  # which must not pass for a verdict
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise InputError(
            f"{name}(env_id, gamma, seed) raised {type(error).__name__}: {error} "
            f"({place.filename}, line {place.lineno})"
        ) from error
