"""The right move in a position, with the exact value of each. Or a rule card for a table."""

import argparse
from collections.abc import Sequence

from scc_agents.io.parsing import literal
from scc_agents.loading.loading import load_table
from scc_env import NoExactModel
from scc_env.checks import InputError
from scc_env.render.text import printable
from scc_env.variants import VARIANTS, variant_named
from scc_play.advice.card_text import card_text
from scc_play.advice.move_text import advice_text
from scc_play.advice.position import Position, flag, locate, own_fields
from scc_training.commands import cli
from scc_training.commands.table_flags import add_table_flags, table_settings

EXAMPLES = """\
  scc-advise --cargo 8 --rolls-left 1 --point 8 --after 2
  scc-advise 65461 --reroll either
  scc-advise --env race --cargo 7 --total 38 --totals 45
  scc-advise --env night --stay --rides 1 --luck -0.5
  scc-advise --card --players 6"""
NUMBERS = {
    "cargo": "2 to 12, with ship, captain and crew aboard",
    "high": "the higher cargo die, with --reroll either",
    "rolls_left": "default: all but the first throw",
    "point": "the best score of this round (default: 0, none yet)",
    "leaders": "how many hold the point (default: 1)",
    "before": "players who have thrown",
    "after": "players still to throw",
}
OWN_FIELDS = {name: each.name for each in VARIANTS.values() for name in own_fields(each)}
OWN_HELP = {
    "rounds_left": "rounds after this one",
    "leads": "your lead before this turn, negative when behind",
    "total": "yours, before this turn",
    "totals": "the opponent's, with their turn of this round if they have had it",
    "rides": "this pot's ties so far",
    "pots_left": "pots after this one",
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.Parser("scc-advise", __doc__, EXAMPLES)
    parser.add_argument("--card", action="store_true", help="print a rule card for the table")
    add = parser.add_argument_group("the position").add_argument
    add("faces", nargs="*", metavar="FACES", help="the same as --dice")
    add("--dice", nargs="+", metavar="FACES", help="all five, in place of --cargo")
    add("--stay", action="store_true", help="in place of dice: the pot rides, and you may sit out")
    own = {name: f"{env}: {OWN_HELP.get(name, name)}" for name, env in OWN_FIELDS.items()}
    for name, text in (NUMBERS | own).items():
        add(flag(name), type=literal, metavar="N", help=text)
    add_table_flags(parser)
    return parser.run(_advise, argv)


def _advise(args: argparse.Namespace) -> int:
    variant = variant_named("pot" if args.env is None else args.env, "--env")
    settings = table_settings(args)
    if args.faces and args.dice:
        raise InputError(f"the dice are given twice: as {' '.join(args.faces)}, and by --dice")
    position = Position(
        **{name: getattr(args, name) for name in NUMBERS},
        dice=" ".join(args.dice or args.faces) if args.dice or args.faces else None,
        stay=args.stay,
        own={name: getattr(args, name) for name in OWN_FIELDS if getattr(args, name) is not None},
    )
    if args.card and position != Position():
        raise InputError("--card covers every position: give it a table, and no position")
    try:
        if args.card:
            text = card_text(load_table(variant, settings))
        else:
            text = advice_text(*locate(variant, settings, position))
    except NoExactModel as error:
        raise NoExactModel(f"no exact advice can be given: {error}") from error
    print("\n".join(map(printable, text.split("\n"))))
    return 0
