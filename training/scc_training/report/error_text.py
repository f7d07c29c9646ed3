"""A policy's faults, worded for a place that has already named it."""

import re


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
    """The note for a part of a report that a policy's fault left out."""
    return f"No {what}: {unnamed(error).rstrip('.')}."
