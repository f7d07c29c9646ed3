"""The full screens around the table: the questions, the help and the result."""

from collections.abc import Callable
from typing import Any, ClassVar

from rich.table import Table
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import Screen
from textual.widgets import Input, Static

from scc_agents.io.terminal import one_line
from scc_env.checks import InputError
from scc_play.terminal import help
from scc_play.terminal.ending import Ending
from scc_play.terminal.interview import Interview
from scc_play.terminal.modes import Setup
from scc_play.terminal.screen.base import BaseApp, is_too_soon, now
from scc_play.terminal.screen.dice_art import dice
from scc_play.terminal.screen.style import GOLD, key_rows, legible

_ROOM_FOR_RULES = 16  # lines


class _Page(Screen[None]):
    """A title, a body, and a row of keys."""

    KEYS: ClassVar[list[tuple[str, str]]]

    def __init__(self, host: BaseApp) -> None:
        super().__init__()
        self.host = host

    def compose(self) -> ComposeResult:
        yield Static(Text(help.TITLE, "bold"), classes="bar")
        yield from self.body()
        yield Static(id="keys", classes="bar")

    def body(self) -> ComposeResult:
        yield VerticalScroll(Static(id="text"))

    def on_resize(self) -> None:
        width, height = self.host.size
        self.show("keys", Text("\n").join(key_rows(self.KEYS, width - 2)))
        self.draw(width - 2, height)

    def draw(self, width: int, height: int) -> None:
        raise NotImplementedError

    def show(self, name: str, content: Any) -> None:
        for widget in self.query(f"#{name}").results(Static):  # none, if it was closed at once
            widget.display = bool(content)
            widget.update(content)


class _AnswerInput(Input):
    """Takes Enter and Tab in their turn among the letters, which bindings would let overtake."""

    def __init__(self, answer: Callable[[str, bool], None]) -> None:
        super().__init__(compact=True)
        self.answer = answer

    def on_key(self, event: events.Key) -> None:
        if event.key in ("enter", "tab"):
            event.stop().prevent_default()
            typed, self.value = self.value, ""
            self.answer(typed, event.key == "tab")


class QuestionScreen(_Page):
    KEYS: ClassVar = [("Enter", "take this answer"), ("Tab", "start now"), ("Ctrl-C", "quit")]

    def __init__(self, host: BaseApp, questions: Interview, begin: Callable[[Setup], None]) -> None:
        super().__init__(host)
        self.questions, self.begin = questions, begin

    def body(self) -> ComposeResult:
        for name in "dice", "rules", "question":
            yield Static(id=name)
        yield _AnswerInput(self._answer)
        yield Static(id="note")

    def draw(self, width: int, height: int) -> None:
        self.show("dice", Text("\n").join(dice((6, 5, 4, 5, 3), 3, "cargo 8", width, height)))
        self.show("rules", help.IN_SHORT if height >= _ROOM_FOR_RULES else "")

    def on_mount(self) -> None:
        self.host.attempt(lambda: self._next(None))

    def _answer(self, typed: str, and_the_rest: bool) -> None:
        while self._take(typed) and and_the_rest:
            typed = ""

    def _take(self, typed: str) -> bool:
        """Whether it was a good answer."""
        # Keys that were typed ahead can outlast the last question.
        if self.host.screen is not self or self.host.error:
            return False
        try:
            answer = self.question.answer(typed)
        except InputError as error:
            self.show("note", Text(legible(f"Sorry, {one_line(error)}."), GOLD))
            return False
        self.host.attempt(lambda: self._next(answer))
        return True

    def _next(self, answer: Any) -> None:
        try:
            self.question = self.questions.send(answer)
        except StopIteration as end:
            self.begin(end.value)
            return
        self.show("question", Text(legible(self.question.text), "bold"))
        self.show("note", Text(self.question.note))
        self.query_one(Input).placeholder = self.question.default


class HelpScreen(_Page):
    KEYS: ClassVar = [("Enter", "back to the game"), ("Arrows", "scroll")]
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,space,escape,h,H,q,Q,question_mark,f1", "app.pop_screen")
    ]

    def __init__(self, host: BaseApp, setup: Setup) -> None:
        super().__init__(host)
        self.setup = setup

    def draw(self, width: int, height: int) -> None:
        keys = Table.grid(padding=(0, 2))
        for key, does in help.keys(self.setup, help.SCREEN_KEYS).items():
            keys.add_row(Text(key, f"bold {GOLD}", no_wrap=True), Text(does, overflow="fold"))
        page = Table.grid(padding=(1, 0))
        for part in Text("\n".join(help.rules(self.setup))), keys:
            page.add_row(part)
        self.show("text", page)


class ResultScreen(_Page):
    KEYS: ClassVar = [("R", "play again"), ("Enter", "leave"), ("Arrows", "scroll")]

    def __init__(self, host: BaseApp, result: Ending, again: Callable[[], None]) -> None:
        super().__init__(host)
        self.result, self.again, self._shown_at = result, again, now()

    def draw(self, width: int, height: int) -> None:
        room = width - 1  # less a scroll bar
        lines = [Text(legible(line)) for line in self.result.lines(room, legible)]
        for line in lines[: len(self.result.verdict)]:
            line.style = f"bold {GOLD}"
        self.show("text", Text("\n").join(lines))

    def on_key(self, event: events.Key) -> None:
        key = event.key.lower()
        if key in ("enter", "space"):  # which may have been meant to hurry the last turn along
            too_soon, self._shown_at = is_too_soon(self._shown_at, event.time), event.time
            key = "" if too_soon else "q"
        if key in ("q", "escape"):
            self.host.action_leave(0)
        elif key == "r" and self.host.screen is self:
            self.again()
