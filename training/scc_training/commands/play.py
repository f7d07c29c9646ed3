"""Play Ship, Captain, and Crew: people at one keyboard and computer players, 1 to 100 in all.

It asks who plays and how. Give --people or --names, and it asks nothing.
With --html it writes the game, the coach, a drill and the rule cards as one page for a phone.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scc_agents.io.output import write_marked_file
from scc_agents.io.parsing import listed, literal
from scc_agents.loading.loading import split_sources
from scc_env.checks import InputError, luck_score, one_of, whole_number
from scc_env.render.text import printable
from scc_play.advice.position import flag
from scc_play.bar_policies import MAX_AT_THE_BAR, require_source
from scc_play.terminal.interview import PlayFlags
from scc_play.terminal.modes import ANTE, BANKROLL, MODES, POTS, SETTINGS
from scc_play.terminal.session import play
from scc_training.commands import cli
from scc_training.commands.table_flags import add_setting_flags

EXAMPLES = """\
  scc-play
  scc-play --names Ann Bo --computers 2 --ties playoff
  scc-play --people 1 --computers 1 --target 30 --reroll either --even-dice
  scc-play --people 1 --rounds 5 --opponents logs/ppo/ShipCaptainCrew-v0_1
  scc-play --html game.html --reroll either"""
COUNTS = {  # the least, and the help
    "people": (0, "at this keyboard"),
    "computers": (0, "default: 3 beside one person, and otherwise none"),
    "players": (1, "in all: computers take the seats that people leave"),
}
OWN_SETTINGS = {
    setting.name: setting for setting in (POTS, ANTE, BANKROLL)
}  # with its own defaults
NOT_ON_THE_PAGE = {
    ("rounds", "target"): "plays a night of pots",
    ("opponents", "luck", "opponent_luck"): "has its own computer players and their luck",
    ("seed",): "throws the browser's own dice",
    ("plain", "no_animation"): "follows the browser's settings",
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.Parser("scc-play", __doc__, EXAMPLES)
    add = parser.add_argument_group("who plays").add_argument
    for name, (_, text) in COUNTS.items():
        add(f"--{name}", type=literal, metavar="N", help=text)
    add("--names", nargs="+", default=[], metavar="NAME", help="of the people")
    add("--opponents", nargs="+", metavar="POLICY", help="bots, models or file.py:name, in turn")
    add("--luck", nargs="+", metavar="X", help="the people's, -1 to 1: one for all, or one each")
    add("--opponent-luck", nargs="+", metavar="X", help="default: drawn from -0.2 to 0.2")
    add("--even-dice", action="store_true", help="fair dice for everyone")

    game = parser.add_argument_group("the game")
    game.add_argument("--mode", help=f"{', '.join(MODES)} (default: as the flags imply, or night)")
    for name, setting in OWN_SETTINGS.items():
        usual = f" (default: {setting.default})" if setting.default else ""
        game.add_argument(f"--{name}", type=literal, metavar="N", help=setting.help + usual)
    add_setting_flags(game, [name for name in SETTINGS if name not in OWN_SETTINGS])

    add = parser.add_argument
    add("--seed", type=literal, metavar="N", help="for the dice")
    add("--no-animation", action="store_true", help="no tumbling dice, and no waiting")
    add("--plain", action="store_true", help="line by line, as over a pipe or for a screen reader")
    add("--html", type=Path, metavar="FILE", help="write a page that needs no server or network")
    return parser.run(_play, argv)


def _play(args: argparse.Namespace) -> int:
    if args.html:
        return _write_page(args)
    seed = None if args.seed is None else whole_number("--seed", args.seed, 0)
    return play(_flags(args), seed, full_screen=not args.plain, animate=not args.no_animation)


def _write_page(args: argparse.Namespace) -> int:
    from scc_play.web.page import page_html  # only the page needs Jinja

    for names, reason in NOT_ON_THE_PAGE.items():
        for name in names:
            if (value := getattr(args, name)) is not None and value is not False:
                raise InputError(f"the page {reason}: leave {flag(name)} out")
    if args.mode not in (None, "night"):
        raise InputError("the page plays a night of pots: leave --mode out")
    write_marked_file(args.html, page_html(_flags(args)))
    print(f"Wrote {printable(str(args.html))}. Open it in a browser, or put it on any web host.")
    return 0


def _flags(args: argparse.Namespace) -> PlayFlags:
    given = {name: value for name, value in vars(args).items() if value is not None}
    who: dict[str, Any] = {
        name: whole_number(f"--{name}", given[name], least, MAX_AT_THE_BAR)
        for name, (least, _) in COUNTS.items()
        if name in given
    }
    for name in "luck", "opponent_luck":
        who[name] = [luck_score(flag(name), literal(word)) for word in listed(given.get(name))]
    settings = {n: each.check(f"--{n}", given[n]) for n, each in SETTINGS.items() if n in given}
    if "bankroll" in settings:
        whole_number("--bankroll (enough for one ante)", args.bankroll, settings.get("ante", 1))
    opponents = split_sources(args.opponents or ())
    for source in opponents:  # refuse a wrong name now, and not after the questions
        require_source(source)
    return PlayFlags(
        **who,
        names=_names(args.names, args.people),
        opponents=opponents,
        even_dice=args.even_dice,
        mode=None if args.mode is None else one_of("--mode", args.mode, list(MODES)),
        settings=settings,
    )


def _names(words: Sequence[str], people: int | None) -> list[str]:
    """Commas part names, as in any list, unless --people shows that they belong to a name."""
    parted = [name for word in words for name in listed([word]) or [""]]
    return [word.strip() for word in words] if people == len(words) else parted
