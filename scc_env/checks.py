"""Argument checks. Each error names the value that it got and what is allowed."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import TypeVar

Name = TypeVar("Name", bound=str)


class InputError(ValueError):
    """The user's mistake. Commands show it in one line; any other exception is a bug of ours.

    Its message is "subject cause: advice". Its class is its kind, and code that must tell errors
    apart or reword one uses these fields, and never the message.
    """

    def __init__(self, cause: str = "", subject: str = "", advice: str = "") -> None:
        super().__init__(cause)
        self.cause, self.subject, self.advice = cause, subject, advice

    def __str__(self) -> str:
        return self.worded()

    def worded(self, subject: str | None = None, advice: str | None = None) -> str:
        """The message, with another subject or other advice if those are given."""
        subject = self.subject and (self.subject if subject is None else subject)
        finding = " ".join(filter(None, [subject, self.cause]))
        if not (advice := self.advice if advice is None else advice):
            return finding
        is_long = ": " in finding  # A second colon would be hard to read.
        return f"{finding}. {advice[0].upper()}{advice[1:]}" if is_long else f"{finding}: {advice}"


class PolicyError(InputError):
    """A policy raised, gave an answer that is not valid, or cannot be evaluated exactly."""


class WrongTable(PolicyError):
    """A policy was made for a table with other observations, or has no answer at this one."""


class ImpurePolicy(PolicyError):
    """A policy is random or has memory, so that no table of answers describes it."""


class PolicyWarning(UserWarning):
    """A policy's figures are right, but suggest that it was not trained in this env."""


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
