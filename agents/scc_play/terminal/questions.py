"""The questions of the setup, and how their answers are read."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from scc_agents.io.parsing import literal
from scc_env.checks import luck_score, one_of
from scc_env.settings import START_RULES, TIE_RULES, Setting, number
from scc_play.terminal.modes import MODES
from scc_play.terminal.players import LUCKS, checked_name, usual_name, what_luck_does


class Question(NamedTuple):
    """A question whose `read` turns typed text into the answer, or raises an `InputError`."""

    text: str
    default: str
    read: Callable[[str], Any]
    note: str = ""  # what a newcomer needs to know to answer
    # A script answers by position, so that one more question would shift all its later answers.
    for_scripts: bool = True

    def answer(self, typed: str) -> Any:
        return self.read(typed.strip() or self.default)


def _checked(check: Callable[[str, Any], Any], text: str) -> Any:
    return check("it", literal(text))


def _choice(allowed: Sequence[str], text: str) -> str:
    begun = [name for name in allowed if name.startswith(text.lower())]
    return begun[0] if len(begun) == 1 else one_of("it", text, allowed)


def how_many(text: str, usual: int, low: int, high: int) -> Question:
    return Question(text, str(usual), partial(_checked, number(low, high)))


def next_name(taken: Sequence[str]) -> Question:
    text = f"Name of player {len(taken) + 1}?"
    return Question(text, usual_name(taken), partial(checked_name, taken=taken))


def luck_of(name: str) -> Question:
    def read(text: str) -> float:
        return luck_score("luck", literal(text.replace(",", ".")))

    return Question(f"Luck for {name}, from -1 to 1?", "0", read, "0 is fair dice.")


EVEN_DICE = Question(
    "Play with luck, or with even dice for all?",
    "luck",
    lambda text: _choice(("luck", "even"), text) == "even",
    f"{what_luck_does()} Computers draw theirs from {min(LUCKS)} to {max(LUCKS):+}.",
    for_scripts=False,
)


def which_mode(allowed: Sequence[str]) -> Question:
    note = "A night is played for chips, pot by pot. In a match or a race, cargoes add up."
    text = f"What kind of game: {', '.join(allowed[:-1])} or {allowed[-1]}?"
    whole = len(allowed) == len(MODES)
    return Question(
        text, allowed[0], partial(_choice, allowed), note if whole else "", for_scripts=whole
    )


class _Wording(NamedTuple):
    text: str
    choices: Sequence[str] = ()
    note: str = ""
    for_scripts: bool = True


_WORDINGS = {
    "ties": _Wording(
        "On a tie: ride, playoff or split?", TIE_RULES, "A pot that rides is played for again."
    ),
    "start": _Wording("Who starts the next pot: winner or rotate?", START_RULES),
    "pots": _Wording("How many pots?"),
    "ante": _Wording("How many chips is the ante?", for_scripts=False),
    "rounds": _Wording("How many rounds?"),
    "target": _Wording("A race to how many points?"),
    "throws": _Wording("How many throws in a turn?", for_scripts=False),
    "reroll": _Wording(
        "Throw a cargo again: both dice, or either?",
        ("both", "either"),
        "With either, you may hold the higher die and throw the lower.",
        for_scripts=False,
    ),
}


def about(setting: Setting[Any]) -> Question | None:
    """The question that asks for a setting, or None if only a flag can change it."""
    if setting.name not in _WORDINGS:
        return None
    text, choices, note, for_scripts = _WORDINGS[setting.name]
    read = partial(_choice, choices) if choices else partial(_checked, setting.check)
    return Question(text, str(setting.default), read, note, for_scripts)
