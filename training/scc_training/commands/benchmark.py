"""Run algorithms under one step budget, evaluate them exactly as they learn, and compare them.

An algorithm is ppo, dqn, a2c, q, or a function of a task: file.py:learn, notebook.ipynb:learn or
module:learn. Write NAME=ALGORITHM to choose its name. Finished runs are kept in --out, so the same
command goes on where it stopped. Exit codes: 0 every run finished, 2 bad input or a failed run.
"""

import argparse
import re
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from scc_agents.io.parsing import listed, literal
from scc_agents.io.terminal import one_line
from scc_agents.loading.loading import load_table
from scc_env.checks import InputError
from scc_env.table import Table
from scc_env.variants import variant_named
from scc_training.benchmarking import report, sweep
from scc_training.benchmarking.algorithms import FUNCTION, algorithms_from
from scc_training.benchmarking.tasks import ALL, STANDARD, task_specs
from scc_training.classes import homework
from scc_training.commands import cli
from scc_training.commands.class_flags import add_class_flags, class_options, refuse_class_flags
from scc_training.commands.table_flags import add_table_flags, table_settings
from scc_training.report.console import show

EXAMPLES = """\
  scc-benchmark mine.py:learn ppo dqn --tasks pot,match --seeds 5 --steps 2e5 --out b
  scc-benchmark mine.py:learn q --players 6 --ties split
  scc-benchmark --class handed_in --scramble SECRET --points 10 --full-marks 0.5"""


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.Parser("scc-benchmark", __doc__, EXAMPLES)
    add = parser.add_argument
    add("algorithms", nargs="*", metavar="ALGORITHM")
    add("--tasks", metavar="NAMES", help=f"of {','.join(STANDARD)}, or all (default: pot)")
    for flag, text in (
        ("--seeds", f"from 0 (default: {sweep.SEEDS}, and {homework.SEEDS} in a class)"),
        ("--steps", f"the budget of each run (default: {sweep.STEPS:,})"),
        ("--checkpoints", f"evaluations in each run (default: {sweep.CHECKPOINTS})"),
    ):
        add(flag, type=literal, metavar="N", help=text)
    hung = f"a run that takes no step for so long has hung (default: {sweep.PATIENCE:g})"
    add("--patience", type=literal, metavar="S", help=hung)
    add("--scramble", metavar="KEY", help="relabel observations, so that only learning can score")
    add("--out", type=Path, metavar="DIR", help="default: a new folder under reports/")
    add_class_flags(parser, function=FUNCTION, time_limit=homework.TIME_LIMIT)
    add_table_flags(parser, opponent_words=1)
    parser.set_defaults(steps=sweep.STEPS, checkpoints=sweep.CHECKPOINTS)
    return parser.run(lambda args: _sweep(args) if args.folder is None else _class(args), argv)


def _named(word: str) -> tuple[str, str]:
    """Split NAME=ALGORITHM at the first "=" that an algorithm follows: both parts may hold one."""
    splits = [(word, word), *((word[: m.start()], word[m.end() :]) for m in re.finditer("=", word))]
    for name, source in splits:
        with suppress(InputError):
            algorithms_from(source)
            return name, source
    return splits[-1]


def _tasks(args: argparse.Namespace) -> list[str | Table]:
    """The standard ones that are named, and one more if any table flag is given."""
    names = listed(None if args.tasks is None else [args.tasks])
    tasks: list[str | Table] = list(STANDARD if names == [ALL] else names)
    if (settings := table_settings(args)) or args.env:
        if tasks:
            raise InputError(
                "the standard tasks never change: give --tasks or table flags, not both"
            )
        return [load_table(variant_named(args.env or "pot", "--env"), settings)]
    return ["pot"] if args.tasks is None else tasks


def _sweep(args: argparse.Namespace) -> int:
    refuse_class_flags(args, "time_limit", "memory_limit")
    if args.function != FUNCTION:
        raise InputError("--function is for --class")
    if not args.algorithms:
        raise InputError("name an algorithm, such as ppo or mine.py:learn, or give --class")
    algorithms: dict[str, str] = {}
    for name, source in map(_named, args.algorithms):
        if algorithms.setdefault(name, source) != source:
            raise InputError(f"two algorithms are called {name!r}: give each its own name")
    warnings.simplefilter("ignore", sweep.FailedRun)  # they are listed below
    done = sweep.benchmark(
        algorithms,
        _tasks(args),
        sweep.SEEDS if args.seeds is None else args.seeds,
        args.steps,
        args.out,
        checkpoints=args.checkpoints,
        scramble=args.scramble,
        jobs=args.jobs,
        patience=sweep.PATIENCE if args.patience is None else args.patience,
    )
    if args.traceback:
        print(*dict.fromkeys(run.traceback for run in done.failures), sep="", file=sys.stderr)
    show(list(report.overview(done))[1:])
    print(f"Report: {one_line(done.folder / 'report.html')}")
    return cli.BAD_INPUT if done.failures else 0


def _class(args: argparse.Namespace) -> int:
    if args.algorithms:
        raise InputError(f"--class takes one folder and no algorithm, not {args.algorithms[0]}")
    if args.patience is not None:
        raise InputError("--patience is not for --class: give --time-limit")
    task, *others = task_specs(_tasks(args))
    if others:
        raise InputError("a class is graded at one task: run the command once for each")
    graded = homework.grade_homework(
        args.folder,
        args.out,
        task,
        sweep.checked_seeds(homework.SEEDS if args.seeds is None else args.seeds),
        sweep.checked_budget(args.steps, args.checkpoints),
        sweep.checked_key(args.scramble),
        function=args.function,
        **class_options(args, task.table.variant.units),
    )
    show(graded.overview)
    print(f"Report: {one_line(graded.folder / 'report.html')}")
    print(f"Grades: {one_line(graded.folder / 'grades.csv')}")
    return cli.BAD_INPUT if any(entry.error for entry in graded.entries) else 0
