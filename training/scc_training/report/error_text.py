"""A policy's errors and warnings, worded for a place that has already named it."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

MOST_WARNINGS = 5  # for one policy


def unnamed(error: object, name: str = "") -> str:
    """The message without the name of the policy, or of its file, at the start or the end."""
    message = re.sub(r"""^policy ('.*?'|".*?") """, "it ", str(error).removeprefix(f"{name}: "))
    for own in map(re.escape, filter(None, [name, name.rpartition(":")[0]])):
        message = re.sub(rf"^(cannot \w+ |the folder |){own}(?=: | (is|has|holds) )", _it, message)
        message = re.sub(rf"^(no such [\w ]+): {own}$", r"\1", message)
    return message


def _it(found: re.Match[str]) -> str:
    return f"{found[1]}it" if found[1].startswith("cannot") else "it"


def missing(what: str, error: Exception) -> str:
    """The note for a part of a report that a policy's error left out."""
    return f"No {what}: {unnamed(error).rstrip('.')}."


def finding(error: Exception) -> str:
    """Why there is no exact value, without the advice to simulate, which a report follows."""
    return re.split(r"\. Simulate|: seat like|, so it has no exact", str(error))[0]


def is_for_another_table(error: Exception | str) -> bool:
    """Whether a table of answers lacks an observation. Only the text crosses between processes."""
    return bool(re.search(r"another table|the dict('s| has)", str(error)))


@contextmanager
def caught_warnings() -> Iterator[list[str]]:
    """A list that gains the first few distinct warnings, which are then not shown."""
    texts: list[str] = []

    def note(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        text = f"{str(message).rstrip('.')}."
        is_about_results = issubclass(category, UserWarning | RuntimeWarning)
        if is_about_results and text not in texts and len(texts) < MOST_WARNINGS:
            texts.append(text)

    with warnings.catch_warnings(action="always", category=UserWarning):
        warnings.showwarning = note
        yield texts
