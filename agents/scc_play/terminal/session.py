"""An evening at the keyboard: the setup, a game and any rematches, on whichever screen there is."""

import io
import os
import sys

import numpy as np

from scc_env.engine.dice import Dice
from scc_play.terminal import plain
from scc_play.terminal.interview import PlayFlags, interview


def play(
    flags: PlayFlags, seed: int | None = None, *, full_screen: bool = True, animate: bool = True
) -> int:
    """Play, print the result, and return the exit code. With no terminal it goes line by line."""
    for_dice, for_seating = np.random.default_rng(seed).spawn(2)
    questions = interview(flags, for_seating)
    dice = Dice(for_dice, sort=False)  # people watch these land
    if not full_screen or not _has_screen():
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(errors="replace")
        try:
            plain.play(questions, dice)
        except KeyboardInterrupt:
            print()
            raise
        return 0
    from scc_play.terminal.screen.app import PlayApp  # Textual is slow to import

    app = PlayApp(questions, dice, animate)
    app.run()
    if app.error:
        raise app.error
    if app.result:
        print(*app.result.lines(app.size.width), sep="\n")
    return app.return_code or 0


def _has_screen() -> bool:
    streams = (sys.stdin, sys.stdout, sys.stderr)  # Textual draws on the last
    return all(s is not None and s.isatty() for s in streams) and os.environ.get("TERM") != "dumb"
