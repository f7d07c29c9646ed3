"""Mistakes and tables in plain words."""

from typing import Any

from scc_agents.evaluation.exact import Mistake
from scc_env.game.rules import Move
from scc_env.observations.layout import AnyObservation
from scc_env.settings import HOUSE_RULES
from scc_env.table import Table
from scc_env.variants import Variant
from scc_env.words import spelled


def throws_left(number: int) -> str:
    return f"{spelled(number, 'throw')} left"


def describe_move(move: Move, obs: AnyObservation) -> str:
    """Such as "keeps 8", or "rerolls 7 (5 and 2)" where it matters how the dice lie."""
    if not obs.cargo:
        return "sits out" if move == Move.SIT_OUT else "stays in"
    high = getattr(obs, "high", 0)
    cargo = f"{obs.cargo} ({high} and {obs.cargo - high})" if high else obs.cargo
    verbs = ("rerolls both dice of" if high else "rerolls", "keeps", "rerolls the lower die of")
    return f"{verbs[move]} {cargo}"


def describe_mistake(mistake: Mistake, table: Table) -> str:
    obs = mistake.observation
    where = table.variant.position(obs, table.players)
    often = f" ({mistake.chance:.0%} of the time)" if mistake.chance < 1 else ""
    cure = ("reroll both", "keep", "reroll the lower", "")[mistake.best] * hasattr(obs, "high")
    cure = f", where it should {cure}" if cure and obs.cargo else ""
    return f"{describe_move(mistake.move, obs)} {where}{often}{cure}"


def describe_table(variant: Variant, settings: dict[str, Any]) -> str:
    """The output of `Table.settings` as a phrase."""
    known = [each for each in (*variant.settings, *HOUSE_RULES) if each.name in settings]
    parts = [] if "players" in settings else ["one turn alone"]
    parts += [each.words(settings[each.name]) for each in known]
    lucky = settings["luck"] or any(settings.get("opponent_luck", []))
    return ", ".join(filter(None, parts if lucky else [*parts, "fair dice"]))
