"""What a player can tell at a glance, and how to say a bound on it. Advice is made of these."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from scc_env.observations.layout import AnyObservation
from scc_env.words import spelled

Bound = Literal["at least", "at most", "exactly"]


class Quantity(NamedTuple):
    """`part` is its place in the sentence "with ..., keep (cargo) if ..."."""

    of: Callable[[AnyObservation], Any]  # it is handed an observation whose fields are arrays
    part: Literal["with", "cargo", "if"]
    words: Callable[[Bound, int], str]


def counted(field: str, noun: str, rest: str) -> Quantity:
    """Such as "with at most one player to come"."""

    def words(bound: Bound, number: int) -> str:
        return f"{bound} {spelled(number, noun)} {rest}".removeprefix("exactly ")

    return Quantity(lambda obs: getattr(obs, field), "with", words)


def sized(of: Callable[[AnyObservation], Any], phrase: str) -> Quantity:
    """Such as "if the point is 8 or more"."""
    return Quantity(of, "if", lambda bound, number: phrase.format(_size(bound, number)))


def lead_after_keeping(of: Callable[[AnyObservation], Any]) -> Quantity:
    def words(bound: Bound, lead: int) -> str:
        if not lead:
            ways = {"at least": "level or ahead", "at most": "level or behind", "exactly": "level"}
            return f"keeping leaves you {ways[bound]}"
        side, away = ("ahead", "at least") if lead > 0 else ("behind", "at most")
        how = {away: "at least ", "exactly": ""}.get(bound, "no more than ")
        return f"keeping leaves you {how}{abs(lead)} {side}"

    return Quantity(lambda obs: of(obs) + obs.cargo, "if", words)


def _size(bound: Bound, number: int) -> str:
    return f"{number}{({'at least': ' or more', 'at most': ' or less'}).get(bound, '')}"


def _against_point(bound: Bound, sign: int) -> str:
    if sign or bound == "exactly":
        return ("it is below the point", "it only ties the point", "it beats the point")[sign + 1]
    return "it at least ties the point" if bound == "at least" else "it does not beat the point"


IN_ANY_ROUND = (
    counted("rolls_left", "throw", "left"),
    counted("after", "player", "to come"),
    Quantity(lambda obs: obs.cargo, "cargo", _size),
    Quantity(lambda obs: np.sign(obs.cargo - obs.point), "if", _against_point),
    sized(lambda obs: obs.point, "the point is {}"),
)
WITH_A_DIE_TO_HOLD = (
    sized(lambda obs: obs.high, "the higher die is {}"),
    sized(lambda obs: obs.cargo - obs.high, "the lower die is {}"),
)
