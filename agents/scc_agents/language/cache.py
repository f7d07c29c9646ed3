"""A language model's replies, kept in memory and in a file of one JSON object for each."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from scc_agents.language.conversations import Conversation
from scc_env.checks import PolicyError

KEYS = ("model", "table", "prompt", "reply")


class Cache:
    """The replies of one model, by table and conversation."""

    def __init__(self, path: Path | None, model: str) -> None:
        self.path, self.model = path, model
        self._replies: defaultdict[str, list[str]] = defaultdict(list)
        try:
            entries = _entries(path) if path else []
        except OSError as error:
            raise PolicyError(f"cannot keep replies in {path}: {error.strerror}") from error
        for owner, table, conversation, reply in entries:
            if owner != model:
                raise PolicyError(
                    f"{path} holds the replies of {owner!r}, and this model is {model!r}",
                    advice=f"name another cache. If they are one model, pass model={owner!r}",
                )
            self.replies(table, conversation).append(reply)

    def replies(self, table: Any, conversation: Conversation) -> list[str]:
        """The replies so far to this conversation, at the table with these settings."""
        return self._replies[json.dumps([table, conversation], sort_keys=True)]

    def add(self, table: Any, conversation: Conversation, reply: str) -> None:
        """Keep one more reply."""
        if self.path:
            entry = dict(zip(KEYS, (self.model, table, conversation, reply), strict=True))
            with self.path.open("a", encoding="utf-8") as file:
                file.write(f"{json.dumps(entry)}\n")
        self.replies(table, conversation).append(reply)


def _entries(path: Path) -> list[list[Any]]:
    """Read a cache, and make sure that it can be added to before any reply is paid for."""
    path.parent.mkdir(parents=True, exist_ok=True)
    entries = []
    with path.open("a+b") as file:
        file.seek(0)
        for number, line in enumerate(file.readlines(), 1):
            try:
                entries += [[json.loads(line)[key] for key in KEYS]] if line.strip() else []
            except (ValueError, KeyError, TypeError) as error:
                if line.endswith(b"\n") or not line.startswith(b'{"model": '):
                    cause = f"{path} is not a cache of replies (see its line {number})"
                    raise PolicyError(cause, advice="name another file") from error
                file.truncate(file.tell() - len(line))  # A run was killed as it wrote this line.
            else:
                file.write(b"" if line.endswith(b"\n") else b"\n")
    return entries
