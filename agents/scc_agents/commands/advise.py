"""The right move in a position, with the exact chances of both. Or a rule card for a table."""

import argparse
import re
from collections.abc import Sequence

from scc_agents.commands import cli
from scc_agents.commands.table_flags import add_setting_flags, table_settings
from scc_agents.policies.loading import load_table
from scc_agents.solving.card import card_text
from scc_agents.solving.solver import solve
from scc_agents.text.words import describe_table
from scc_env.checks import InputError, whole_number
from scc_env.game.rules import CARGOES, FULL_CREW, SCORES, Turn
from scc_env.observation import MAX_PLAYERS, Observation
from scc_env.render.scene import ROLES
from scc_env.render.text import printable
from scc_env.variants.pot import POT
from scc_env.words import spelled

EXAMPLES = """\
  scc-advise --cargo 8 --rolls-left 1 --point 8 --after 2
  scc-advise --dice 65431 --rolls-left 2
  scc-advise --card --players 6"""
TABLE = ("players", "opponents", "ties", "luck")
POSITION = ("cargo", "dice", "rolls_left", "point", "leaders", "before", "after")


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.Parser("scc-advise", __doc__, EXAMPLES)

    def number(flag: str, text: str) -> None:
        parser.add_argument(flag, type=cli.literal, metavar="N", help=text)

    number("--cargo", "2 to 12, with ship, captain and crew aboard")
    parser.add_argument("--dice", nargs="+", metavar="FACES", help="all five, in place of --cargo")
    number("--rolls-left", "2 (default) or 1")
    number("--point", "the score to beat (default: 0, none yet)")
    number("--leaders", "how many hold the point (default: 1)")
    number("--before", "players who have thrown")
    number("--after", "players still to throw")
    add_setting_flags(parser, TABLE)
    parser.add_argument("--card", action="store_true", help="print a rule card instead")
    return parser.run(_advise, argv)


def _advise(args: argparse.Namespace) -> int:
    settings = table_settings(args, TABLE)
    if args.players is None and isinstance(settings.get("opponents"), list):
        args.players = len(settings["opponents"]) + 1
    if args.card:
        if any(getattr(args, name) is not None for name in POSITION):
            raise InputError("--card covers every position: give it a table, and no position")
        text = card_text(load_table(POT, settings))
        print("\n".join(map(printable, text.splitlines())))
        return 0

    seen = Observation(*_turn(args), *_situation(args))
    place = {"players": seen.before + 1 + seen.after, "seat": seen.before}
    table = load_table(POT, settings | place)
    best = solve(table)
    roll, keep = best.q(seen)
    if seen.captured < FULL_CREW:
        print(f"ROLL wins {roll:.2%} of the pot. There is nothing to keep without a full crew.")
        holding = f"Needing a {ROLES[seen.captured]}"
    else:
        chances = [f"KEEP wins {keep:.2%}", f"ROLL wins {roll:.2%}"]
        first, second = chances if best.policy(seen) else reversed(chances)
        print(f"{first} of the pot; {second}.")
        holding = f"Cargo {seen.cargo}"
    print(f"{holding} {POT.position(seen)}.")
    print(
        printable(
            f"Assumed: {describe_table(POT, table.settings())}, and your best play from here."
        )
    )
    return 0


def _turn(args: argparse.Namespace) -> tuple[int, int, int]:
    if (args.cargo is None) == (args.dice is None):
        raise InputError("give either --cargo 8 or --dice 65431, or ask for a --card")
    if args.rolls_left == 0:
        raise InputError("with no rolls left the turn is over, and there is no move to make")
    rolls_left = whole_number(
        "--rolls-left", 2 if args.rolls_left is None else args.rolls_left, 1, 2
    )
    if args.dice is None:
        return FULL_CREW, rolls_left, whole_number("--cargo", args.cargo, 2, max(CARGOES))
    faces = re.sub(r"[\s,]", "", "".join(args.dice))
    if not re.fullmatch(r"[1-6]{5}", faces):
        raise InputError(f"--dice takes five faces from 1 to 6, not {' '.join(args.dice)!r}")
    turn = Turn(rolls_left + 1).after_throw(tuple(map(int, faces)))
    return turn.captured, rolls_left, turn.cargo


def _situation(args: argparse.Namespace) -> tuple[int, int, int, int]:
    """The point, leaders, before and after. What is not given is filled in to fit what is."""
    point = 0 if args.point is None else whole_number("--point", args.point, 0, max(SCORES))
    if point not in SCORES:
        raise InputError(f"--point cannot be {point}: two dice make 2 to 12, and 0 means no point")
    leaders, before, after = (
        None if value is None else whole_number(f"--{name}", value, 0, MAX_PLAYERS - 1)
        for name in ("leaders", "before", "after")
        for value in [getattr(args, name)]
    )
    leaders = int(point > 0) if leaders is None else leaders
    if bool(point) != bool(leaders):
        raise InputError(
            f"a point of {point} cannot have {spelled(leaders, 'leader')}: "
            "somebody holds any point above 0, and busts hold nothing"
        )
    needed = (leaders if before is None else before) + 1 + (after or 0)
    both = before is not None and after is not None
    players = args.players
    if players is None:
        players = needed if both else max(needed, POT.usual_players)
    players = whole_number("the number of players", players, 2, MAX_PLAYERS)
    if needed > players or (both and needed != players):
        raise InputError(f"that position takes {needed} players, but the table has {players}")
    if before is None:
        # With nothing to go by: first if there is no point, and otherwise last.
        before = players - 1 - after if after is not None else players - 1 if point else 0
    if leaders > before:
        raise InputError(
            f"{spelled(leaders, 'player')} cannot hold the point with {before} having thrown"
        )
    return point, leaders, before, players - 1 - before
