"""The heuristic players that come with the table. `NAMES` lists them and `get` finds one."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scc_env.arrays import Floats, Ints
from scc_env.checks import InputError, whole_number
from scc_env.game.rules import CARGOES, FACES, House, Move
from scc_env.observations.actions import read_answers
from scc_env.observations.layout import (
    FIELDS,
    MAX_PLAYERS,
    SPOT_FIELDS,
    AnyObservation,
    Layout,
    Observation,
)
from scc_env.observations.states import States
from scc_env.words import name_of

__all__ = [
    "CHARACTERS",
    "NAMES",
    "Bot",
    "bar",
    "bold",
    "cautious",
    "get",
    "picky",
    "random",
    "sharp",
    "steady",
    "threshold",
]


@dataclass(frozen=True)
class Bot:
    """A policy with a name and a line that describes it."""

    name: str
    description: str = field(repr=False)
    rule: Callable[[AnyObservation], float] = field(repr=False)

    def __call__(self, observation: AnyObservation) -> float:
        """The probability of KEEP, for a named observation or for the env's array of fields."""
        return self.rule(observation if hasattr(observation, "cargo") else _named(observation))

    def __reduce__(self) -> tuple[Callable[..., "Bot"], tuple[object, ...]]:
        if is_built_in(self):  # by name, since a lambda cannot be pickled
            return get, (self.name,)
        return type(self), (self.name, self.description, self.rule)


class _Unsure(Observation):
    """An observation from an array whose last field could be a total, a lead or `high`."""

    @property
    def high(self) -> int:
        raise InputError("at this table, name the fields first: scc_env.decode(array, space)")


def _named(fields: object) -> AnyObservation:
    """Name an array's fields about the current round. Naming the rest would need its space."""
    array = np.asarray(fields)
    # Features and one-hot arrays pass for whole numbers, but are longer than any round's fields.
    is_fields = array.ndim == 1 and len(array) >= FIELDS and array.dtype.kind in "iuf"
    if not is_fields or (len(array) > 4 * FIELDS and array.max() <= 1) or (array % 1).any():
        raise InputError(
            f"a bot takes one observation, named or as an array of fields, not {fields!r:.80}"
        )
    row = array.astype(int).tolist()
    if len(row) == FIELDS + 1:
        return Layout(House(reroll="either")).named(row)
    return (_Unsure if len(row) > FIELDS + 2 else Observation)(*row[:FIELDS])


def threshold(least: int) -> Bot:
    """The bot that keeps a cargo of `least` or more."""
    return get(f"threshold-{whole_number('a threshold', least, min(CARGOES), max(CARGOES))}")


def _threshold(least: int) -> Bot:
    return Bot(f"threshold-{least}", f"Keeps {least} or more.", lambda o: o.cargo >= least)


def _sharp(o: AnyObservation) -> bool:
    if o.cargo < o.point:
        return False
    target = 10 if o.cargo == o.point else min(7 + o.after, 9) if o.after else 0
    return bool(o.cargo >= target - (o.rolls_left == 1))


def _picky(o: AnyObservation) -> float:
    high = getattr(o, "high", 0)
    is_safe = o.cargo > o.point and not o.after
    if high < 4 or high + max(FACES) <= o.point or is_safe:
        return _sharp(o)
    return Move.KEEP if o.cargo - high > 3 and _sharp(o) else Move.ROLL_LOW


random = Bot("random", "Flips a coin.", lambda o: 0.5)
bar = Bot("bar", "Throws until it at least ties the point.", lambda o: o.cargo >= o.point)
steady = Bot("steady", "Keeps 8 or more, whatever the point.", lambda o: o.cargo >= 8)
cautious = Bot(
    "cautious",
    "Hates to give up a cargo: keeps 6 or more, and anything that beats the point.",
    lambda o: o.cargo >= 6 or o.cargo > o.point,
)
bold = Bot(
    "bold",
    "Keeps only a 12, or a 10 or 11 that beats the point.",
    lambda o: o.cargo == 12 or o.cargo > max(o.point, 9),
)
sharp = Bot(
    "sharp",
    "Above the point, keeps 9 (8 with one player to come, anything with none); "
    "level with it, keeps 10; one less with one roll left.",
    _sharp,
)
picky = Bot(
    "picky",
    "Where one die may be thrown, holds a 4 or more that can still beat the point, and throws a 3 "
    "or less beside it unless it has won. Otherwise it keeps what sharp keeps.",
    _picky,
)

CHARACTERS = (random, bar, steady, cautious, bold, sharp)
_BY_NAME = {bot.name: bot for bot in (*CHARACTERS, picky, *map(_threshold, CARGOES))}
NAMES = tuple(_BY_NAME)
SUMMARY = f"{', '.join(bot.name for bot in CHARACTERS)}, picky, threshold-2 to threshold-12"


def is_built_in(policy: object) -> bool:
    """Whether a policy is a built-in bot, which is pure and sees only the current round."""
    return isinstance(policy, Bot) and _BY_NAME.get(policy.name) is policy


def stand_in(policy: object) -> Bot:
    """A bot that can be pickled, with this policy's name and description but not its play."""
    description = policy.description if isinstance(policy, Bot) else ""
    return get(name_of(policy)) if is_built_in(policy) else Bot(name_of(policy), description, bar)


def tabulate(bot: Any, states: States) -> Floats:
    """(states, moves): a built-in bot's probabilities, given its dice, `point` and `after`."""
    rounds = states.situations[:, :SPOT_FIELDS]
    point, _, _, after = rounds.T
    _, firsts, each = np.unique(point * MAX_PLAYERS + after, return_index=True, return_inverse=True)
    few = States(layout := Layout(states.layout.house), rounds[firsts])

    def answers(rows: Ints) -> Any:
        return read_answers([bot.rule(layout.named(row)) for row in rows.tolist()], layout.moves)

    probs = np.zeros((len(states), states.layout.moves))
    states.by_turn(probs)[..., : layout.moves] = few.by_turn(few.played(answers))[each]
    probs[states.in_turns :, Move.ROLL] = 1
    return probs


def get(name: str) -> Bot:
    """The bot of that name, in any letter case."""
    try:
        return _BY_NAME[name.strip().lower()]
    except KeyError:
        raise InputError(f"unknown bot {name!r}: the bots are {SUMMARY}") from None
