"""The settings that tables share, which define env arguments, commands' flags and run.json."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar, get_args

import numpy as np

from scc_env.checks import InputError, luck_score, one_of, whole_number
from scc_env.game.rules import House, Ties
from scc_env.observations.layout import MAX_PLAYERS, Layout

T = TypeVar("T")
AGENT = 0  # opponents are 1, 2, ... going round the table


class Setting(NamedTuple, Generic[T]):
    name: str
    default: T
    help: str
    words: Callable[[Any], str]  # a value as part of a table's description, or "" to say nothing
    check: Callable[[str, Any], Any] = lambda name, value: value  # the table checks the rest


def number(low: int, high: int) -> Callable[[str, Any], int]:
    return partial(whole_number, low=low, high=high)


def choice(*allowed: str) -> Callable[[str, Any], str]:
    return partial(one_of, allowed=allowed)


def is_list(value: object) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)


def one_each(name: str, value: Any, count: int, whom: str = "opponents") -> list[Any]:
    """A list as it is, or a single value repeated."""
    if not is_list(value):
        return [value] * count
    if len(value) != count:
        raise InputError(
            f"{name} lists {len(value)}, but the table has {count} {whom}: "
            "give one for each, or a single value for all"
        )
    return list(value)


def _each(values: Sequence[Any]) -> str:
    return str(values[0]) if len(set(values)) == 1 else " / ".join(map(str, values))


_TIES = {"ride": "ties ride", "playoff": "ties go to a playoff", "split": "ties split the pot"}
TIE_RULES, START_RULES = get_args(Ties), ("winner", "rotate")
_REROLLS = {"both": "", "either": "one cargo die may be held"}

PLAYERS = Setting("players", None, f"2 to {MAX_PLAYERS}", "{} players".format)
SEAT = Setting(
    "seat",
    None,
    "0 throws first; drawn if not given",
    lambda seat: "seat drawn" if seat is None else f"seat {seat}",
)
OPPONENTS = Setting(
    "opponents",
    "bar",
    "one policy for all, or one each with commas",
    lambda names: f"against {_each(names) if names else 'itself'}",
)
TIES = Setting[Ties](
    "ties", "ride", "ride, playoff or split", _TIES.__getitem__, choice(*TIE_RULES)
)
START = Setting(
    "start",
    "winner",
    "who starts the next pot: winner or rotate",
    {"winner": "the winner starts", "rotate": "the start goes round"}.__getitem__,
    choice(*START_RULES),
)
LUCK = Setting("luck", 0.0, "-1 to 1", lambda luck: f"luck {luck:g}" if luck else "", luck_score)
OPPONENT_LUCK = Setting(
    "opponent_luck",
    0.0,
    "one for all, or one each",
    lambda lucks: f"opponents' luck {_each(lucks)}" if any(lucks) else "",
)
THROWS = Setting("throws", House().throws, "in a turn, 2 to 5", "{} throws".format, number(2, 5))
REROLL = Setting(
    "reroll",
    House().reroll,
    "both cargo dice, or either: the higher may be held",
    _REROLLS.__getitem__,
    choice(*_REROLLS),
)
HOUSE_RULES: tuple[Setting[Any], ...] = (THROWS, REROLL)


@dataclass(frozen=True, eq=False, kw_only=True)
class TableSettings:
    """What a variant is told of a table. `settings[ROUNDS]` reads one of the variant's own."""

    layout: Layout
    players: int = 1
    seat: int | None = None  # or else it is drawn
    luck: float = 0.0
    opponents: tuple[Any, ...] = ()  # policies. At an exact table, each is a bot or is tabulated.
    opponent_luck: tuple[float, ...] = ()
    own: Mapping[str, Any]
    impurity: str = field(default="", repr=False)  # why an opponent could not be tabulated

    def __getitem__(self, setting: Setting[T]) -> T:
        value: T = self.own[setting.name]
        return value

    @property
    def house(self) -> House:
        return self.layout.house

    @property
    def seats(self) -> tuple[int, ...]:
        """The seats that the agent can get."""
        return tuple(range(self.players)) if self.seat is None else (self.seat,)
