"""The full-screen game: a screen of questions, the table, and the result."""

import asyncio
import random
import signal
import sys
from collections import deque
from collections.abc import Callable
from typing import Any, ClassVar

from rich.console import RenderableType
from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import Screen
from textual.timer import Timer
from textual.widgets import Input, Static

from scc_agents.commands.cli import INTERRUPTED, one_line
from scc_agents.play import drawing
from scc_agents.play.narrator import Kind, Moment, Narrator, advance
from scc_agents.play.setup import Interview, Setup
from scc_env.checks import InputError
from scc_env.dice import Dice
from scc_env.game.rules import DICE, FACES

FRAMES, FRAME_SECONDS = 7, 0.06
READING_SECONDS = 0.7  # how long a computer's move stays on screen
RULES = (
    "Three throws of five dice. Set aside a 6 (ship), then a 5 (captain), then a 4 (crew). "
    "The other two dice are your cargo, and the best cargo wins."
)
_LIVE_KEYS = {
    Kind.ROLL: {"Z"},
    Kind.CHOOSE: {"Z", "X", "C"},
    Kind.STAY: {"Y", "N"},
}


class PlayApp(App[None]):
    """On exit, `result` is the end screen if that was reached, or `error` says why not."""

    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", f"leave({INTERRUPTED})", priority=True),
        Binding("ctrl+d", "leave(0)", priority=True),
    ]
    CSS = """
    Screen { background: #0f4230; color: #f7f2e4; }
    Static { padding: 0 1; }
    .bar { background: #2b1d14; height: 1; }
    #keys { dock: bottom; }
    #dice, #standing { background: #14573f; }
    #dice { height: 6; }
    #standing { height: 1; }
    #roster, VerticalScroll { height: 1fr; }
    #news { height: 5; background: #0b3325; }
    #rules, #question, #result { margin-top: 1; }
    #complaint { color: #f4c552; }
    Input { margin: 0 1; }
    """

    def __init__(self, questions: Interview, dice: Dice, animate: bool = True) -> None:
        super().__init__()
        self.questions = questions
        self.dice = dice
        self.animated = animate
        self.narrator: Narrator | None = None
        self.result: list[str] = []
        self.error: InputError | None = None

    def on_mount(self) -> None:
        if not self.is_headless and sys.platform != "win32":  # leave the terminal as it was found
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(
                    number, self.action_leave, 128 + number
                )
        self.push_screen(QuestionScreen(self))

    def begin(self, setup: Setup) -> None:
        self.narrator = Narrator(setup, self.dice)
        self.switch_screen(TableScreen(self, self.narrator))

    def end(self) -> None:
        assert self.narrator
        self.result = self.narrator.ending()
        self.switch_screen(ResultScreen(self.result))

    def attempt(self, step: Callable[[], Any]) -> None:
        """Leave in good order if a flag or a policy turns out to be wrong."""
        try:
            step()
        except InputError as error:
            self.error = error
            self.exit()

    def action_leave(self, code: int) -> None:
        self.exit(return_code=code)


class QuestionScreen(Screen[None]):
    def __init__(self, host: PlayApp) -> None:
        super().__init__()
        self.host = host

    def compose(self) -> ComposeResult:
        yield Static(Text("Ship, Captain, and Crew", "bold"), classes="bar")
        yield Static(drawing.dice((6, 5, 4, 5, 3), 3, "cargo 8"), id="dice")
        yield Static(RULES, id="rules")
        yield Static(id="question")
        yield Input()
        yield Static(id="complaint")
        yield Static("Enter takes the answer shown. Ctrl-C quits.", id="keys", classes="bar")

    def on_mount(self) -> None:
        self.host.attempt(lambda: self._next(None))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if self.host.narrator:  # keys typed ahead can outlast the last question
            return
        event.input.clear()
        try:
            answer = self.question.answer(event.value)
        except InputError as error:
            self.query_one("#complaint", Static).update(Text(f"Sorry, {one_line(error)}."))
        else:
            self.host.attempt(lambda: self._next(answer))

    def _next(self, answer: Any) -> None:
        try:
            self.question = self.host.questions.send(answer)
        except StopIteration as end:
            self.host.begin(end.value)
            return
        self.query_one("#question", Static).update(Text(self.question.text, "bold"))
        self.query_one("#complaint", Static).update("")
        self.query_one(Input).placeholder = self.question.default


class TableScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("z,Z", "press('Z')"),
        Binding("x,X", "press('X')"),
        Binding("y,Y", "press('Y')"),
        Binding("n,N", "press('N')"),
        Binding("c,C", "press('C')"),
        Binding("a,A", "press('A')"),
        Binding("q,Q", "press('Q')"),
        Binding("enter,space", "press('Enter')"),
    ]

    def __init__(self, host: PlayApp, narrator: Narrator) -> None:
        super().__init__()
        self.host = host
        self.narrator = narrator
        self.moments = narrator.play()
        self.moment = Moment(Kind.NEWS, "")
        self.news: deque[str] = deque(maxlen=5)
        self.aside = ""  # what the coach said, or a question about quitting
        self.frames_left = 0
        self.quitting = False
        self._timer: Timer | None = None
        self._tumbler = random.Random()  # its own, so that the animation never touches the dice

    def compose(self) -> ComposeResult:
        yield Static(id="header", classes="bar")
        yield Static(id="dice")
        yield Static(id="standing")
        yield Static(id="roster")
        yield Static(id="news")
        yield Static(id="keys", classes="bar")

    def on_mount(self) -> None:
        self._advance(None)

    def on_resize(self) -> None:
        self._draw()

    @property
    def live_keys(self) -> set[str]:
        """Z and X do nothing while dice tumble or a result shows, so a double press is harmless."""
        return _LIVE_KEYS.get(self.moment.kind, {"Enter"}) | {"A", "Q"}

    def action_press(self, key: str) -> None:
        if key not in self.live_keys or self.host.screen is not self:
            return
        was_quitting, self.quitting, self.aside = self.quitting, False, ""
        if key == "Q" and was_quitting:
            self._finish()
        elif key == "Q":
            self.quitting = True
        elif key == "A":
            self.host.animated = not self.host.animated
            self.aside = f"Animation is {'on' if self.host.animated else 'off'}."
        elif key == "C":
            self.host.attempt(lambda: setattr(self, "aside", self.narrator.advice()))
        elif self.frames_left:
            self.frames_left = 1
            self._tumble()
        else:
            self._advance(key in "XY" if self.moment.kind in _LIVE_KEYS else None)
        self._draw()

    def _later(self, seconds: float | None = None, step: Callable[[], None] | None = None) -> None:
        """Replace whatever was due to happen next."""
        if self._timer:
            self._timer.stop()
        self._timer = self.set_timer(seconds, step) if seconds else None

    def _advance(self, answer: bool | None) -> None:
        self._later()
        self.host.attempt(lambda: self._run_on(answer))
        self._draw()

    def _run_on(self, answer: bool | None) -> None:
        """Go on to the next moment that takes time or needs a key."""
        while moment := advance(self.moments, answer):
            self.moment, answer = moment, None
            if moment.kind is Kind.THROWN and self.host.animated:
                self.frames_left = FRAMES
                self._later(FRAME_SECONDS, self._tumble)
                return
            if self._settle():
                return
        self._finish()

    def _settle(self) -> bool:
        """Tell of the moment, and say whether the game rests on it."""
        kind, text = self.moment
        if kind in _LIVE_KEYS:
            return True
        self.news.append(text)
        active = self.narrator.active
        own_throw = (
            kind is Kind.THROWN and active is not None and not self.narrator.players[active].policy
        )
        if kind is Kind.PAUSE or own_throw or not (self.host.animated and self.narrator.turn.faces):
            return kind is Kind.PAUSE
        self._later(READING_SECONDS, lambda: self._advance(None))
        return True

    def _tumble(self) -> None:
        self.frames_left -= 1
        self._later(FRAME_SECONDS if self.frames_left else None, self._tumble)
        if self.frames_left or self._settle():
            self._draw()
        else:
            self._advance(None)

    def _finish(self) -> None:
        self._later()
        self.host.attempt(self.host.end)

    def _draw(self) -> None:
        narrator = self.narrator
        faces, captured = narrator.turn.faces, narrator.turn.captured
        caption = f"cargo {narrator.turn.cargo}" if narrator.turn.cargo else ""
        if self.frames_left:
            captured, caption = narrator.held, ""
            faces = faces[:captured] + tuple(self._tumbler.choices(FACES, k=DICE - captured))
        elif faces and not narrator.turn.rolls_left and not narrator.turn.cargo:
            caption = "bust"
        parts: dict[str, RenderableType] = {
            "header": drawing.header(narrator),
            "dice": drawing.dice(faces, captured, caption),
            "standing": drawing.standing(narrator),
            "roster": drawing.roster(narrator, self.size.height - 14, self.size.width - 2),
            "news": self._news(),
            "keys": drawing.keys(self.live_keys, riding=self.moment.kind is Kind.STAY),
        }
        for name, content in parts.items():
            for widget in self.query(f"#{name}").results(Static):
                widget.update(content)

    def _news(self) -> Text:
        """The last lines that fit: what has happened, then what is asked now."""
        asks = self.moment.kind in _LIVE_KEYS
        lines = [Text(line, drawing.DIM) for line in self.news]
        if lines and not asks:
            lines[-1].style = "bold"
        aside = "Press Q again to end the game." if self.quitting else self.aside
        lines += [Text(self.moment.text, "bold")] * asks + [Text(aside, drawing.GOLD)] * bool(aside)
        wrapped = Text("\n").join(lines).wrap(self.host.console, max(self.size.width - 2, 10))
        return Text("\n").join(list(wrapped)[-5:])


class ResultScreen(Screen[None]):
    # Not Enter, which a player may still be pressing to hurry the last turn along.
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q,Q,escape", "app.leave(0)")]

    def __init__(self, lines: list[str]) -> None:
        super().__init__()
        self.lines = lines

    def compose(self) -> ComposeResult:
        text = Text("\n".join(self.lines))
        text.stylize(f"bold {drawing.GOLD}", 0, text.plain.index("\n\n"))
        yield Static(Text("Ship, Captain, and Crew", "bold"), classes="bar")
        yield VerticalScroll(Static(text, id="result"))
        yield Static("Q quits. The arrow keys scroll.", id="keys", classes="bar")
