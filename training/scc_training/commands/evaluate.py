"""Say exactly how far each policy is from optimal, and where it goes wrong.

A policy is a bot, optimal, nash, a run folder, a model.zip, a .py file or notebook (with :name if
its function is not play), module:name, or a pattern such as 's*.py'.
Exit codes: 0 all evaluated, 1 a policy is over --max-regret, 2 bad input or a broken policy.
"""

import argparse
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from scc_agents.io.parsing import literal
from scc_agents.io.terminal import command_line, one_line
from scc_agents.loading.loading import load_table
from scc_agents.solving.ordering import exceeds
from scc_env import NoExactModel, bots
from scc_env.checks import InputError, real_number, whole_number
from scc_env.table import Table
from scc_env.variants import variant_named
from scc_training.classes.main_file import function_name
from scc_training.classes.named_policies import enter_isolated, note_what_ran, split_function
from scc_training.classes.policy_grading import grade_class
from scc_training.commands import cli
from scc_training.commands.class_flags import add_class_flags, class_options, refuse_class_flags
from scc_training.commands.table_flags import add_table_flags, table_settings
from scc_training.processes.messages import Conditions, checked_limits
from scc_training.processes.remote_code import CodeRunner
from scc_training.report.build import build_report
from scc_training.report.data import Entry, Report
from scc_training.report.entrants import FUNCTION, Entrant
from scc_training.report.files import GRADES, PRINTED, printed_files, report_files, results_folder
from scc_training.report.headline import show
from scc_training.report.reference import require_room_for_report
from scc_training.report.roster import page_links
from scc_training.report.writing import EPISODES
from scc_training.runs.run_files import REPORT_FILES, refuse_run_folder

EXAMPLES = """\
  scc-evaluate                                   rank the built-in bots
  scc-evaluate my_bot.py --players 6
  scc-evaluate logs/ppo/ShipCaptainCrew-v0_1 --max-regret 0.05
  scc-evaluate --class handed_in --out marks     grade every entry of a folder"""
FELL_SHORT = 1
SHOWN_LINES = 20  # of what a policy printed, when there is no report to keep it in


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = cli.Parser("scc-evaluate", __doc__, EXAMPLES)
    add = parser.add_argument
    add("policies", nargs="*", metavar="POLICY")
    add("--max-regret", type=literal, metavar="PP", help="in pp, or in points for the solo env")
    add("--out", type=Path, metavar="DIR", help="default: a new folder under reports/")
    add("--seed", type=literal, default=0, metavar="N", help="for the simulated games (default: 0)")
    add("--episodes", type=literal, metavar="N", help="to simulate (default: up to 10,000)")
    add_class_flags(parser, FUNCTION)
    add_table_flags(parser, opponent_words=1)
    parser.set_defaults(command=command_line(["scc-evaluate", *words]))
    return parser.run(_evaluate, words)


def _evaluate(args: argparse.Namespace) -> int:
    table = load_table(variant_named(args.env or "pot", "--env"), table_settings(args))
    whole_number("--seed", args.seed, 0)
    if args.episodes is not None:
        whole_number("--episodes", args.episodes, *EPISODES)
    if args.max_regret is not None:
        real_number("--max-regret", args.max_regret, 0, 100)
        try:
            _ = table.exact_model
        except NoExactModel as error:
            raise InputError(f"--max-regret needs exact regret, but {error}") from error
    report = _named(args, table) if args.folder is None else _whole_class(args, table)
    return max((_judge(entry, args.max_regret, table) for entry in report.graded), default=0)


def _whole_class(args: argparse.Namespace, table: Table) -> Report:
    if args.policies:
        raise InputError(f"--class takes one folder and no other policy, not {args.policies[0]}")
    folder, function = split_function(args.folder)
    graded = grade_class(
        folder,
        table,
        args.out,
        function=function or args.function,
        seed=args.seed,
        episodes=args.episodes,
        command=args.command,
        **class_options(args, table.variant.units),
    )
    show(graded.report, graded.folder)
    print(f"Grades: {one_line(graded.folder / GRADES)}")
    return graded.report


def _named(args: argparse.Namespace, table: Table) -> Report:
    refuse_class_flags(args, "jobs")
    if args.out:
        refuse_run_folder(args.out)
    require_room_for_report(table)
    sources = args.policies or [bot.name for bot in bots.CHARACTERS]
    # Standard error is shown at once, since a slow agent reports its progress there.
    conditions = Conditions(checked_limits(args.time_limit, args.memory_limit), shown=(2,))
    with CodeRunner(conditions, args.seed) as runner:
        entrants, remotes = enter_isolated(sources, table, runner, function_name(args.function))
        if all(entrant.error for entrant in entrants):
            raise _all_broken(entrants, [remote.printed() for remote in remotes.values()])
        results = results_folder(args.out, table.variant.env_id)
        results.check(REPORT_FILES)
        report = build_report(entrants, table, args.command, args.seed, args.episodes)
        note_what_ran(report, remotes)
        printed = {name: remote.printed() for name, remote in remotes.items()}
    if all(entry.error for entry in report.graded):
        with suppress(OSError):
            results.path.rmdir()
        raise _all_broken(report.graded, list(printed.values()))
    results.write(report_files(report) | printed_files(printed, page_links(printed)))
    show(report, results.path)
    if any(printed.values()):
        print(f"What the code printed: {one_line(results.path / PRINTED)}")
    return report


def _all_broken(broken: Sequence[Entrant | Entry], printed: list[str]) -> InputError:
    for line in "".join(printed).splitlines()[-SHOWN_LINES:]:
        print(one_line(line))
    return InputError("; ".join(map(_named_error, broken)))


def _named_error(broken: Entrant | Entry) -> str:
    return f"{broken.name}: {broken.error}"


def _judge(entry: Entry, max_regret: float | None, table: Table) -> int:
    """Say what is amiss with an entry, and give its exit code."""
    units = table.variant.units
    if entry.error:
        _complain(f"broken: {_named_error(entry)}")
        return cli.BAD_INPUT
    if max_regret is None:
        return 0
    if entry.regret is None:
        _complain(f"{entry.name} is random or has memory: --max-regret needs an exact regret")
        return cli.BAD_INPUT
    if exceeds(entry.regret, limit := max_regret / units.scale):
        _complain(f"{entry.name}: regret {units.gap(entry.regret)} is over {units.gap(limit)}")
        return FELL_SHORT
    return 0


def _complain(text: str) -> None:
    print(f"scc-evaluate: {one_line(text)}", file=sys.stderr)
