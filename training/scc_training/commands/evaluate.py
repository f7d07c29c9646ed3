"""Say exactly how far each policy is from optimal, and where it goes wrong.

A policy is a bot, optimal, nash, a run folder, a model.zip, file.py:name or module:name.
Exit codes: 0 all graded, 1 a policy is over --max-regret, 2 bad input or a broken policy.
"""

import argparse
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from scc_agents.commands import cli
from scc_agents.commands.table_flags import add_table_flags, table_settings
from scc_agents.policies.loading import load_table
from scc_env import NoExactModel, bots
from scc_env.checks import InputError, real_number, whole_number
from scc_env.variants import variant_named
from scc_training.report import publish
from scc_training.report.build import build_report
from scc_training.report.entrants import enter
from scc_training.runs import files

EXAMPLES = """\
  scc-evaluate                                   rank the built-in bots
  scc-evaluate my_bot.py:play --players 6
  scc-evaluate logs/ppo/ShipCaptainCrew-v0_1 --max-regret 0.05"""
FELL_SHORT = 1
ROUNDING = 1e-12


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = cli.Parser("scc-evaluate", __doc__, EXAMPLES)
    add = parser.add_argument
    add("policies", nargs="*", metavar="POLICY")
    add("--max-regret", type=cli.literal, metavar="PP", help="in pp, or in points for the solo env")
    add("--out", type=Path, metavar="DIR", help="default: a new folder under reports/")
    add("--seed", type=cli.literal, default=0, metavar="N", help="for the real dice (default: 0)")
    add("--episodes", type=cli.literal, metavar="N", help="with real dice (default: up to 10,000)")
    add_table_flags(parser, opponent_words=1)
    parser.set_defaults(command=shlex.join(["scc-evaluate", *words]), words=words)
    return parser.run(_evaluate, words)


def _note_opponents(words: list[str], policies: list[str]) -> None:
    """scc-train seats every word after --opponents. Here the second is a policy to grade."""
    for flag, first, second in zip(words, words[1:], words[2:], strict=False):
        if flag == "--opponents" and second in policies:
            note = f"{second} is graded; to seat it, write --opponents {first},{second}"
            print(f"scc-evaluate: note: {cli.one_line(note)}", file=sys.stderr)


def _evaluate(args: argparse.Namespace) -> int:
    table = load_table(variant_named(args.env or "pot", "--env"), table_settings(args))
    units = table.variant.units
    seed = whole_number("--seed", args.seed, 0)
    if args.episodes is not None:
        whole_number("--episodes", args.episodes, 100, 10_000_000)
    if args.max_regret is not None:
        real_number("--max-regret", args.max_regret, 0, 100)
        try:
            _ = table.exact_model
        except NoExactModel as error:
            raise InputError(f"--max-regret needs exact regret, but {error}") from error
    entrants = enter(args.policies or [bot.name for bot in bots.CHARACTERS], table)
    if all(entrant.error for entrant in entrants):
        raise InputError("; ".join(str(entrant.error) for entrant in entrants))
    if args.out:
        files.refuse_run_folder(args.out)
        folder = files.writable_folder(args.out)
    else:
        folder = files.numbered_folder(Path("reports"), table.variant.env_id)

    _note_opponents(args.words, args.policies)
    report = build_report(entrants, table, args.command, seed, args.episodes)
    publish(report, folder)
    code = 0
    for entry in report.graded:
        if entry.error:
            print(f"scc-evaluate: broken: {cli.one_line(entry.error)}", file=sys.stderr)
            code = cli.BAD_INPUT
        elif args.max_regret is not None and entry.regret is not None:
            limit = args.max_regret / units.scale
            if entry.regret > limit + ROUNDING:
                excess = f"regret {units.gap(entry.regret)} is over {units.gap(limit)}"
                print(f"scc-evaluate: {cli.one_line(entry.name)}: {excess}", file=sys.stderr)
                code = code or FELL_SHORT
    return code
