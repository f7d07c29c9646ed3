"""The dice: faces come from a script for as long as it lasts, and then from a generator."""

from collections import defaultdict, deque
from collections.abc import Iterable
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from scc_env.arrays import Floats
from scc_env.checks import InputError, whole_number
from scc_env.game.rules import DICE, FACES, Faces, face_probs

# A call to NumPy costs more than a whole turn, so throws are drawn in blocks. The blocks start
# small, for those who reseed every episode.
FIRST_BLOCK = 8
LARGEST_BLOCK = 1024
Drawn = list[list[Faces]]  # throws that are ready, by the number of dice


def _nothing_drawn() -> Drawn:
    return [[] for _ in range(DICE + 1)]


NONE_DRAWN = _nothing_drawn()


@cache
def _face_edges(luck: float) -> Floats:
    return np.cumsum(face_probs(luck))[:-1, None, None]


@cache
def every_throw(count: int, sort: bool) -> NDArray[np.object_]:
    """Every throw of `count` dice. Equal throws share a tuple, which caches match quickly."""
    throws: Iterable[Faces] = product(FACES, repeat=count)
    if sort:
        shared: dict[Faces, Faces] = {}
        ordered = (tuple(sorted(faces, reverse=True)) for faces in throws)
        throws = (shared.setdefault(faces, faces) for faces in ordered)
    return np.fromiter(throws, dtype=object).reshape((len(FACES),) * count)


def checked_script(script: Iterable[int]) -> deque[int]:
    if isinstance(script, str | bytes) or not isinstance(script, Iterable):
        raise InputError(f"scripted dice must be a list of faces from 1 to 6, not {script!r}")
    return deque(whole_number("a scripted die", face, 1, 6) for face in script)


class Dice:
    """The source of all randomness in a game.

    With `sort`, a drawn throw lists its highest face first. Order means nothing to the rules, and
    252 throws of five dice stay in the processor's cache where 7,776 do not.
    """

    def __init__(
        self, generator: np.random.Generator, script: Iterable[int] = (), *, sort: bool = True
    ) -> None:
        self.generator = generator
        self.sort = sort
        self.script = checked_script(script)
        self._drawn: dict[float, Drawn] = defaultdict(_nothing_drawn)  # by luck
        self._fractions: list[float] = []
        self._block = FIRST_BLOCK

    def hand_to(self, round_: int, player: int, luck: float) -> Drawn:
        """Name the next thrower, and return throws drawn in advance, by number of dice."""
        return NONE_DRAWN if self.script else self._drawn[luck]

    def throw(self, count: int, luck: float = 0.0) -> Faces:
        if self.script:
            faces = tuple(self.script.popleft() for _ in range(min(count, len(self.script))))
            return faces + self.throw(count - len(faces), luck) if len(faces) < count else faces
        if not (block := self._drawn[luck][count]):
            draws = self.generator.random((count, self._next_block()))
            pips = (draws >= _face_edges(luck)).sum(axis=0, dtype=np.int8)
            block += every_throw(count, self.sort)[tuple(pips)].tolist()
        return block.pop()

    def fraction(self) -> float:
        """A uniform draw from [0, 1), for seats and for policies that mix their moves."""
        if not self._fractions:
            self._fractions = self.generator.random(self._next_block()).tolist()
        return self._fractions.pop()

    def _next_block(self) -> int:
        self._block = min(self._block + FIRST_BLOCK, LARGEST_BLOCK)
        return self._block
