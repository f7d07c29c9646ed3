"""What a game is told in: moments, and the keys that answer them."""

from collections.abc import Generator
from enum import Enum, auto
from typing import NamedTuple

from scc_env.game.rules import Move


class Kind(Enum):
    NEWS = auto()  # something happened, and the game goes on by itself
    THROWN = auto()  # the same, but dice have just fallen
    PAUSE = auto()  # a result, to be read before the game goes on
    ROLL = auto()  # a person must throw
    CHOOSE = auto()  # a person has a cargo, and a throw left
    STAY = auto()  # the pot rides
    BUY = auto()  # a person is broke


class Key(NamedTuple):
    """One way to answer a moment."""

    letter: str
    label: str  # in the row of keys
    move: Move
    words: tuple[str, ...] = ()  # that the plain game takes too


ROLL = Key("Z", "roll", Move.ROLL, ("r", "roll"))
KEEP = Key("X", "keep", Move.KEEP, ("k", "keep"))
ROLL_LOW = Key("L", "roll the lower die", Move.ROLL_LOW, ("low", "lower"))
STAY_IN = Key("Y", "stay in", Move.ROLL, ("yes",))
SIT_OUT = Key("N", "sit out", Move.SIT_OUT, ("no",))
BUY_IN = STAY_IN._replace(label="buy in")
GO_ON = Key("Z", "continue", Move.ROLL)


class Moment(NamedTuple):
    """One that has keys waits for the move of one of them."""

    kind: Kind
    text: str
    keys: tuple[Key, ...] = ()
    obvious: Key | None = None  # what Enter does


Moments = Generator[Moment, Move, None]


def news(text: str) -> Moment:
    return Moment(Kind.NEWS, text)


def pause(text: str) -> Moment:
    return Moment(Kind.PAUSE, text, (GO_ON,), GO_ON)


def advance(moments: Moments, answer: Move | None) -> Moment | None:
    """The next moment, or None at the end. A moment that asks nothing takes None."""
    try:
        return next(moments) if answer is None else moments.send(answer)
    except StopIteration:
        return None
