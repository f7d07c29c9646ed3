"""A policy's faults, worded for a place that has already named it."""

import re


def unnamed(error: object, name: str = "") -> str:
    """The message without the policy's name, at its start or its end."""
    message = re.sub(r"""^policy ('.*?'|".*?") """, "it ", str(error).removeprefix(f"{name}: "))
    if name:
        message = re.sub(rf"^{re.escape(name)} (?=(is|has|holds|was) )", "it ", message)
    return message.removesuffix(f": {name}")


def missing(what: str, error: Exception) -> str:
    """The note for a part of a report that a policy's fault left out."""
    return f"No {what}: {unnamed(error).rstrip('.')}."
