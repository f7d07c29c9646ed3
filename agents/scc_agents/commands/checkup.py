"""Train your algorithm on the check-up env, and name its fault. It exits with 1 if it has one."""

import argparse
import inspect
import traceback
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium

from scc_agents.checking.checkup import checkup
from scc_agents.checking.sb3 import is_model
from scc_agents.commands import cli
from scc_agents.parsing import literal
from scc_agents.policies.code import from_code
from scc_env.checks import InputError, real_number, whole_number
from scc_env.variants.checkup import CHECKUP

FAULT = 1
ARGUMENTS = tuple(inspect.signature(checkup).parameters)
EXAMPLES = """\
  scc-checkup my_dqn.py:train
  scc-checkup my_library.testing:train_ppo --seed 3 --strict"""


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
    parser.add_argument("--strict", action="store_true", help="exit with 1 if undertrained too")
    return parser.run(_check, argv)


def _check(args: argparse.Namespace) -> int:
    gamma, seed = real_number("--gamma", args.gamma, 0, 1), whole_number("--seed", args.seed, 0)
    trained = _train(args.learner, gamma, seed)
    if is_model(trained):
        trained = {"policy": trained, "env": trained.get_env()}  # with its wrappers
    if not isinstance(trained, Mapping) or not trained.keys() <= set(ARGUMENTS):
        given = f"the keys {list(trained)}" if isinstance(trained, Mapping) else repr(trained)
        raise InputError(
            f"{args.learner} must return a Stable-Baselines3 model, or a dict with some of "
            f"{', '.join(ARGUMENTS)}, not {given:.80}"
        )
    env = trained.get("env") or gymnasium.make(CHECKUP.env_id)
    result = checkup(**{"gamma": gamma, **trained, "env": env})
    print(result)
    return FAULT if result.is_fault or (args.strict and result.verdict != "sound") else 0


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
