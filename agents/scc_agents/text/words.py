"""Mistakes and tables in plain words."""

from typing import Any

from scc_agents.evaluation.exact import Mistake
from scc_env.game.rules import Move
from scc_env.observations.layout import AnyObservation
from scc_env.settings import HOUSE_RULES
from scc_env.table import Table
from scc_env.variants.base import Variant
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
    where = table.variant.position(mistake.observation, table.players)
    return _mistake_at(mistake, f"{where} ({often})" if (often := _often(mistake)) else where)


def describe_repeated_mistake(costliest: Mistake, count: int, table: Table) -> str:
    """One that is made in `count` states, which differ only in the variant's own counters."""
    obs, variant = costliest.observation, table.variant
    counters = variant.standing(obs)
    if variant.lead(obs) is not None:  # where scores add up, the point is one more counter
        obs = obs._replace(point=0, leaders=0, before=0)
    where = variant.position(obs).removesuffix(f", {counters}")
    example = ", ".join(filter(None, [counters, _often(costliest)]))
    return _mistake_at(costliest, f"{where}, in {count:,} positions (worst: {example})")


def _often(mistake: Mistake) -> str:
    return f"{mistake.chance:.0%} of the time" if mistake.chance < 1 else ""


def _mistake_at(mistake: Mistake, where: str) -> str:
    obs = mistake.observation
    text = f"{describe_move(mistake.move, obs)} {where}"
    if getattr(obs, "high", 0):  # with three moves, the best one must be named
        text += f", where it should {('reroll both', 'keep', 'reroll the lower')[mistake.best]}"
    return text


def describe_table(variant: Variant, settings: dict[str, Any]) -> str:
    """The output of `Table.settings` as a phrase."""
    known = [each for each in (*variant.settings, *HOUSE_RULES) if each.name in settings]
    parts = [] if "players" in settings else ["one turn alone"]
    parts += [each.words(settings[each.name]) for each in known]
    lucky = settings["luck"] or any(settings.get("opponent_luck", []))
    return ", ".join(filter(None, parts if lucky else [*parts, "fair dice"]))
