"""The full-screen game: which screen follows which, and how it is left."""

import asyncio
import signal
import sys
from typing import ClassVar

from textual.binding import Binding, BindingType

from scc_agents.io.terminal import INTERRUPTED
from scc_env.engine.dice import Dice
from scc_play.terminal.ending import Ending, ending
from scc_play.terminal.interview import Interview
from scc_play.terminal.modes import Setup
from scc_play.terminal.narrator import Narrator
from scc_play.terminal.screen.base import BaseApp
from scc_play.terminal.screen.pages import QuestionScreen, ResultScreen
from scc_play.terminal.screen.table_screen import TableScreen


class PlayApp(BaseApp):
    """On exit, `result` is that of the last game to end."""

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
        super().__init__(animate)
        self.questions, self.dice = questions, dice
        self.result: Ending | None = None

    def on_mount(self) -> None:
        if not self.is_headless and sys.platform != "win32":  # leave the terminal as it was found
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(
                    number, self.action_leave, 128 + number
                )
        self.push_screen(QuestionScreen(self, self.questions, self._begin))

    def _begin(self, setup: Setup) -> None:
        self.switch_screen(TableScreen(self, Narrator(setup, self.dice), self._end))

    def _end(self, narrator: Narrator) -> None:
        self.result = ending(narrator)
        self.switch_screen(ResultScreen(self, self.result, lambda: self._begin(narrator.setup)))
