"""Who plays and by which rules, and the questions that settle what the flags left open."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from scc_agents.commands.cli import literal, one_or_list
from scc_agents.policies.seating import MAX_AT_THE_BAR, seat_policy
from scc_env.checks import InputError, luck_score, one_of, whole_number
from scc_env.game.money import Stakes
from scc_env.game.rules import House
from scc_env.observation import Layout
from scc_env.policy import Policy
from scc_env.render.text import printable
from scc_env.settings import START_RULES, TIE_RULES, one_each
from scc_env.table import Table
from scc_env.variants.match import MATCH, MAX_ROUNDS

MODES = ("night", "match")
LONGEST_NAME = 40
MOST_CHIPS = 1_000_000
USUAL_POTS, USUAL_ROUNDS, USUAL_BANKROLL = 5, 5, 10
STYLES = ("bar", "steady", "bold", "cautious", "sharp", "random")
NAMES = ("Bosun", "Cookie", "Gunner", "Pilot", "Purser", "Rigger", "Skipper", "Stoker", "Swab")
LUCKS = (-0.2, -0.1, 0.0, 0.1, 0.2)


@dataclass(frozen=True)
class Player:
    name: str
    luck: float = 0.0
    style: str = "person"
    policy: Policy | None = None  # a person has none


@dataclass(frozen=True)
class Setup:
    players: tuple[Player, ...]
    stakes: Stakes
    rounds: int | None = None  # of a match; a night has none
    pots: int = USUAL_POTS
    bankroll: int = USUAL_BANKROLL

    @property
    def layout(self) -> Layout:
        """How the players see the game. The table is unchecked, since it may seat 100."""
        settings = {"rounds": self.rounds, "players": len(self.players), **House()._asdict()}
        return Table(MATCH, settings).layout if self.rounds else Layout(House())


@dataclass(frozen=True)
class Options:
    """The flags. None means not given."""

    people: Any = None
    computers: Any = None
    players: Any = None
    names: Sequence[str] = ()
    luck: Sequence[Any] = ()
    opponents: Sequence[str] = ()
    opponent_luck: Sequence[Any] = ()
    mode: str | None = None
    rounds: Any = None
    pots: Any = None
    ante: Any = None
    bankroll: Any = None
    ties: str | None = None
    start: str | None = None

    @property
    def seats_the_table(self) -> bool:
        """Once the flags say who plays, nothing is asked and the rest takes its defaults."""
        return self.people is not None or bool(self.names)


class Question(NamedTuple):
    """`read` turns what was typed into the answer, or raises a ValueError that says why not."""

    text: str
    default: str
    read: Callable[[str], Any]

    def answer(self, typed: str) -> Any:
        return self.read(typed.strip() or self.default)


def _number(low: int, high: int) -> Callable[[str], int]:
    return lambda text: whole_number(
        "it", int(text) if text.isdecimal() else literal(text), low, high
    )


def _choice(allowed: Sequence[str]) -> Callable[[str], str]:
    def read(text: str) -> str:
        begun = [name for name in allowed if name.startswith(text.lower())]
        return begun[0] if len(begun) == 1 else one_of("it", text, allowed)

    return read


def _name(text: str, taken: Sequence[str]) -> str:
    if not 0 < len(text) <= LONGEST_NAME:
        raise InputError(f"a name takes 1 to {LONGEST_NAME} characters, not {text!r}")
    if printable(text) in taken:
        raise InputError(f"the name {text!r} is taken: each player needs their own")
    return printable(text)


def _luck(text: str) -> float:
    return luck_score("luck", literal(text.replace(",", ".")))


Interview = Generator[Question, Any, Setup]


def interview(options: Options, generator: np.random.Generator) -> Interview:
    """Yield each question, take its answer, and return the setup."""

    def ask(given: Any, text: str, default: object, read: Callable[[str], Any]) -> Any:
        if given is not None:
            return given
        if options.seats_the_table:
            return default
        return (yield Question(text, str(default), read))

    seats = options.players or MAX_AT_THE_BAR
    computers = options.computers
    if computers is None and len(options.opponents) > 1:
        computers = len(options.opponents)
    if (computers or 0) > seats:
        raise InputError(f"--players is {seats}, but {computers} computers play")
    mode = _mode(options)
    people = options.people if options.people is not None else len(options.names) or None
    if people is None and options.players and computers is not None:
        people = seats - computers
    most = seats - (computers or 0)
    people = yield from ask(
        people, "How many people want to play?", min(1, most), _number(min(1, most), most)
    )
    if computers is None and options.players:
        computers = max(seats - people, 0)
    usual = len(options.opponents) or (3 if people < 2 else 0)
    read = _number(0, max(seats - people, 0))
    computers = yield from ask(computers, "How many computer players?", usual, read)
    total = whole_number("the number of players", people + computers, 1, MAX_AT_THE_BAR)
    if options.players not in (None, total):
        raise InputError(
            f"--players is {seats}, but {people} people and {computers} computers play"
        )
    if len(options.names) > people:
        raise InputError(f"--names lists {len(options.names)}, but --people is {people}")

    names: list[str] = []
    for number in range(1, people + 1):
        given = _name(options.names[number - 1], names) if number <= len(options.names) else None
        usual_name = f"Player {number}"
        names.append(
            (
                yield from ask(
                    given, f"Name of player {number}?", usual_name, lambda text: _name(text, names)
                )
            )
        )
    lucks = one_each("--luck", one_or_list(options.luck), people, "people") if options.luck else []
    for name in names[len(lucks) :]:
        lucks.append((yield from ask(None, f"Luck for {name}, from -1 to 1?", 0, _luck)))

    if total == 1 and mode == "night":
        raise InputError("a night at the bar takes two players: one alone can play a match")
    mode = "match" if total == 1 else mode
    mode = yield from ask(mode, "A night at the bar, or a match?", "night", _choice(MODES))
    stakes, rounds, pots, bankroll = Stakes(), None, USUAL_POTS, USUAL_BANKROLL
    if mode == "match":
        rounds = yield from ask(
            options.rounds, "How many rounds?", USUAL_ROUNDS, _number(1, MAX_ROUNDS)
        )
    else:
        ties = yield from ask(
            options.ties, "On a tie: ride, playoff or split?", "ride", _choice(TIE_RULES)
        )
        start = yield from ask(
            options.start,
            "Who starts the next pot: winner or rotate?",
            "winner",
            _choice(START_RULES),
        )
        pots = yield from ask(options.pots, "How many pots?", pots, _number(1, MOST_CHIPS))
        stakes = Stakes(options.ante or 1, ties, start)
        bankroll = options.bankroll or USUAL_BANKROLL * stakes.ante

    seated = [Player(name, luck) for name, luck in zip(names, lucks, strict=True)]
    seated += _computers(options, computers, names, stakes, rounds, generator)
    return Setup(tuple(seated), stakes, rounds, pots, bankroll)


def _mode(options: Options) -> str | None:
    """The way to play, if the flags settle it."""
    for_a_night = ("pots", "ante", "bankroll", "ties", "start")
    given = [f"--{name}" for name in for_a_night if getattr(options, name) is not None]
    night = given + ["--mode night"] * (options.mode == "night")
    match = ["--rounds"] * (options.rounds is not None) + ["--mode match"] * (
        options.mode == "match"
    )
    if night and match:
        raise InputError(f"{night[0]} is for a night and {match[0]} for a match: choose one")
    return "night" if night else "match" if match else None


def _computers(
    options: Options,
    count: int,
    people: Sequence[str],
    stakes: Stakes,
    rounds: int | None,
    generator: np.random.Generator,
) -> list[Player]:
    if len(options.opponents) > count:
        raise InputError(f"--opponents lists {len(options.opponents)}, but {count} computers play")
    lucks = generator.choice(LUCKS, count).tolist()
    if options.opponent_luck:
        given = one_or_list(options.opponent_luck)
        lucks = one_each("--opponent-luck", given, count, "computer players")
    styles = options.opponents or STYLES
    policies = {s: seat_policy(s, len(people) + count, stakes.ties, rounds) for s in styles}
    names = (f"{name} {lap}" if lap > 1 else name for lap in range(1, 99) for name in NAMES)
    free = (name for name in names if name not in people)
    return [
        Player(name, luck, printable(style), policies[style])
        for luck, name, style in zip(lucks, free, cycle(styles), strict=False)
    ]
