"""Tables and throws in plain words."""

from typing import Any

from scc_env.settings import HOUSE_RULES
from scc_env.variants.base import Variant
from scc_env.words import spelled


def throws_left(number: int) -> str:
    return f"{spelled(number, 'throw')} left"


def describe_table(variant: Variant, settings: dict[str, Any]) -> str:
    """The output of `Table.settings` as a phrase."""
    known = [each for each in (*variant.settings, *HOUSE_RULES) if each.name in settings]
    parts = [] if "players" in settings else ["one turn alone"]
    parts += [each.words(settings[each.name]) for each in known]
    lucky = settings["luck"] or any(settings.get("opponent_luck", []))
    return ", ".join(filter(None, parts if lucky else [*parts, "fair dice"]))
