"""The conditions of a fix: bounds on what a player can tell at a glance, in words and in code."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from scc_env.arrays import Ints
from scc_env.observations.layout import AnyObservation
from scc_env.words import spelled

Bound = Literal["at least", "at most", "exactly"]
_OPERATORS = {"at least": ">=", "at most": "<=", "exactly": "=="}


class Quantity(NamedTuple):
    """A number that a condition may bound."""

    expression: str  # in Python, of an observation `o`. It both computes the number and is shown.
    part: Literal["with", "cargo", "if"]  # its place in "with ..., keep (cargo) if ..."
    words: Callable[[Bound, int], str]
    against: str = ""  # another expression. The number is then the sign of their difference.

    def of(self, obs: AnyObservation) -> Ints:
        """The quantity's values for an observation whose fields are arrays."""
        values: Ints = eval(self.expression, {"o": obs})
        return np.sign(values - eval(self.against, {"o": obs})) if self.against else values

    def code(self, bound: Bound, number: int) -> str:
        if not self.against:
            return f"{self.expression} {_OPERATORS[bound]} {number}"
        operator = {-1: "<", 0: _OPERATORS[bound], 1: ">"}[number]
        return f"{self.expression} {operator} {self.against}"


def counted(field: str, noun: str, rest: str) -> Quantity:
    """A quantity that is worded as a count, such as "with at most one player to come"."""

    def words(bound: Bound, number: int) -> str:
        return f"{bound} {spelled(number, noun)} {rest}".removeprefix("exactly ")

    return Quantity(f"o.{field}", "with", words)


def sized(expression: str, phrase: str) -> Quantity:
    """A quantity that is worded as a size, such as "if the point is 8 or more"."""
    return Quantity(expression, "if", lambda bound, number: phrase.format(_size(bound, number)))


def lead_after_keeping(lead_now: str) -> Quantity:
    def words(bound: Bound, lead: int) -> str:
        if not lead:
            ways = {"at least": "level or ahead", "at most": "level or behind", "exactly": "level"}
            return f"keeping leaves you {ways[bound]}"
        side, away = ("ahead", "at least") if lead > 0 else ("behind", "at most")
        how = {away: "at least ", "exactly": ""}.get(bound, "no more than ")
        return f"keeping leaves you {how}{abs(lead)} {side}"

    return Quantity(f"o.cargo + {lead_now}", "if", words)


def _size(bound: Bound, number: int) -> str:
    return f"{number}{({'at least': ' or more', 'at most': ' or less'}).get(bound, '')}"


def _against_point(bound: Bound, sign: int) -> str:
    if sign or bound == "exactly":
        return ("it is below the point", "it only ties the point", "it beats the point")[sign + 1]
    return "it at least ties the point" if bound == "at least" else "it does not beat the point"


IN_ANY_ROUND = (
    counted("rolls_left", "throw", "left"),
    counted("after", "player", "to come"),
    Quantity("o.cargo", "cargo", _size),
    Quantity("o.cargo", "if", _against_point, against="o.point"),
    sized("o.point", "the point is {}"),
)
WITH_A_DIE_TO_HOLD = (
    sized("o.high", "the higher die is {}"),
    sized("o.cargo - o.high", "the lower die is {}"),
)
