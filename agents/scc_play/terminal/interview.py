"""From the flags to a setup, by way of the questions that they leave open."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from scc_agents.io.parsing import one_or_list
from scc_env.checks import InputError, whole_number
from scc_env.policies.protocol import Policy
from scc_env.settings import HOUSE_RULES, one_each
from scc_play.bar_policies import MAX_AT_THE_BAR, seat_policy
from scc_play.terminal import questions
from scc_play.terminal.modes import MODES, Mode, Settings, Setup
from scc_play.terminal.players import LUCKS, Player, checked_name, computers, usual_styles
from scc_play.terminal.questions import Question

Interview = Generator[Question, Any, Setup]


@dataclass(frozen=True)
class PlayFlags:
    """The flags. What is None or empty was not given."""

    people: int | None = None
    computers: int | None = None
    players: int | None = None
    names: Sequence[str] = ()
    luck: Sequence[float] = ()
    opponents: Sequence[str] = ()
    opponent_luck: Sequence[float] = ()
    even_dice: bool = False
    mode: str | None = None
    settings: Settings = field(default_factory=dict)  # a mode's, and the house rules

    def ask(self, given: Any, question: Question) -> Generator[Question, Any, Any]:
        """Once the flags say who plays, nothing is asked and the rest takes its defaults."""
        if given is not None:
            return given
        if self.people is not None or self.names:
            return question.answer("")
        return (yield question)


def interview(flags: PlayFlags, generator: np.random.Generator) -> Interview:
    """Yield each question, take its answer, and return the setup."""
    ask, mode = flags.ask, _flagged_mode(flags)
    if flags.even_dice and (flags.luck or flags.opponent_luck):
        raise InputError("--even-dice gives everyone a luck of 0, so leave the other lucks out")
    people, others = yield from _head_count(flags)
    names: list[str] = []
    for given in flags.names:
        names.append(checked_name(given, names))
    while len(names) < people:
        names.append((yield from ask(None, questions.next_name(names))))

    settled = flags.even_dice or flags.luck or flags.opponent_luck
    even = yield from ask(flags.even_dice if settled else None, questions.EVEN_DICE)
    lucks = one_each("--luck", one_or_list(flags.luck), people, "people") if flags.luck else []
    for name in names[len(lucks) :]:
        lucks.append((yield from ask(0.0 if even else None, questions.luck_of(name))))

    possible = [name for name, each in MODES.items() if each.least_players <= people + others]
    if mode and mode.name not in possible:
        raise InputError(
            f"a {mode.name} takes two players: one alone can play a {' or a '.join(possible)}"
        )
    mode = mode or MODES[(yield from ask(None, questions.which_mode(possible)))]
    settings = dict(flags.settings)
    for setting in mode.settings + HOUSE_RULES:
        if question := questions.about(setting):
            settings[setting.name] = yield from ask(
                settings.get(setting.name), _affordable(question, setting.name, settings)
            )

    setup = Setup(tuple(map(Player, names, lucks)), mode, settings)
    drawn = [0.0] * others if even else generator.choice(LUCKS, others).tolist()
    return _with_computers(setup, flags, drawn)


def usual_setup(flags: PlayFlags) -> Setup:
    """The setup that the usual answer to each question gives."""
    questions = interview(flags, np.random.default_rng(0))
    return answered(questions, lambda question: question.answer(""))


def answered(questions: Interview, answer: Callable[[Question], Any]) -> Setup:
    try:
        question = next(questions)
        while True:
            question = questions.send(answer(question))
    except StopIteration as end:
        setup: Setup = end.value
        return setup


def _affordable(question: Question, name: str, settings: Settings) -> Question:
    if name != "ante" or "bankroll" not in settings:
        return question
    limited = questions.how_many(question.text, 1, 1, settings["bankroll"])
    return question._replace(read=limited.read)


def _flagged_mode(flags: PlayFlags) -> Mode | None:
    """The way to play, if the flags settle it."""
    implied = {
        mode.name: f"--{setting.name}"
        for mode in MODES.values()
        for setting in reversed(mode.settings)
        if setting.name in flags.settings
    }
    if flags.mode:
        implied.setdefault(flags.mode, f"--mode {flags.mode}")
    if len(implied) > 1:
        (one, flag), (other, other_flag), *_ = implied.items()
        raise InputError(f"{flag} is for a {one} and {other_flag} for a {other}: choose one")
    return next((MODES[name] for name in implied), None)


def _head_count(flags: PlayFlags) -> Generator[Question, Any, tuple[int, int]]:
    """How many people, and how many computers."""
    seats, others = flags.players or MAX_AT_THE_BAR, flags.computers
    if others is None and len(flags.opponents) > 1:
        others = len(flags.opponents)
    if (others or 0) > seats:
        raise InputError(f"--players is {seats}, but {others} computers play")
    given = flags.people if flags.people is not None else len(flags.names) or None
    if given is None and flags.players and others is not None:
        given = seats - others
    most = seats - (others or 0)
    question = questions.how_many("How many people want to play?", min(1, most), min(1, most), most)
    people = yield from flags.ask(given, question)

    free = max(seats - people, 0)
    if others is None and flags.players:
        others = free
    usual = len(flags.opponents) or (3 if people < 2 else 0)
    question = questions.how_many("How many computer players?", min(usual, free), 0, free)
    others = yield from flags.ask(others, question)
    total = whole_number("the number of players", people + others, 1, MAX_AT_THE_BAR)
    if flags.players not in (None, total):
        raise InputError(f"--players is {seats}, but {people} people and {others} computers play")
    if len(flags.names) > people:
        raise InputError(f"--names lists {len(flags.names)}, but --people is {people}")
    if len(flags.opponents) > others:
        raise InputError(f"--opponents lists {len(flags.opponents)}, but {others} computers play")
    return people, others


def _with_computers(setup: Setup, flags: PlayFlags, lucks: list[float]) -> Setup:
    if flags.opponent_luck:
        given = one_or_list(flags.opponent_luck)
        lucks = one_each("--opponent-luck", given, len(lucks), "computer players")

    def seat(style: str) -> Policy:
        players = len(setup.players) + len(lucks)
        return seat_policy(style, players, setup.mode.variant, **setup.table_settings)

    styles, names = flags.opponents or usual_styles(setup.house), [p.name for p in setup.players]
    return replace(setup, players=(*setup.players, *computers(lucks, styles, names, seat)))
