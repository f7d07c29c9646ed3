"""Conversations and replies, in the form that chat models' libraries share."""

from collections.abc import Mapping

from scc_env.checks import PolicyError

Conversation = list[dict[str, str]]


def conversation(system: str, position: str) -> Conversation:
    """The conversation that asks about one position."""
    return [{"role": "system", "content": system}, {"role": "user", "content": position}]


def text_of(reply: object) -> str:
    """The text of a reply, which is a string, a message, or messages that end with the reply."""
    last = reply[-1] if isinstance(reply, list) and reply else reply
    is_message = isinstance(last, Mapping) and last.get("role", "assistant") == "assistant"
    text = last.get("content", last) if isinstance(last, Mapping) and is_message else reply
    if text is None or isinstance(text, str):  # An API gives None for a reply that it cut short.
        return text or ""
    raise PolicyError(
        f"gave the reply {reply!r:.120}", advice="a reply is a string, or an assistant's message"
    )
