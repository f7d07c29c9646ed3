"""The values of moves in a pot that rides after a tie, among players whose chips can run out.

An exact model of a pot takes everyone to pay every ante. Here each round is valued on its own
model, and a tie is worth the next round among those who can still pay.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from scc_agents.solving.chain import action_values
from scc_env.arrays import Floats
from scc_env.exact.model import ExactModel
from scc_env.game.money import Night
from scc_env.game.rules import Players, Ties

_MOST_TIES = 60  # A longer run of ties is too unlikely to change a figure.


@dataclass(frozen=True)
class RidingPot:
    """One player's prospects. Each `night` is one whose round has been anted."""

    player: int
    model_of: Callable[[Players, Ties], ExactModel]  # of a round among these players, in order
    in_chips: bool = False  # whether to maximise the net gain, or the share of the pot

    def move_values(self, night: Night, ties: int = 0) -> tuple[ExactModel, Floats]:
        """Return the round's model, and its (states, moves) values as shares of the present pot."""
        # If nobody can pay again, those who tie share the pot.
        can_ride = any(map(night.can_pay, night.order))
        model = self.model_of(night.order, "ride" if can_ride else "split")
        following = replace(night, tied=night.order, choosers=()).ridden()
        if self.player in following.order and ties < _MOST_TIES:
            tie = self.round_value(following, ties + 1) / (night.chips if self.in_chips else 1)
        else:  # The player is out, or is the only one left.
            tie = not following.order and night.can_pay(self.player)
        return model, action_values(model, np.full(model.nodes, float(tie)))

    def round_value(self, night: Night, ties: int = 0) -> float:
        """Return the value of a round before anyone throws. In chips, it is net of the ante."""
        model, values = self.move_values(night, ties)
        by_situation = model.states.by_turn(values)[:, 0].max(axis=2) @ model.throws.first
        share = float((model.openings @ by_situation)[0])
        return share * night.chips - night.stakes.ante if self.in_chips else share
