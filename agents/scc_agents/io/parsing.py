"""Reading the values that people type."""

import ast
import warnings
from collections.abc import Sequence
from typing import Any


def listed(values: Sequence[str] | None) -> list[str]:
    """Values given as separate words, with commas, or both."""
    return [part.strip() for value in values or () for part in value.split(",") if part.strip()]


def one_or_list(values: Sequence[Any]) -> Any:
    """As a table takes them: a lone value is for everyone, and a list has one for each."""
    return values[0] if len(values) == 1 else list(values)


def literal(text: str) -> Any:
    """A Python literal if the text is one, and otherwise the text. Nothing is run."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about text that is almost Python
            return _whole(ast.literal_eval(text.strip()))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        words = {"true": True, "false": False, "none": None}
        return words.get(text.strip().lower(), text.strip())


def _whole(value: Any) -> Any:
    """1e4 is a whole number, as far as a float can be trusted to hold one."""
    if isinstance(value, list | tuple):
        return type(value)(map(_whole, value))
    exact = isinstance(value, float) and value.is_integer() and abs(value) <= 2**53
    return int(value) if exact else value
