"""What every screen may ask of the app that shows it."""

from collections.abc import Callable
from typing import Any

from textual.app import App
from textual.message import Message

from scc_env.checks import InputError

GLANCE_SECONDS = 0.7  # longer than a double press, or the wait before a held key repeats


class BaseApp(App[None]):
    """On exit, `error` says what went wrong, if anything did."""

    def __init__(self, animate: bool) -> None:
        super().__init__()
        self.animated = animate
        self.error: InputError | None = None

    def attempt(self, step: Callable[[], Any]) -> None:
        """Leave in good order if a flag or a policy turns out to be wrong."""
        try:
            step()
        except InputError as error:
            self.error = error
            self.exit()

    def action_leave(self, code: int) -> None:
        self.exit(return_code=code)


def now() -> float:
    """By the clock that stamps the keys as they are pressed."""
    return Message().time


def is_too_soon(shown: float, pressed: float) -> bool:
    """Whether a key came before its player can have seen what it would answer."""
    return pressed - shown < GLANCE_SECONDS
