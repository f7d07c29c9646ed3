"""What the commands share: one-line errors, the flags that set a table, and safe printing."""

import argparse
import ast
import inspect
import io
import os
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import scc_env
from scc_agents.policies.loading import load
from scc_env import bots
from scc_env.checks import one_of
from scc_env.policy import Policy
from scc_env.render.text import printable
from scc_env.table import ENV_IDS, TABLE_MAKERS, Game, Table, refuse_optimal

BAD_INPUT = 2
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

    def error(self, message: str) -> NoReturn:
        raise ValueError(message)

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
        except (ValueError, OSError) as error:
            print(f"{self.prog}: error: {one_line(error)}", file=sys.stderr)
            return BAD_INPUT
        except KeyboardInterrupt:
            return INTERRUPTED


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
            raise ValueError(f"{flag} takes name:value, not {item!r}")
    return {key.strip(): literal(value) for key, value in (x.split(":", 1) for x in items or ())}


def add_table_flags(parser: Parser, players_help: str, opponent_words: str | int = "+") -> None:
    group = parser.add_argument_group("the table")
    group.add_argument(
        "--env", metavar="ID", help=f"{', '.join(ENV_IDS.values())}; or pot, solo, match"
    )
    group.add_argument("--players", type=literal, metavar="N", help=players_help)
    group.add_argument("--seat", type=literal, metavar="N", help="0 throws first (default: drawn)")
    group.add_argument(
        "--opponents",
        nargs=opponent_words,
        action="extend",
        metavar="POLICY",
        help="one policy for all, or one each with commas (default: bar; steady in a match)",
    )
    group.add_argument("--ties", metavar="RULE", help="ride (default), playoff or split")
    group.add_argument("--rounds", type=literal, metavar="N", help="in a match (default: 5)")
    group.add_argument("--luck", type=literal, metavar="X", help="-1 to 1 (default: 0)")
    group.add_argument(
        "--opponent-luck", type=literal, metavar="X", help="one for all, or one each"
    )
    group.add_argument(
        "--env-kwargs",
        nargs="+",
        action="extend",
        metavar="K:V",
        help="the same, as RL Zoo takes them",
    )


def game_named(name: str) -> Game:
    names = {alias: game for game, env_id in ENV_IDS.items() for alias in (env_id, game)}
    return names[one_of("--env", name.removeprefix("scc_env:"), list(names))]


def table_settings(args: argparse.Namespace) -> dict[str, Any]:
    """The env arguments that the flags give, as plain data."""
    settings = pairs("--env-kwargs", args.env_kwargs)
    names = ("players", "seat", "ties", "rounds", "luck", "opponent_luck")
    flags = {name: getattr(args, name) for name in names}
    if args.opponents is not None:
        flags["opponents"] = one_or_list(listed(args.opponents))
    for name, value in flags.items():
        if value is not None and settings.setdefault(name, value) != value:
            raise ValueError(f"{name} is given twice, as {value!r} and as {settings[name]!r}")
    return settings


def make_table(game: Game, settings: dict[str, Any]) -> Table:
    """A table from plain data. Its opponents may be anything that `load` takes."""
    make = TABLE_MAKERS[game]
    allowed = list(inspect.signature(make).parameters)
    for name in settings.keys() - allowed:
        raise ValueError(f"{ENV_IDS[game]} takes {', '.join(allowed)}, but not {name!r}")
    if "opponents" not in settings:
        return make(**settings)
    given = settings["opponents"]
    each = isinstance(given, list | tuple)
    bare = make(**{**settings, "opponents": [bots.bar] * len(given) if each else bots.bar})
    loaded: dict[str, Policy] = {}
    for source in given if each else [given]:
        refuse_optimal(str(source))
        if str(source) not in loaded:
            loaded[source] = load(source, bare)
    return make(**{**settings, "opponents": [loaded[x] for x in given] if each else loaded[given]})
