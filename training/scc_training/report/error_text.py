"""A policy's errors and warnings, worded for a place that has already named it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from scc_env.checks import InputError, PolicyError

MOST_WARNINGS = 5  # for one policy


def about(error: Exception, name: str = "") -> str:
    """An error's message, with "it" for a policy or for the file that `name` already gives."""
    if not isinstance(error, InputError):
        return str(error)
    is_named = isinstance(error, PolicyError) or error.subject in (name, name.rpartition(":")[0])
    return error.worded(subject="it" if is_named else None)


def missing(what: str, error: Exception) -> str:
    """The note for a part of a report that a policy's error left out."""
    return f"No {what}: {about(error).rstrip('.')}."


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
