"""Play many nights at the bar among bots, and report wins, chips and pot sizes.

A model must have been trained with the same --throws and --reroll. One from the night env chooses
whether to sit out a pot that rides. All other players stay in.
"""

import argparse
from collections.abc import Sequence
from dataclasses import asdict
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from scc_agents import Estimate
from scc_agents.io.output import (
    check_marked_file,
    write_marked_file,
)
from scc_agents.io.parsing import listed, literal, one_or_list
from scc_agents.loading.archive import FORMAT
from scc_agents.loading.loading import split_sources
from scc_env.checks import InputError, luck_score, one_of, whole_number
from scc_env.engine.dealer import Seated
from scc_env.game.money import Stakes
from scc_env.game.rules import House
from scc_env.settings import HOUSE_RULES, START, TIES, Setting, number, one_each
from scc_env.variants.night import POTS
from scc_play.bar_policies import MAX_AT_THE_BAR
from scc_play.nights.lineup import seat_regular
from scc_play.nights.summary import NightsSummary, simulate_nights
from scc_training.commands import cli
from scc_training.report import console
from scc_training.report.blocks import Block, Grid, Paragraph
from scc_training.report.data import Figure
from scc_training.report.sections.cells import cell, span
from scc_training.runs.run_files import as_json

EXAMPLES = """\
  scc-simulate bar steady bold sharp
  scc-simulate sharp --opponents bar --players 10 --plot nights.png
  scc-simulate bar bar --luck 0.2 0 --json
  scc-simulate picky sharp --reroll either --throws 4"""
USUAL_BOTS = ("bar", "steady", "bold", "sharp")
PLOT_KINDS = (".png", ".svg", ".pdf")
LISTED_SIZES = 12
POTS_A_NIGHT = POTS._replace(default=20, help="in a night", check=number(1, 10**18))


def main(argv: Sequence[str] | None = None) -> int:
    parser = cli.Parser("scc-simulate", __doc__, EXAMPLES)
    add = parser.add_argument

    def add_number(flag: str, default: int | None, text: str) -> None:
        add(flag, type=literal, default=default, metavar="N", help=text)

    add(
        "bots", nargs="*", metavar="POLICY", help=f"in seat order (default: {' '.join(USUAL_BOTS)})"
    )
    add_number("--players", None, f"2 to {MAX_AT_THE_BAR}; seats left over go to --opponents")
    add("--opponents", nargs="+", metavar="POLICY", help="these fill the table (default: bar)")
    add("--luck", nargs="+", default=["0"], metavar="X", help="-1 to 1: one for all, or one each")
    add_number("--nights", 1000, "default: 1000")
    add_number("--ante", 1, "default: 1")
    add_number("--bankroll", None, "chips at the start of each night (default: 50 antes)")
    rules: tuple[Setting[Any], ...] = (POTS_A_NIGHT, TIES, START, *HOUSE_RULES)
    for each in rules:
        text = f"{each.help} (default: {each.default})"
        add(f"--{each.name}", type=literal, default=each.default, help=text)
    add_number("--seed", 0, "default: 0")
    add("--json", action="store_true", help="print JSON in place of the tables")
    add("--plot", type=Path, metavar="FILE", help=f"also draw it: {', '.join(PLOT_KINDS)}")
    return parser.run(_simulate, argv)


def _lineup(args: argparse.Namespace) -> list[str]:
    named, fillers = split_sources(args.bots), split_sources(args.opponents or ())
    if args.players is None:
        usual = len(named) + len(fillers) if fillers else len(named)
        players = usual if usual > 1 else len(USUAL_BOTS)
    else:
        players = args.players
    players = whole_number("the number of players", players, 2, MAX_AT_THE_BAR)
    if len(named) + len(fillers) > players:
        raise InputError(f"{len(named) + len(fillers)} policies are named for {players} players")
    others = fillers or (["bar"] if named or args.players else USUAL_BOTS)
    return [*named, *islice(cycle(others), players - len(named))]


def _simulate(args: argparse.Namespace) -> int:
    ante = whole_number("--ante", args.ante, 1, 10**9)
    stakes = Stakes(ante, TIES.check("--ties", args.ties), START.check("--start", args.start))
    house = House(*(each.check(f"--{each.name}", getattr(args, each.name)) for each in HOUSE_RULES))
    bankroll = 50 * ante if args.bankroll is None else args.bankroll
    plan = {
        "bankroll": whole_number("--bankroll", bankroll, ante, 10**12),
        "nights": whole_number("--nights", args.nights, 2, 10**6),
        "pots": POTS_A_NIGHT.check("--pots", args.pots),
        "seed": whole_number("--seed", args.seed, 0),
    }
    names = _lineup(args)
    given = [luck_score("--luck", literal(text)) for text in listed(args.luck)]
    lucks = one_each("--luck", one_or_list(given), len(names), "players")
    seats = {
        name: seat_regular(name, len(names), house, stakes.ties, plan["pots"])
        for name in dict.fromkeys(names)
    }
    if args.plot:
        one_of("the --plot file's ending", args.plot.suffix, PLOT_KINDS)
        check_marked_file(args.plot)

    regulars = [Seated(seats[name][0], luck) for name, luck in zip(names, lucks, strict=True)]
    live = any(is_live for _, is_live in seats.values())
    result = simulate_nights(names, regulars, stakes, **plan, live=live)
    if args.json:
        figures = asdict(result, dict_factory=_spell_out_estimates)
        rules = {**stakes._asdict(), **house._asdict()}
        print(as_json({"format": FORMAT, **rules, **plan, **figures}), end="")
    else:
        console.show(_tables(result, stakes, house, plan))
    if args.plot:
        from scc_agents.io.images import image_bytes
        from scc_play.nights.chart import nights_figure

        write_marked_file(
            args.plot, image_bytes(nights_figure(result), args.plot.suffix[1:].lower())
        )
    return 0


def _spell_out_estimates(items: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key: value._asdict() if isinstance(value, Estimate) else value for key, value in items}


def _tables(
    result: NightsSummary, stakes: Stakes, house: House, plan: dict[str, int]
) -> list[Block]:
    def between(share: Estimate) -> str:
        return f"{100 * share.value:.2f} ({span(100 * share.low, 100 * share.high)})"

    players = [
        [
            f"{seat}. {player.name}",
            f"{player.luck:g}",
            cell(Figure.of(player.wins)),
            cell(Figure.of(player.chips), 1, "+", digits=2),
            cell(Figure.of(player.chips_per_pot), 1, "+"),
            f"{player.broke.value:.1%}",
        ]
        for seat, player in enumerate(result.players, 1)
    ]
    sizes = result.pot_sizes
    if len(sizes) > LISTED_SIZES:  # the commonest, and the largest
        common = sorted(sizes[:-1], key=lambda size: -size.count)[: LISTED_SIZES - 1]
        sizes = [size for size in sizes if size in common] + sizes[-1:]
    pots = [[str(s.chips), f"{s.count:,}", between(s.share), between(s.at_least)] for s in sizes]
    unusual = (rule for rule in zip(HOUSE_RULES, house, strict=True) if rule[1] != rule[0].default)
    rules = "".join(f", {setting.words(value)}" for setting, value in unusual)
    blocks: list[Block] = [
        Paragraph(
            f"{plan['nights']:,} nights, {result.pots_played:,} pots. Ante {stakes.ante}, bankroll "
            f"{plan['bankroll']}, ties: {stakes.ties}, start: {stakes.start}{rules}. "
            "Intervals are 95%."
        ),
        Grid(["Player", "Luck", "Pots won, %", "Chips a night", "Chips a pot", "Broke"], players),
        Grid(["Pot size", "Pots", "Share, %", "This or more, %"], pots, text_columns=0),
    ]
    if left_out := len(result.pot_sizes) - len(sizes):
        blocks.append(Paragraph(f"--json lists {left_out} rarer sizes too.", "note"))
    return blocks
