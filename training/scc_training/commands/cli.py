"""What the commands share: one-line errors, reading values, and safe printing."""

import argparse
import re
import sys
import traceback
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import scc_env
from scc_agents.io.parsing import literal
from scc_agents.io.terminal import INTERRUPTED, one_line
from scc_env.checks import InputError
from scc_training.commands.streams import guarded

BAD_INPUT = 2
OUR_BUG = 70


class Parser(argparse.ArgumentParser):
    """An argument parser with `--version` and `--traceback`, whose errors are `InputError`s."""

    def __init__(self, prog: str, description: str | None, examples: str = "") -> None:
        super().__init__(
            prog,
            description=description,
            epilog=f"examples:\n{examples}" if examples else None,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,  # an abbreviation would break as soon as a flag is added
        )
        self.given: dict[str, Any] = {}
        self.register("action", None, _LastWins)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # so that "-0.5,1" is a value
        self.add_argument("--version", action="version", version=f"scc-env {scc_env.__version__}")
        self.add_argument("--traceback", action="store_true", help="show where an error came from")

    def error(self, message: str) -> NoReturn:
        raise InputError(message)

    def run(self, command: Callable[[argparse.Namespace], int], argv: Sequence[str] | None) -> int:
        """Run a command. Warnings and errors are one line each, and bad input exits with 2."""
        with guarded() as out, warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: self._say(f"warning: {message}")
            try:
                code = command(self.parse_intermixed_args(argv))
                out.finish()
                return code
            except (InputError, OSError) as error:
                if "--traceback" in (sys.argv if argv is None else argv):
                    traceback.print_exc()
                self._say(f"error: {error}")
                return BAD_INPUT
            except ModuleNotFoundError:
                raise  # The entry point in start.py names the package to install.
            except KeyboardInterrupt:
                return INTERRUPTED
            except Exception:
                traceback.print_exc()
                self._say("this is a bug in scc-env, and not a mistake of yours")
                return OUR_BUG

    def _say(self, message: str) -> None:
        print(f"{self.prog}: {one_line(message)}", file=sys.stderr)


class _LastWins(argparse.Action):
    """Store a flag's value, and say so if that drops an earlier one."""

    def __call__(self, parser: Any, args: Any, value: Any, flag: str | None = None) -> None:
        if flag:
            _warn_of_repeat(flag, parser.given.get(self.dest, value), value)
            parser.given[self.dest] = value
        setattr(args, self.dest, value)


def _warn_of_repeat(name: str, earlier: object, later: object) -> None:
    if repr(earlier) != repr(later):
        warnings.warn(f"{name} is given twice: {later} replaces {earlier}", stacklevel=2)


def pairs(flag: str, items: Sequence[str] | None) -> dict[str, Any]:
    """Read words of the form name:value into a dict, with each value as a Python literal."""
    found: dict[str, Any] = {}
    for item in items or ():
        name, colon, text = item.partition(":")
        if not colon:
            raise InputError(f"{flag} takes name:value, not {item!r}")
        name, value = name.strip(), literal(text)
        _warn_of_repeat(name, found.get(name, value), value)
        found[name] = value
    return found
