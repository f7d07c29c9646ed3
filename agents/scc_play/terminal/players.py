"""Who plays: people, and the computers that fill the other seats."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, cycle

from scc_env.checks import InputError
from scc_env.game.rules import House, face_probs
from scc_env.policies.protocol import Policy
from scc_env.render.text import printable

LONGEST_NAME = 40
STYLES = ("bar", "steady", "bold", "cautious", "sharp", "random")
NAMES = "Bosun Cookie Gunner Pilot Purser Rigger Skipper Stoker Swab Lookout Mate"
LUCKS = (-0.2, -0.1, 0.0, 0.1, 0.2)


@dataclass(frozen=True)
class Player:
    name: str
    luck: float = 0.0
    style: str = "person"
    policy: Policy | None = None

    @property
    def is_person(self) -> bool:
        return self.policy is None

    def __str__(self) -> str:
        style = "" if self.is_person else f"{self.style}, "
        return f"{self.name} ({style}luck {self.luck:g})"


def joined(players: Sequence[Player], some: Iterable[int]) -> str:
    """Such as "Ann, Bo and Cy"."""
    *others, last = (players[index].name for index in some)
    return " and ".join(filter(None, [", ".join(others), last]))


def checked_name(text: str, taken: Sequence[str]) -> str:
    if not 0 < len(text) <= LONGEST_NAME:
        raise InputError(f"a name takes 1 to {LONGEST_NAME} characters, not {text!r}")
    if printable(text) in taken:
        raise InputError(f"the name {text!r} is taken: each player needs their own")
    return printable(text)


def usual_name(taken: Sequence[str]) -> str:
    """The default name of the next person who joins."""
    return next(name for n in count(len(taken) + 1) if (name := f"Player {n}") not in taken)


def usual_styles(house: House) -> tuple[str, ...]:
    return ("picky", *STYLES) if house.reroll == "either" else STYLES


def computers(
    lucks: Sequence[float],
    styles: Sequence[str],
    taken: Sequence[str],
    seat: Callable[[str], Policy],
) -> Iterator[Player]:
    """One for each luck, taking the styles in turn."""
    policies = {style: seat(style) for style in styles}
    names = (f"{name} {lap}" if lap > 1 else name for lap in count(1) for name in NAMES.split())
    free = (name for name in names if name not in taken)
    for luck, name, style in zip(lucks, free, cycle(styles), strict=False):
        yield Player(name, luck, printable(style), policies[style])


def what_luck_does(luck: float = max(LUCKS)) -> str:
    lucky, fair = face_probs(luck)[-1], face_probs(0)[-1]
    return (
        f"Luck loads a player's dice: at {luck:+g} a six falls {lucky:.1%} of the time, "
        f"not {fair:.1%}."
    )
