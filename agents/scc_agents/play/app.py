"""The full-screen game: which screen follows which, and how it is left."""

import asyncio
import signal
import sys
from collections.abc import Callable
from typing import Any, ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.message import Message

from scc_agents.play.ending import Ending, ending
from scc_agents.play.interview import Interview
from scc_agents.play.modes import Setup
from scc_agents.play.narrator import Narrator
from scc_agents.play.screens import HelpScreen, QuestionScreen, ResultScreen
from scc_agents.play.table_screen import TableScreen
from scc_agents.terminal import INTERRUPTED
from scc_env.checks import InputError
from scc_env.engine.dice import Dice

GLANCE_SECONDS = 0.7  # longer than a double press, or the wait before a held key repeats


class PlayApp(App[None]):
    """On exit, `result` is that of the last game to end, or `error` says what went wrong."""

    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", f"leave({INTERRUPTED})", priority=True),
        Binding("ctrl+d", "leave(0)", priority=True),
    ]
    CSS = """
    Screen { background: #0f4230; color: #f7f2e4; overflow: hidden; }
    Static { padding: 0 1; }
    .bar { background: #2b1d14; }
    #keys { dock: bottom; }
    #header, #dice, #roster, #news, #keys { text-wrap: nowrap; text-overflow: clip; }
    #dice { background: #14573f; }
    #roster, VerticalScroll { height: 1fr; scrollbar-size-vertical: 1; }
    #roster { min-height: 0; }
    #news { background: #0b3325; }
    #rules, #question { margin-top: 1; }
    #note { color: #8fb3a4; }
    Input { margin: 0 1; }
    """

    def __init__(self, questions: Interview, dice: Dice, animate: bool = True) -> None:
        super().__init__()
        self.questions, self.dice, self.animated = questions, dice, animate
        self.setup: Setup | None = None
        self.result: Ending | None = None
        self.error: InputError | None = None

    def on_mount(self) -> None:
        if not self.is_headless and sys.platform != "win32":  # leave the terminal as it was found
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(
                    number, self.action_leave, 128 + number
                )
        self.push_screen(QuestionScreen(self))

    def begin(self, setup: Setup) -> None:
        self.setup = setup
        self.switch_screen(TableScreen(self, Narrator(setup, self.dice)))

    def show_help(self) -> None:
        assert self.setup
        self.push_screen(HelpScreen(self, self.setup))

    def end(self, narrator: Narrator) -> None:
        self.result = ending(narrator)
        self.switch_screen(ResultScreen(self, self.result))

    def attempt(self, step: Callable[[], Any]) -> None:
        """Leave in good order if a flag or a policy turns out to be wrong."""
        try:
            step()
        except InputError as error:
            self.error = error
            self.exit()

    def now(self) -> float:
        """By the clock that stamps the keys as they are pressed."""
        return Message().time

    def too_soon(self, shown: float, pressed: float) -> bool:
        """Whether a key came before its player can have seen what it would answer."""
        return pressed - shown < GLANCE_SECONDS

    def action_leave(self, code: int) -> None:
        self.exit(return_code=code)
