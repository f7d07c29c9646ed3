"""Numbers and policies in words, and figures in their units."""

from collections.abc import Iterable
from typing import NamedTuple

_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def spelled(number: int, noun: str) -> str:
    word = _NUMBERS[number] if number < len(_NUMBERS) else str(number)
    return f"{word} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[str], joiner: str = "and") -> str:
    """Items as a phrase, such as "a, b and c"."""
    *others, last = items
    return f"{', '.join(others)} {joiner} {last}" if others else last


def name_of(policy: object) -> str:
    return str(getattr(policy, "name", None) or getattr(policy, "__name__", type(policy).__name__))


class Units(NamedTuple):
    """How values, and the gaps between them, are shown."""

    scale: int
    of_value: str
    of_gap: str

    def value(self, value: float) -> str:
        return f"{self.scale * value:z.3f}{self.of_value}"

    def gap(self, gap: float) -> str:
        shown = self.scale * gap
        if 1e-10 < shown < 0.00005:
            return f"under 0.0001 {self.of_gap}"
        return f"{shown:.{4 if 1e-10 < abs(shown) < 0.01 else 3}f} {self.of_gap}"


SHARES = Units(100, "%", "pp")
POINTS = Units(1, " points", "points")
