"""`chat`, which makes an agent of a language model by asking it about each choice of a table."""

import hashlib
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import Thread
from typing import Any

import numpy as np
from gymnasium.spaces import Text

from scc_agents.io.progress import progress
from scc_agents.language.cache import Cache
from scc_agents.language.conversations import Conversation, conversation, text_of
from scc_env.arrays import Floats
from scc_env.checks import InputError, PolicyError, WrongTable, real_number, whole_number
from scc_env.observations.encodings import Worded
from scc_env.observations.replies import read_reply
from scc_env.policies.guards import reachable
from scc_env.policies.kinds import BATCHES_ONLY, SelfRecognising
from scc_env.policies.recognised import Recognised, Transcript
from scc_env.policies.showing import View, view_in
from scc_env.policies.trials import trial_choices
from scc_env.text import rules
from scc_env.words import name_of

Ask = Callable[[list[Conversation]], Iterable[Any]]


def chat(
    ask: Ask,
    samples: int = 1,
    cache: str | os.PathLike[str] | None = None,
    max_prompts: int = 20_000,
    *,
    model: str | None = None,
    batch_size: int = 32,
    timeout: float = 600,
) -> "Chat":
    """Make an agent of a function from a list of conversations to a reply for each.

    It is asked about each choice `samples` times, and plays each move as often as its replies do.
    `cache` is a file that keeps the replies, so that a stopped run can go on. It belongs to one
    `model`, which by default is named for `ask` and the strings that it uses. `ask` gets up to
    `batch_size` conversations at a time, and `timeout` seconds to answer them.
    """
    if not callable(ask):
        raise InputError(f"chat takes a function from conversations to replies, not {ask!r:.80}")
    path = None if cache is None else Path(cache).expanduser().absolute()
    return Chat(
        ask,
        Cache(path, _default_name(ask) if model is None else str(model)),
        whole_number("samples", samples, 1),
        whole_number("max_prompts", max_prompts, 1),
        whole_number("batch_size", batch_size, 1),
        real_number("timeout", timeout, 0, 1e6),
    )


def _default_name(ask: Ask) -> str:
    """The function's name and a digest of its strings, among which is usually its model's name."""
    used = list(reachable(ask, depth=4))
    strings = {each for each in used if isinstance(each, str)}
    settings = [os.environ, *(each for each in used if type(each) is dict)]
    strings |= {each[key] for each in settings for key in strings if type(each.get(key)) is str}
    return f"{name_of(ask)} {hashlib.sha256(ascii(sorted(strings)).encode()).hexdigest()[:8]}"


@dataclass(frozen=True, eq=False)
class Chat(SelfRecognising):
    """A language model, with the arguments that it was given to `chat` with."""

    ask: Ask
    cache: Cache
    samples: int
    max_prompts: int
    batch_size: int
    timeout: float

    @property
    def name(self) -> str:
        return self.cache.model

    def __repr__(self) -> str:
        return f"chat({self.name!r}, samples={self.samples})"

    def recognised(self, view: View) -> Recognised:
        if not isinstance(view.space, Text):
            view = view_in(Worded(view.table), view.table)
        interview = Interview(self, view)
        times = "once" if self.samples == 1 else f"{self.samples} times"
        return Recognised(
            f"the language model {self.name!r}, asked {times} about each choice",
            *(interview.probs, BATCHES_ONLY, "probs"),
            greedy=False,
            masked=False,
            pure=True,
            space=view.space,
            transcript=lambda: interview.transcript,
        )

    def replies_to(self, conversations: list[Conversation]) -> list[str]:
        """Call `ask`, in a thread that is left behind if it takes too long."""
        result: Future[Any] = Future()

        def call() -> None:
            try:
                given = self.ask([[dict(message) for message in each] for each in conversations])
                is_many = isinstance(given, Iterable) and not isinstance(given, str | dict)
                result.set_result(list(given) if is_many else given)
            except BaseException as error:
                result.set_exception(error)

        Thread(target=call, daemon=True).start()
        if not wait([result], self.timeout).done:
            raise PolicyError(
                f"gave no replies to {len(conversations)} prompts within {self.timeout:g} s",
                advice="if it is only slow, raise chat's timeout or lower its batch_size",
            )
        if isinstance(error := result.exception(), Exception | SystemExit):
            raise PolicyError(f"raised {type(error).__name__}: {error}") from error
        if not isinstance(replies := result.result(), list) or len(replies) != len(conversations):
            gave = f"a list of {len(replies)}" if isinstance(replies, list) else f"{replies!r:.80}"
            cause = f"gave {gave} for {len(conversations)} conversations"
            raise PolicyError(cause, advice="it must return a list, with one reply for each")
        return list(map(text_of, replies))


class Interview:
    """A language model at one table. All the choices are put to it when any answer is needed."""

    def __init__(self, model: Chat, view: View) -> None:
        table = view.table
        if reason := table.variant.too_large(table):
            raise PolicyError(
                f"cannot be asked about every choice, since {reason}",
                advice="let it play games in an env with observation='text'",
            )
        self._model, self._moves, self._rules = model, table.layout.moves, rules(table)
        self._table, rows = {"env": table.variant.env_id, **table.settings()}, trial_choices(table)
        if (count := len(rows) * model.samples) > model.max_prompts:
            raise PolicyError(
                f"would be sent {count:,} prompts at this table, over {model.max_prompts:,}",
                advice=f"use a smaller table, or pass max_prompts={count} to chat",
            )
        positions = view.show_each(table.layout.encode(rows))
        self._positions = dict(zip(map(tuple, rows.tolist()), positions, strict=True))

    def probs(self, positions: Sequence[str]) -> Floats:
        """The share of the replies to each position that make each move."""
        if not self._played.keys() >= set(positions):
            raise WrongTable("was asked about the choices of another table")
        return np.array([self._played[position] for position in positions])

    @cached_property
    def transcript(self) -> Transcript:
        """All that was asked and answered. Raises once half of the replies are unreadable."""
        model, positions = self._model, list(dict.fromkeys(self._positions.values()))
        total = len(positions) * model.samples
        known = [self._replies(position) for position in positions]
        failed = self._unreadable([reply for replies in known for reply in replies])
        waiting = [
            conversation(self._rules, position)
            for position, replies in zip(positions, known, strict=True)
            for _ in range(model.samples - len(replies))
        ]
        with progress("Asking", len(waiting)) as advance:
            while waiting and 2 * len(failed) <= total:
                batch, waiting = waiting[: model.batch_size], waiting[model.batch_size :]
                replies = self._ask(batch, total - len(waiting) - len(batch), total)
                failed += self._unreadable(replies)
                for prompt, reply in zip(batch, replies, strict=True):
                    model.cache.add(self._table, prompt, reply)
                    advance()
        if 2 * len(failed) > total:
            raise PolicyError(
                f"names no clear move in more than half of its replies, such as {failed[0]!r:.200}",
                advice=r"it should end with one, as in \boxed{KEEP}. Is it being cut short?",
            )
        said = {row: (text, self._replies(text)) for row, text in self._positions.items()}
        return Transcript(self._rules, said, len(failed) / total)

    def _ask(self, batch: list[Conversation], done: int, total: int) -> list[str]:
        try:
            return self._model.replies_to(batch)
        except PolicyError as error:
            error.cause += f", after {done:,} of {total:,} replies"
            error.cause += f", which {path} keeps" if (path := self._model.cache.path) else ""
            raise

    @cached_property
    def _played(self) -> dict[str, Floats]:
        return {
            position: np.eye(self._moves)[[read_reply(r, self._moves)[0] for r in replies]].mean(0)
            for position, replies in self.transcript.exchanges.values()
        }

    def _replies(self, position: str) -> list[str]:
        prompt = conversation(self._rules, position)
        return self._model.cache.replies(self._table, prompt)[: self._model.samples]

    def _unreadable(self, replies: list[str]) -> list[str]:
        return [reply for reply in replies if read_reply(reply, self._moves)[1]]
