"""What trained policies have in common, and the simplest of them: a table of action values."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from gymnasium.spaces import MultiDiscrete

from scc_env.arrays import Floats, Ints
from scc_env.observation import FIELDS, AnyObservation, encode, flat


@dataclass(frozen=True, eq=False, repr=False)
class LearnedPolicy(ABC):
    name: str
    observation_space: MultiDiscrete

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"

    @abstractmethod
    def answer(self, observations: Ints) -> Floats:
        """The chance of KEEP for observations as the environment gives them."""

    def keep_chances(self, rows: Ints) -> Floats:
        sizes = self.observation_space.nvec
        if len(sizes) == FIELDS:
            rows = rows[:, :FIELDS]  # like a bot, it plays each round of a match for itself
        if rows.shape[1] == len(sizes):
            observations = encode(rows, sizes)
            if ((observations >= 0) & (observations < sizes)).all():
                return self.answer(observations)
        raise ValueError(f"it was trained on another env, and takes only {self.observation_space}")

    def __call__(self, observation: AnyObservation) -> float:
        return float(self.keep_chances(np.array([flat(observation)]))[0])


def observation_keys(observations: Ints, space: MultiDiscrete) -> Ints:
    """One integer for each observation."""
    return np.asarray(np.ravel_multi_index(tuple(observations.T), space.nvec.tolist()))


@dataclass(frozen=True, eq=False, repr=False)
class QTable(LearnedPolicy):
    """It takes the action of higher value, and KEEPs where they are level or unknown."""

    keys: Ints  # of the observations that it knows, in rising order
    values: Floats  # by key and action

    def answer(self, observations: Ints) -> Floats:
        if not len(self.keys):
            return np.ones(len(observations))
        keys = observation_keys(observations, self.observation_space)
        rows = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        keep = (self.keys[rows] != keys) | (self.values[rows, 1] >= self.values[rows, 0])
        return np.asarray(keep, dtype=np.float64)
