"""Where the installed commands begin.

Importing a command takes about a second. Ctrl-C in that time ends the process on the spot, where
Python would print a traceback from deep inside NumPy. So this module imports nothing heavy.
"""

import signal
import sys
import threading
from collections.abc import Callable
from importlib import import_module
from typing import Any


def _command(name: str) -> Callable[..., int]:
    def main(*args: Any, **kwargs: Any) -> int:
        try:
            return load_and_run(*args, **kwargs)
        except ModuleNotFoundError as error:
            if (package := str(error.name).partition(".")[0]).startswith("scc_"):
                raise
            print(
                f"scc-{name}: error: this needs {package}, which is not "
                "installed: install scc-env again, without --no-deps",
                file=sys.stderr,
            )
            return 2

    def load_and_run(*args: Any, **kwargs: Any) -> int:
        ours = threading.current_thread() is threading.main_thread()
        ours = ours and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        if ours:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        try:
            run: Callable[..., int] = import_module(f"{__package__}.{name}").main
        finally:
            if ours:
                signal.signal(signal.SIGINT, signal.default_int_handler)
        return run(*args, **kwargs)

    return main


advise = _command("advise")
benchmark = _command("benchmark")
checkup = _command("checkup")
evaluate = _command("evaluate")
play = _command("play")
simulate = _command("simulate")
train = _command("train")
