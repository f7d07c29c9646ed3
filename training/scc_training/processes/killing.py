"""Finding and killing the processes that another has started."""

import time
from collections.abc import Iterable
from contextlib import suppress

import psutil

TICK = 0.05  # seconds between checks of anything that is watched
GRACE = 5.0  # seconds for a process to end


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def descendants(pid: int) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return []


def kill(processes: Iterable[psutil.Process]) -> None:
    """Kill them and wait. psutil makes sure that no id has passed to another process."""
    killed = []
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
            killed.append(process)
    deadline = time.monotonic() + GRACE
    while any(map(is_alive, killed)) and time.monotonic() < deadline:
        time.sleep(0.002)
