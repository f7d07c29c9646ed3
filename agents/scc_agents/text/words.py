"""Positions, mistakes and tables in plain words."""

from typing import Any

from scc_agents.grading.evaluation import Mistake
from scc_env.observation import AnyObservation, MatchObservation
from scc_env.table import Game

_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_TIES = {"ride": "ties ride", "playoff": "ties go to a playoff", "split": "ties split the pot"}


def spelled(number: int, noun: str) -> str:
    word = _NUMBERS[number] if number < len(_NUMBERS) else str(number)
    return f"{word} {noun}{'' if number == 1 else 's'}"


def throws_left(number: int) -> str:
    return f"{spelled(number, 'throw')} left"


def describe_position(seen: AnyObservation, game: Game) -> str:
    """All of an observation but the dice, so that no two positions at a table read alike."""
    text = f"with {throws_left(seen.rolls_left)}"
    if game == "solo":
        return text
    text += f" and {spelled(seen.after, 'player')} to come"
    if seen.point:
        text += f", against a point of {seen.point}"
        if seen.before > 1:
            text += f" held by {seen.leaders} of {seen.before}"
    elif seen.before:
        text += f", after {spelled(seen.before, 'bust')}"
    if isinstance(seen, MatchObservation):
        lead = min(seen.leads)
        standing = f"{abs(lead)} {'ahead' if lead > 0 else 'behind'}" if lead else "level"
        to_follow = f"with {spelled(seen.rounds_left, 'round')} to follow"
        text += f", {standing} {to_follow if seen.rounds_left else 'in the last round'}"
    return text


def describe_mistake(mistake: Mistake, game: Game) -> str:
    move = "rerolls" if mistake.should_keep else "keeps"
    chance = 1 - mistake.keep_chance if mistake.should_keep else mistake.keep_chance
    often = f" ({chance:.0%} of the time)" if chance < 1 else ""
    seen = mistake.observation
    return f"{move} {seen.cargo} {describe_position(seen, game)}{often}"


def _each(values: list[Any]) -> str:
    return str(values[0]) if len(set(values)) == 1 else " / ".join(map(str, values))


def describe_table(settings: dict[str, Any]) -> str:
    """The output of `Table.settings` as a phrase."""
    if "players" not in settings:
        parts = ["one turn alone"]
    else:
        seat, opponents = settings["seat"], settings["opponents"]
        parts = [
            f"{settings['players']} players",
            "seat drawn" if seat is None else f"seat {seat}",
            f"against {_each(opponents) if opponents else 'itself'}",
            _TIES[settings["ties"]] if "ties" in settings else spelled(settings["rounds"], "round"),
        ]
    lucks = settings.get("opponent_luck", [])
    if settings["luck"]:
        parts.append(f"luck {settings['luck']:g}")
    if any(lucks):
        parts.append(f"opponents' luck {_each(lucks)}")
    return ", ".join(parts if settings["luck"] or any(lucks) else [*parts, "fair dice"])
