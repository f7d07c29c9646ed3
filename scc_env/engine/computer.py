"""A policy in its seat, asked for one move at a time as the dice are thrown."""

from itertools import accumulate
from typing import Any

from scc_env import bots
from scc_env.game.rules import Move
from scc_env.observations.layout import Layout, Row
from scc_env.policies.pipeline import adapted
from scc_env.policies.protocol import Policy, is_known_pure

Mix = tuple[float, ...]  # running sums of the probabilities of KEEP and of the moves after it
REMEMBERED = 100_000
_MOVES = tuple(Move)


class Computer(dict[Row, Move | Mix]):
    """A mapping from a row to the policy's move, or to the probabilities to draw it from.

    Only our own policies' answers are remembered. Any other is asked every time, as it may be
    random or have memory. A model with `predict` is shown its forced throws too, and is handed back
    the state that it returned.
    """

    def __init__(self, policy: Policy, layout: Layout) -> None:
        self.policy = policy
        # Our bots see only the round at hand, which leaves far fewer rows to remember.
        self.layout = Layout(layout.house) if bots.is_built_in(policy) else layout
        self.adapted = adapted(policy, self.layout)
        self.pure, self.watches = is_known_pure(policy), self.adapted.remembers
        self._state: Any = None

    def __missing__(self, row: Row) -> Move | Mix:
        answer = self._answer(row)
        if self.pure:
            if len(self) >= REMEMBERED:
                self.clear()
            self[row] = answer
        return answer

    def _answer(self, row: Row) -> Move | Mix:
        probs, self._state = self.adapted.play(row, self._state)
        return _MOVES[probs.index(1)] if 1 in probs else tuple(accumulate(probs[Move.KEEP :]))
