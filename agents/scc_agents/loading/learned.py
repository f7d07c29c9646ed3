"""What trained policies have in common, and the simplest of them: a table of action values."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import MultiDiscrete

from scc_env.arrays import Bools, Floats, Ints
from scc_env.checks import InputError, WrongTable
from scc_env.game.rules import Move
from scc_env.observations.actions import Answer, as_answer
from scc_env.observations.layout import AnyObservation, Layout, this_round
from scc_env.observations.states import legal_at
from scc_env.policies.protocol import PurePolicy
from scc_env.policies.recognised import BatchPolicy
from scc_env.variants.spaces import layout_of


@dataclass(frozen=True, eq=False, repr=False)
class LearnedPolicy(BatchPolicy, PurePolicy):
    name: str
    observation_space: Any  # a table's fields, or another encoding that `adapt` can show it

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"

    @property
    def layout(self) -> Layout:
        if not isinstance(self.observation_space, MultiDiscrete):
            raise InputError(f"it takes {self.observation_space}: call load(path, env)")
        return layout_of(tuple(self.observation_space.nvec.tolist()))

    def probs(self, rows: Ints) -> Floats:
        layout = self.layout
        if rows.shape[1] == len(layout.sizes):
            observations = layout.encode(rows)
            if ((observations >= 0) & (observations < layout.sizes)).all():
                return self.answer(observations, legal_at(observations, layout))
        raise WrongTable(f"was trained on another env, and takes only {self.observation_space}")

    def __call__(self, observation: AnyObservation) -> Answer:
        if hasattr(observation, "_fields"):  # like a bot, it can play each round for itself
            observation = this_round(observation) if not self.layout.added else observation
        return as_answer(self.probs(self.layout.rows(observation)[None])[0].tolist())


@dataclass(frozen=True, eq=False, repr=False)
class QTable(LearnedPolicy):
    """It takes the action of higher value, and KEEPs where they are level or unknown."""

    kind = "a Q table, greedy"
    keys: Ints  # of the observations that it knows, in rising order
    values: Floats  # by key and action

    def answer(self, observations: Ints, action_masks: Bools) -> Floats:
        moves, chosen = self.layout.moves, np.full(len(observations), Move.KEEP)
        if len(self.keys):
            keys = np.ravel_multi_index(tuple(observations.T), self.layout.sizes)
            rows = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
            values = self.values[rows] * (self.keys[rows] == keys)[:, None]
            has_better = values[:, Move.KEEP] < values.max(axis=1)
            chosen = np.where(has_better, values.argmax(axis=1), chosen)
        return np.eye(moves).take(chosen, axis=0)
