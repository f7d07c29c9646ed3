"""Replacing signal handlers for the length of a `with` block."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

Handler = Callable[[int, FrameType | None], object]
HANGUP = [signal.SIGHUP] if hasattr(signal, "SIGHUP") else []  # Windows has no such signal
STOP_SIGNALS = [signal.SIGINT, signal.SIGTERM, *HANGUP]


def in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextmanager
def signals_sent_to(handler: Handler, numbers: Iterable[int]) -> Iterator[None]:
    """Call `handler` on these signals, and restore the old handlers when the block ends.

    Python handles signals only in the main thread, so in any other thread nothing is replaced.
    """
    with ExitStack() as after:
        for number in numbers if in_main_thread() else ():
            old = signal.signal(number, handler)  # None, if it was not installed from Python
            after.callback(signal.signal, number, signal.SIG_DFL if old is None else old)
        yield


@contextmanager
def stop_signals_deferred() -> Iterator[None]:
    """Hold back Ctrl-C, `kill` and a closed terminal until the block ends."""
    heard: list[int] = []
    try:
        with signals_sent_to(lambda number, _: heard.append(number), STOP_SIGNALS):
            yield
    finally:
        for number in heard:
            signal.raise_signal(number)
