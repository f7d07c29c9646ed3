"""Turning Ctrl-C, SIGTERM and a closed terminal into a request to stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class Stop:
    """The first signal heard, or 0. While `patient`, only a second Ctrl-C interrupts the work."""

    signal: int = 0
    patient: bool = True

    def asked(self) -> bool:
        return bool(self.signal)

    def hear(self, number: int, frame: object = None) -> None:
        urgent = not self.patient or (self.asked() and number == signal.SIGINT)
        self.signal = self.signal or number
        if urgent:
            raise KeyboardInterrupt


def in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextmanager
def listening() -> Iterator[Stop]:
    """Python hands signals to the main thread alone, so in any other nothing is heard."""
    stop = Stop()
    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:
        numbers.append(signal.SIGHUP)  # but not under nohup
    before = {n: signal.signal(n, stop.hear) for n in numbers} if in_main_thread() else {}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
