"""A policy in its seat, asked for one move at a time as the dice are thrown."""

from itertools import accumulate
from typing import Any

import numpy as np

from scc_env import bots
from scc_env.game.rules import Move
from scc_env.observations.layout import Layout, Row
from scc_env.policies.protocol import (
    Policy,
    as_probs,
    blame,
    is_function,
    is_known_pure,
    predict,
    require_fit,
)

Mix = tuple[float, ...]  # running sums of the probabilities of KEEP and of the moves after it
REMEMBERED = 100_000


class Computer(dict[Row, Move | Mix]):
    """A mapping from a row to the policy's move, or to the probabilities to draw it from.

    Only our own policies' answers are remembered. Any other is asked every time, as it may be
    random or have memory. A model with `predict` is shown its forced throws too, and is handed back
    the state that it returned.
    """

    def __init__(self, policy: Policy, layout: Layout) -> None:
        require_fit(policy, layout)
        self.policy: Any = policy
        # Our bots see only the round at hand, which leaves far fewer rows to remember.
        self.layout = Layout(layout.house) if bots.is_built_in(policy) else layout
        self.pure = is_known_pure(policy)
        self.watches = not self.pure and not is_function(policy)
        self._memory: dict[str, Any] = {}

    def __missing__(self, row: Row) -> Move | Mix:
        answer = self._answer(row)
        if self.pure:
            if len(self) >= REMEMBERED:
                self.clear()
            self[row] = answer
        return answer

    def _answer(self, row: Row) -> Move | Mix:
        policy, layout = self.policy, self.layout
        try:
            answers = self._predict(row) if self.watches else [policy(layout.named(row))]
        except (Exception, SystemExit) as error:
            blame(policy, error, layout.named(row))
        if not self.watches and type(answers[0]) in (bool, float) and answers[0] in (0, 1):
            return Move(answers[0])
        [each] = as_probs(policy, answers, np.array([row]), layout).tolist()
        return Move(each.index(1)) if 1 in each else tuple(accumulate(each[Move.KEEP :]))

    def _predict(self, row: Row) -> Any:
        observations = self.layout.encode(row)[None]
        actions, state = predict(self.policy, observations, **self._memory)
        if state is not None:
            self._memory = {"state": state}
        return actions
