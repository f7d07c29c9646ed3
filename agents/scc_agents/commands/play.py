"""Play Ship, Captain, and Crew: people at one keyboard and computer players, 1 to 100 in all.

It asks who plays and how. Give --people or --names, and it asks nothing.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from scc_agents.commands import cli
from scc_agents.play import plain
from scc_agents.play.narrator import Narrator
from scc_agents.play.setup import MODES, MOST_CHIPS, Interview, Options, interview
from scc_agents.policies.loading import load
from scc_agents.policies.seating import MAX_AT_THE_BAR
from scc_env.checks import luck_score, one_of, whole_number
from scc_env.dice import Dice
from scc_env.settings import START_RULES, TIE_RULES
from scc_env.table import refuse_optimal
from scc_env.variants.match import MAX_ROUNDS

EXAMPLES = """\
  scc-play
  scc-play --names Ann Bo --computers 2 --ties playoff
  scc-play --people 1 --rounds 5 --opponents logs/ppo/ShipCaptainCrew-v0_1"""
NUMBERS = {
    "people": (0, MAX_AT_THE_BAR, "at this keyboard"),
    "computers": (0, MAX_AT_THE_BAR, "default: 3 beside one person, and otherwise none"),
    "players": (1, MAX_AT_THE_BAR, "in all: computers take the seats that people leave"),
    "rounds": (1, MAX_ROUNDS, "play a match of so many rounds (default: 5)"),
    "pots": (1, MOST_CHIPS, "in a night (default: 5)"),
    "ante": (1, MOST_CHIPS, "in chips (default: 1)"),
    "bankroll": (1, MOST_CHIPS, "each player's chips at the start (default: 10 antes)"),
}
CHOICES = {"mode": MODES, "ties": TIE_RULES, "start": START_RULES}


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.Parser("scc-play", __doc__, EXAMPLES)
    add = parser.add_argument
    for name, (_, _, text) in NUMBERS.items():
        add(f"--{name}", type=cli.literal, metavar="N", help=text)
    for name, allowed in CHOICES.items():
        add(f"--{name}", help=f"{' or '.join(allowed)} (default: {allowed[0]})")
    add("--names", nargs="+", default=[], metavar="NAME", help="of the people")
    add("--luck", nargs="+", metavar="X", help="the people's, -1 to 1: one for all, or one each")
    add("--opponents", nargs="+", metavar="POLICY", help="bots, models or file.py:name, in turn")
    add("--opponent-luck", nargs="+", metavar="X", help="default: drawn from -0.2 to 0.2")
    add("--seed", type=cli.literal, metavar="N", help="for the dice")
    add("--no-animation", action="store_true", help="no tumbling dice, and no waiting")
    add("--plain", action="store_true", help="line by line, as over a pipe or for a screen reader")
    return parser.run(_play, argv)


def _options(args: argparse.Namespace) -> Options:
    given = {name: value for name, value in vars(args).items() if value is not None}
    numbers = {n: whole_number(f"--{n}", given[n], *NUMBERS[n][:2]) for n in NUMBERS if n in given}
    choices = {n: one_of(f"--{n}", given[n], CHOICES[n]) for n in CHOICES if n in given}
    lucks: dict[str, list[float]] = {
        name: [
            luck_score(f"--{name.replace('_', '-')}", cli.literal(x))
            for x in cli.listed(given[name])
        ]
        for name in ("luck", "opponent_luck")
        if name in given
    }
    if "bankroll" in numbers:
        whole_number("--bankroll (enough for one ante)", args.bankroll, numbers.get("ante", 1))
    opponents = cli.listed(args.opponents)
    for source in opponents:  # refuse a wrong name now, and not after the questions
        refuse_optimal(source)
        if source.lower() != "nash":
            load(source)
    settings: dict[str, Any] = {**numbers, **choices, **lucks}
    return Options(names=[name.strip() for name in args.names], opponents=opponents, **settings)


def _play(args: argparse.Namespace) -> int:
    options = _options(args)
    seed = None if args.seed is None else whole_number("--seed", args.seed, 0)
    for_dice, for_seating = np.random.default_rng(seed).spawn(2)
    questions = interview(options, for_seating)
    dice = Dice(for_dice, sort=False)  # people watch these land
    if args.plain or not _has_screen():
        return _play_plain(questions, dice)
    from scc_agents.play.app import PlayApp

    app = PlayApp(questions, dice, animate=not args.no_animation)
    app.run()
    if app.error:
        raise app.error
    if app.result:
        print(*app.result, sep="\n")
    return app.return_code or 0


def _has_screen() -> bool:
    streams = (sys.stdin, sys.stdout, sys.stderr)  # Textual draws on the last
    return all(s is not None and s.isatty() for s in streams) and os.environ.get("TERM") != "dumb"


def _play_plain(questions: Interview, dice: Dice) -> int:
    sys.stdin = sys.stdin or io.StringIO()
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    try:
        plain.play(Narrator(plain.ask_setup(questions), dice))
    except EOFError:
        print("\nNo game, then. Goodbye.")
    except KeyboardInterrupt:
        print()
        raise
    return 0
