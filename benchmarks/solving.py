"""Solves and commands from cold: a new process each time, with Python's start and the imports."""

import tempfile
from collections.abc import Callable
from functools import partial

from benchmarks.measuring import POT, Cost, command, from_cold, show, spread

REPEATS = 3


def solve(env_id: str = POT, **settings: object) -> Cost:
    code = f"scc_agents.solve(gymnasium.make({env_id!r}, **{settings!r}))"
    return from_cold("-c", f"import gymnasium, scc_agents; {code}")


def measure(work: str, run: Callable[[], Cost], seconds: float = 0, megabytes: float = 0) -> None:
    """A goal is met only if every repeat meets it."""
    times, sizes = zip(*(run() for _ in range(REPEATS)), strict=True)
    goal = f"under {seconds} s" * bool(seconds) + f" and {megabytes} MB" * bool(megabytes)
    met = max(times) < seconds and (not megabytes or max(sizes) < megabytes)
    show(work, f"{spread(times, '.2f')} s, {max(sizes):.0f} MB", goal, met)


def main() -> None:
    measure("solve, 4 players", solve)
    for ties in ("ride", "split", "playoff"):
        measure(f"solve, 20 players, {ties}", partial(solve, players=20, ties=ties), 5, 500)
    for rounds in (5, 10, 20):
        work = f"solve, match of {rounds} rounds"
        measure(work, partial(solve, "ShipCaptainCrewMatch-v0", rounds=rounds))
    position = ("--cargo", "8", "--rolls-left", "1", "--point", "8", "--after", "2")
    measure("scc-advise", partial(command, "scc-advise", *position), 2)
    with tempfile.TemporaryDirectory() as folder:
        measure("scc-evaluate", partial(command, "scc-evaluate", "--out", folder), 15)


if __name__ == "__main__":
    main()
