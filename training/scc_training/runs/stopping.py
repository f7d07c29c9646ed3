"""Turning Ctrl-C, SIGTERM and a closed terminal into a request to stop."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from scc_agents.io.signals import HANGUP, signals_sent_to


@dataclass
class Stop:
    """Records the first signal. While `patient` is true, only a second Ctrl-C interrupts work."""

    signal: int = 0
    patient: bool = True

    def asked(self) -> bool:
        return bool(self.signal)

    def hear(self, number: int, frame: object = None) -> None:
        urgent = not self.patient or (self.asked() and number == signal.SIGINT)
        self.signal = self.signal or number
        if urgent:
            raise KeyboardInterrupt


@contextmanager
def listening() -> Iterator[Stop]:
    """Record in a `Stop` the signals that arrive during the block, if this is the main thread."""
    stop = Stop()
    # A hangup that the caller ignores, as under nohup, or handles itself does not stop a run.
    hangup = [number for number in HANGUP if signal.getsignal(number) is signal.SIG_DFL]
    with signals_sent_to(stop.hear, [signal.SIGINT, signal.SIGTERM, *hangup]):
        yield stop
