"""The entry points of the installed commands.

Importing a command takes about a second. Ctrl-C in that time ends the process on the spot, where
Python would print a traceback from deep inside NumPy. So this module imports nothing heavy.
"""

import signal
import sys
import threading
from functools import partial
from importlib import import_module
from typing import Any


def _import_command(name: str) -> Any:
    """Import a command's module, while Ctrl-C kills the process silently."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return import_module(f"{__package__}.{name}")
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        return import_module(f"{__package__}.{name}")
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _run(name: str, *args: Any, **kwargs: Any) -> int:
    """Run a command and return its exit code. A package that is missing is named in one line."""
    try:
        return int(_import_command(name).main(*args, **kwargs))
    except ModuleNotFoundError as error:
        if (package := str(error.name).partition(".")[0]).startswith("scc_"):
            raise
        lack = f"this needs {package}, which is not installed"
        print(f"scc-{name}: error: {lack}: reinstall scc-env without --no-deps", file=sys.stderr)
        return 2


advise = partial(_run, "advise")
benchmark = partial(_run, "benchmark")
checkup = partial(_run, "checkup")
evaluate = partial(_run, "evaluate")
play = partial(_run, "play")
simulate = partial(_run, "simulate")
train = partial(_run, "train")
