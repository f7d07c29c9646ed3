"""What the commands share: one-line errors, reading values, and safe printing."""

import argparse
import ast
import io
import os
import re
import sys
import traceback
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import scc_env
from scc_env.checks import InputError
from scc_env.render.text import printable

BAD_INPUT = 2
OUR_BUG = 70
INTERRUPTED = 130


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str | None, examples: str = "") -> None:
        super().__init__(
            prog,
            description=description,
            epilog=f"examples:\n{examples}" if examples else None,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,  # an abbreviation would break as soon as a flag is added
        )
        self._negative_number_matcher = re.compile(r"-\.?\d")  # so that "-0.5,1" is a value
        self.add_argument("--version", action="version", version=f"scc-env {scc_env.__version__}")
        self.add_argument("--traceback", action="store_true", help="show where an error came from")

    def error(self, message: str) -> NoReturn:
        raise InputError(message)

    def run(self, command: Callable[[argparse.Namespace], int], argv: Sequence[str] | None) -> int:
        """Run a command. Bad input ends it with one line and exit code 2."""
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            code = command(self.parse_intermixed_args(argv))
            sys.stdout.flush()
            return code
        except BrokenPipeError:  # whoever was reading, such as `head`, has had enough
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        except (InputError, OSError) as error:
            if "--traceback" in (sys.argv if argv is None else argv):
                traceback.print_exc()
            print(f"{self.prog}: error: {one_line(error)}", file=sys.stderr)
            return BAD_INPUT
        except KeyboardInterrupt:
            return INTERRUPTED
        except Exception:
            traceback.print_exc()
            print(
                f"{self.prog}: this is a bug in scc-env, and no mistake of yours", file=sys.stderr
            )
            return OUR_BUG


def one_line(error: object) -> str:
    return printable(re.sub(r"\s*\n\s*", " ", str(error)))


def listed(values: Sequence[str] | None) -> list[str]:
    """Values given as separate words, with commas, or both."""
    return [part.strip() for value in values or () for part in value.split(",") if part.strip()]


def one_or_list(values: Sequence[Any]) -> Any:
    """As a table takes them: a lone value is for everyone, and a list has one for each."""
    return values[0] if len(values) == 1 else list(values)


def literal(text: str) -> Any:
    """A Python literal if the text is one, and otherwise the text. Nothing is run."""
    try:
        return ast.literal_eval(text.strip())
    except (ValueError, SyntaxError, TypeError):
        words = {"true": True, "false": False, "none": None}
        return words.get(text.strip().lower(), text.strip())


def pairs(flag: str, items: Sequence[str] | None) -> dict[str, Any]:
    for item in items or ():
        if ":" not in item:
            raise InputError(f"{flag} takes name:value, not {item!r}")
    return {key.strip(): literal(value) for key, value in (x.split(":", 1) for x in items or ())}
