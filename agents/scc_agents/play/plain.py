"""The game line by line: no colour, no redrawing, nothing to trip a screen reader."""

import sys
from contextlib import suppress

from scc_agents.commands.cli import one_line
from scc_agents.play.narrator import Kind, Moment, Narrator, advance, introduce
from scc_agents.play.setup import Interview, Setup
from scc_env.checks import InputError

ROLL, KEEP = ("z", "r", "roll"), ("x", "k", "keep")
_KEYS = {
    Kind.ROLL: ("Z rolls.", dict.fromkeys((*ROLL, ""), False)),
    Kind.CHOOSE: (
        "Z rolls, X keeps, C asks the coach.",
        dict.fromkeys(ROLL, False) | dict.fromkeys(KEEP, True),
    ),
    Kind.STAY: (
        "Y or Enter stays in, N sits out.",
        dict.fromkeys(("y", "yes", ""), True) | dict.fromkeys(("n", "no"), False),
    ),
    Kind.PAUSE: ("Enter continues.", {"": False}),
}


def _read(prompt: str) -> str:
    line = input(f"{prompt} ")
    if not sys.stdin.isatty():
        print(one_line(line))  # a terminal would have shown it
    return line.removeprefix("\ufeff").strip()


def ask_setup(questions: Interview) -> Setup:
    """Raises EOFError if the input ends first."""
    try:
        question = next(questions)
        while True:
            try:
                answer = question.answer(_read(f"{question.text} [{question.default}]"))
            except InputError as error:
                print(f"Sorry, {one_line(error)}.")
            else:
                question = questions.send(answer)
    except StopIteration as end:
        setup: Setup = end.value
        return setup


def play(narrator: Narrator) -> None:
    """Play to the end, or until Q or the end of input, and print the result."""
    print(f"At the table: {', '.join(map(introduce, narrator.players))}.")
    print("Type a letter, then Enter. S says how the table stands, and Q quits.")
    moments = narrator.play()
    with suppress(EOFError):
        moment = advance(moments, None)
        while moment:
            moment = advance(moments, _show(narrator, moment))
    print("", *narrator.ending(), sep="\n")


def _status(narrator: Narrator) -> str:
    tallies = ", ".join(
        f"{p.name} {n}" for p, n in zip(narrator.players, narrator.tallies, strict=True)
    )
    stakes = (
        f"Totals: {tallies}" if narrator.match else f"Pot {narrator.night.chips}. Chips: {tallies}"
    )
    return f"{narrator.standing()}. {stakes}."


def _show(narrator: Narrator, moment: Moment) -> bool | None:
    if moment.kind not in _KEYS or (moment.kind is Kind.PAUSE and not narrator.has_people):
        print(moment.text)
        return None
    if moment.kind is Kind.ROLL and not narrator.turn.faces:
        print(_status(narrator))
    keys, answers = _KEYS[moment.kind]
    prompt = f"{moment.text} {keys}"
    while (typed := _read(prompt).lower()) not in answers:
        if typed in ("q", "quit"):
            raise EOFError
        if typed in ("c", "coach"):
            print(narrator.advice())
        elif typed in ("s", "status"):
            print(_status(narrator))
        else:
            prompt = keys
    return answers[typed]
