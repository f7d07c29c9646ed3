"""The flags for grading a class, which scc-evaluate and scc-benchmark share."""

import argparse
from typing import Any

from scc_agents.io.parsing import literal
from scc_env.checks import InputError, real_number
from scc_env.words import Units
from scc_training.classes.assignment import MEMORY_LIMIT, MOST_JOBS, TIME_LIMIT


def add_class_flags(
    parser: argparse.ArgumentParser, function: str, time_limit: float = TIME_LIMIT
) -> None:
    add = parser.add_argument_group("code and classes").add_argument
    add("--class", dest="folder", metavar="FOLDER", help="grade each of its entries")
    add("--function", default=function, metavar="NAME", help=f"in each file (default: {function})")
    for flag, unit, text in (
        ("--time-limit", "S", f"for each entry's code (default: {time_limit:g} in a class)"),
        ("--memory-limit", "MB", f"for each entry's code (default: {MEMORY_LIMIT:g} in a class)"),
        ("--jobs", "N", f"processes at once (default: the cores, up to {MOST_JOBS} in a class)"),
        ("--points", "N", "score each entry out of N, by its regret"),
        ("--full-marks", "GAP", "the regret that still gets all the points, in pp (default: 0)"),
    ):
        add(flag, type=literal, metavar=unit, help=text)
    unconfined = "let a class's code use your files and the network"
    add("--unconfined", action="store_true", default=None, help=unconfined)


def refuse_class_flags(args: argparse.Namespace, *others: str) -> None:
    """Without --class, raise if a flag that needs it was given."""
    for name in *others, "points", "full_marks", "unconfined":
        if getattr(args, name) is not None:
            raise InputError(f"--{name.replace('_', '-')} is for --class")


def class_options(args: argparse.Namespace, units: Units) -> dict[str, Any]:
    """The flags that were given, as keywords of `Assignment`."""
    names = ("time_limit", "memory_limit", "jobs", "points")
    options = {name: value for name in names if (value := getattr(args, name)) is not None}
    if args.full_marks is not None:
        options["full_marks"] = real_number("--full-marks", args.full_marks, 0, 100) / units.scale
    return options | {"confined": not args.unconfined}
