"""From what a player says of a position to the table and the observation that it must be."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scc_agents.loading.loading import load_table
from scc_env.arrays import Ints
from scc_env.checks import InputError, whole_number
from scc_env.game.rules import CARGOES, CREW, DICE, FACES, SCORES, House, Move, Turn
from scc_env.observations.layout import (
    FIELDS,
    MAX_PLAYERS,
    TURN_FIELDS,
    AnyObservation,
    turn_fields,
)
from scc_env.settings import PLAYERS, is_list
from scc_env.table import Table
from scc_env.variants import VARIANTS
from scc_env.variants.base import Variant
from scc_env.words import spelled


@dataclass(frozen=True)
class Position:
    """The flags of scc-advise, unchecked. What is None is filled in to fit the rest."""

    cargo: Any = None
    high: Any = None
    dice: str | None = None
    rolls_left: Any = None
    stay: bool = False  # the question is whether to stay in, so there are no dice
    point: Any = None
    leaders: Any = None
    before: Any = None
    after: Any = None
    own: Mapping[str, Any] = field(default_factory=dict)  # the fields that a variant adds


def own_fields(variant: Variant) -> tuple[str, ...]:
    return tuple(variant.observation._fields[FIELDS:])


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def locate(
    variant: Variant, settings: Mapping[str, Any], position: Position
) -> tuple[Table, AnyObservation]:
    """Raises InputError, with the cause, for a position that cannot come up at such a table."""
    for name in position.own.keys() - own_fields(variant):
        homes = " or ".join(each.name for each in VARIANTS.values() if name in own_fields(each))
        raise InputError(f"{flag(name)} is for --env {homes}, and this is a {variant.name}")
    round_ = _round(variant, settings, position)
    *_, before, after = round_
    place = {"players": before + 1 + after, "seat": before} if before + after else {}
    table = load_table(variant, {**settings, **place})
    head, tail = turn_fields(_turn(table, position), table.house)
    states = table.exact_model.states
    possible = states.questions if position.stay else states.situations
    situation = _situation(table, possible, round_, position.own)
    return table, table.layout.named((*head, *situation, *tail))


def _turn(table: Table, position: Position) -> Turn:
    house = table.house
    if position.stay:
        if Move.SIT_OUT not in table.variant.question:
            homes = " or ".join(
                each.name for each in VARIANTS.values() if Move.SIT_OUT in each.question
            )
            raise InputError(f"--stay is for --env {homes}, where a player may sit out")
        for name in "cargo", "high", "dice", "rolls_left", "point", "leaders":
            if getattr(position, name) is not None:
                raise InputError(f"--stay is asked before anyone throws: leave {flag(name)} out")
        return Turn(house.throws)
    if (position.cargo is None) == (position.dice is None):
        stay = ", --stay" if Move.SIT_OUT in table.variant.question else ""
        raise InputError(f"give either --cargo 8 or --dice 65431, or ask for a --card{stay}")
    if position.rolls_left == 0:
        raise InputError("with no rolls left the turn is over, and there is no move to make")
    given = house.throws - 1 if position.rolls_left is None else position.rolls_left
    rolls_left = whole_number(
        f"--rolls-left, of {house.throws} throws,", given, 1, house.throws - 1
    )
    return Turn(rolls_left + 1).after_throw(_faces(position, house))


def _faces(position: Position, house: House) -> tuple[int, ...]:
    high = position.high
    if high is not None and house.reroll != "either":
        raise InputError("--high matters only where one die may be held: add --reroll either")
    if position.dice is not None:
        if high is not None:
            raise InputError("--dice shows the higher die already: leave --high out")
        faces = re.sub(r"[\s,]", "", position.dice)
        if not re.fullmatch(f"[1-6]{{{DICE}}}", faces):
            raise InputError(f"--dice takes five faces from 1 to 6, not {position.dice!r}")
        return tuple(map(int, faces))
    cargo = whole_number("--cargo", position.cargo, min(CARGOES), max(CARGOES))
    least, most = -(-cargo // 2), min(cargo - min(FACES), max(FACES))
    if high is None and least < most and house.reroll == "either":
        raise InputError(
            f"with --reroll either it matters how a cargo of {cargo} lies: "
            f"give the higher die as --high, from {least} to {most}, or give --dice"
        )
    high = whole_number(
        f"--high, in a cargo of {cargo},", most if high is None else high, least, most
    )
    return (*CREW, high, cargo - high)


def _round(variant: Variant, settings: Mapping[str, Any], position: Position) -> tuple[int, ...]:
    """The point, leaders, before and after."""
    given = {n: getattr(position, n) for n in ("point", "leaders", "before", "after")}
    if PLAYERS not in variant.settings:
        for name in filter(given.get, given):
            raise InputError(f"{flag(name)} needs other players, and {variant.name} has none")
        return 0, 0, 0, 0
    if (seat := settings.get("seat")) is not None:
        if given["before"] not in (None, seat):
            raise InputError(f"--seat is {seat}, but --before is {given['before']}: give just one")
        given["before"] = whole_number("--seat", seat, 0, MAX_PLAYERS - 1)
    point, leaders, before, after = (
        None if n is None else whole_number(flag(name), n, 0, most)
        for (name, n), most in zip(
            given.items(), (max(SCORES), *[MAX_PLAYERS - 1] * 3), strict=True
        )
    )
    if (point := point or 0) not in SCORES:
        raise InputError(f"--point cannot be {point}: two dice make 2 to 12, and 0 means no point")
    leaders = int(point > 0) if leaders is None else leaders
    if bool(point) != bool(leaders):
        raise InputError(
            f"a point of {point} cannot have {spelled(leaders, 'leader')}: "
            "somebody holds any point above 0, and busts hold nothing"
        )
    needed = (leaders if before is None else before) + 1 + (after or 0)
    both = before is not None and after is not None
    players = settings.get("players")
    for others in settings.get("opponents"), *position.own.values():
        players = len(others) + 1 if players is None and is_list(others) else players  # type: ignore[arg-type]
    if players is None:
        players = needed if both else max(needed, variant.usual_players)
    players = whole_number("the number of players", players, 2, MAX_PLAYERS)
    if needed > players or (both and needed != players):
        raise InputError(f"that position takes {needed} players, but the table has {players}")
    if before is None:
        # With nothing to go by: first if there is no point, and otherwise last.
        before = players - 1 - after if after is not None else players - 1 if point else 0
    if leaders > before:
        raise InputError(
            f"{spelled(leaders, 'player')} cannot hold the point with {before} having thrown"
        )
    return point, leaders, before, players - 1 - before


def _situation(
    table: Table, possible: Ints, round_: tuple[int, ...], own: Mapping[str, Any]
) -> list[int]:
    """The first in the game of the `possible`, (situations, fields), that fits what was said."""
    start = FIELDS - TURN_FIELDS
    possible = possible[(possible[:, :start] == round_).all(axis=1)]
    said = [f"--point {round_[0]}"] if round_[0] else []
    said.append(f"--before {round_[2]}")
    missing = [name for name in own_fields(table.variant) if name not in own]
    if own and missing and table.variant.judged_whole:  # a default would decide the answer
        raise InputError(f"give {flag(missing[0])} as well as {flag(next(iter(own)))}")
    # Exact tables have at most one opponent in any list, so each field is one column.
    for column, name in enumerate(own_fields(table.variant), start):
        if name in own:
            [value, *more] = own[name] if is_list(own[name]) else [own[name]]
            if more:
                raise InputError(f"{flag(name)} lists {1 + len(more)}, but there is one opponent")
            allowed = np.unique(possible[:, column]).tolist()
            if type(value) is not int or value not in allowed:
                raise InputError(
                    f"{flag(name)} cannot be {value!r} at this table with {' '.join(said)}: "
                    f"it can be {_spans(allowed)}"
                )
            possible = possible[possible[:, column] == value]
            said.append(f"{flag(name)} {value}")
    return list(possible[0].tolist())


def _spans(numbers: list[int]) -> str:
    """Such as "0 or 2 to 49"."""
    runs = np.split(np.array(numbers), np.flatnonzero(np.diff(numbers) > 1) + 1)
    return " or ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
