"""The flags that set a table. There is one for each setting of any variant."""

import argparse
from collections.abc import Collection
from typing import Any

from scc_agents.io.parsing import literal, one_or_list
from scc_agents.loading.loading import split_sources
from scc_env.checks import InputError
from scc_env.settings import HOUSE_RULES, Setting
from scc_env.variants import VARIANTS
from scc_training.commands.cli import Parser, pairs

SETTINGS = {s.name: s for v in VARIANTS.values() for s in (*v.settings, *HOUSE_RULES)}


def add_setting_flags(parser: Any, names: Collection[str], opponent_words: str | int = "+") -> None:
    """A flag that is not given reads as None."""
    for name in names:
        reading: dict[str, Any] = {"type": literal}
        if name == "opponents":
            reading = {"nargs": opponent_words, "action": "extend", "metavar": "POLICY"}
        text = _help(SETTINGS[name], each_variant=names is SETTINGS)
        parser.add_argument(f"--{name.replace('_', '-')}", help=text, **reading)


def add_table_flags(parser: Parser, opponent_words: str | int = "+") -> None:
    group = parser.add_argument_group("the table")
    group.add_argument("--env", metavar="ID", help=f"{', '.join(VARIANTS)}, or an env's id")
    add_setting_flags(group, SETTINGS, opponent_words)
    group.add_argument(
        "--env-kwargs", nargs="+", action="extend", metavar="K:V", help="as RL Zoo takes them"
    )


def table_settings(args: argparse.Namespace, names: Collection[str] = SETTINGS) -> dict[str, Any]:
    """The env arguments that the flags give, as plain data."""
    settings = pairs("--env-kwargs", getattr(args, "env_kwargs", None))
    for name in names:
        value = getattr(args, name)
        value = one_or_list(split_sources(value)) if name == "opponents" and value else value
        if value is not None and settings.setdefault(name, value) != value:
            raise InputError(f"{name} is given twice, as {value!r} and as {settings[name]!r}")
    return settings


def _help(setting: Setting[Any], each_variant: bool) -> str:
    """Write a flag's help, with its default and any other that a variant has."""
    defaults = {
        variant.name: variant.usual_players if each.name == "players" else each.default
        for variant in VARIANTS.values()
        for each in (*variant.settings, *variant.house_rules)
        if each.name == setting.name
    }
    usual = next(iter(defaults.values()))
    others = "".join(f"; {value} for {name}" for name, value in defaults.items() if value != usual)
    return (
        setting.help
        if usual is None
        else f"{setting.help} (default: {usual}{others * each_variant})"
    )
