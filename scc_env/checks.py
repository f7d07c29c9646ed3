"""Argument checks. Each error names the value that it got and what is allowed."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import TypeVar

Name = TypeVar("Name", bound=str)


class InputError(ValueError):
    """The user's mistake. Commands show it in one line; any other exception is a bug of ours."""


class PolicyError(InputError):
    """A policy raised, gave an answer that is not valid, or cannot be evaluated exactly."""


class PolicyWarning(UserWarning):
    """A policy was evaluated, but may not have been read as its author meant."""


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if low <= number and (high is None or number <= high):
            return number
    allowed = f"of at least {low}" if high is None else f"from {low} to {high}"
    raise InputError(f"{name} must be a whole number {allowed}, not {value!r}")


def real_number(name: str, value: object, low: float, high: float) -> float:
    if isinstance(value, Real) and not isinstance(value, bool) and low <= float(value) <= high:
        return float(value)
    raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")


def luck_score(name: str, value: object) -> float:
    return real_number(name, value, -1, 1)


def one_of(name: str, value: object, allowed: Sequence[Name]) -> Name:
    """The allowed name that `value` spells, in any letter case."""
    for candidate in allowed:
        if isinstance(value, str) and value.strip().lower() == candidate.lower():
            return candidate
    raise InputError(f"{name} must be one of {', '.join(allowed)}, not {value!r}")
