"""Reading the values that people type."""

import ast
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any


def listed(values: Sequence[str] | None) -> list[str]:
    """List the values that were given as separate words, with commas, or both."""
    return [part.strip() for value in values or () for part in value.split(",") if part.strip()]


def one_or_list(values: Sequence[Any]) -> Any:
    """Unwrap a single value, which a table applies to every seat. Several values stay a list."""
    return values[0] if len(values) == 1 else list(values)


def literal(text: str) -> Any:
    """Read text as a Python literal if it is one, and otherwise return the text. Nothing is run."""
    with suppress(ValueError):
        return int(text)  # which, unlike a Python literal, may have leading zeros
    try:
        with warnings.catch_warnings(action="ignore"):  # about text that is almost Python
            return int_if_whole(ast.literal_eval(text.strip()))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        words = {"true": True, "false": False, "none": None}
        return words.get(text.strip().lower(), text.strip())


def int_if_whole(value: Any) -> Any:
    """Turn a whole float such as 1e4 into an int, in a list or tuple too. Return the rest as it is.

    A float beyond 2**53 stays a float, since it may have been rounded.
    """
    if type(value) in (list, tuple):
        return type(value)(map(int_if_whole, value))
    exact = isinstance(value, float) and value.is_integer() and abs(value) <= 2**53
    return int(value) if exact else value
