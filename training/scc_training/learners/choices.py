"""The games as a learner meets them: one choice after another, with forced throws played for it.

About four steps in five offer one move only, and have nothing to teach a policy. Every game still
takes every step, but the learner is asked only where the action mask offers more. What happens from
one choice to the next is folded into one lesson:

    choice --r0--> forced --r1--> forced --r2--> next choice
    reward = r0 + gamma * r1 + gamma**2 * r2        discount = gamma**3, or 0 if the episode ended

So the values that are learnt are those of the env, whatever gamma is.
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from scc_env.arrays import Bools, Floats, Ints
from scc_training.learners.arena import Arena


class Asked(NamedTuple):
    """The games that wait for a choice."""

    games: Ints
    observations: Ints  # (asked, fields)
    masks: Ints  # (asked, moves)


class Lessons(NamedTuple):
    """Choices whose outcome is known. A move's value is `reward + discount * value of next`."""

    games: Ints
    observations: Ints  # (lessons, fields)
    actions: Ints
    rewards: Floats
    discounts: Floats
    next_observations: Ints  # (lessons, fields); meaningless where the discount is 0


def joined(batches: Sequence[Lessons]) -> Lessons:
    return Lessons(*map(np.concatenate, zip(*batches, strict=True)))


class Choices:
    def __init__(self, arena: Arena, gamma: float, seed: int) -> None:
        self._arena = arena
        self._gamma = gamma
        observations, masks = arena.reset(seed)
        self._ask(observations, masks, _has_choice(masks))
        # By game: its last choice, and what has come of that so far.
        self._open = np.zeros(arena.size, dtype=bool)
        self._observations = np.zeros_like(observations)
        self._actions = np.zeros(arena.size, dtype=np.int64)
        self._rewards = np.zeros(arena.size)
        self._discounts = np.zeros(arena.size)

    def play(self, actions: Ints) -> Lessons:
        """Step every game once, with one action for each of `asked`."""
        games = self.asked.games
        self._open[games] = True
        self._observations[games] = self.asked.observations
        self._actions[games] = actions
        self._rewards[games] = 0
        self._discounts[games] = 1

        moves = np.zeros(self._arena.size, dtype=np.int64)  # ROLL is always on offer
        moves[games] = actions
        observations, masks, rewards, over = self._arena.step(moves)
        self._rewards += self._discounts * rewards
        self._discounts *= self._gamma * ~over

        has_choice = _has_choice(masks)
        self._ask(observations, masks, has_choice)
        closed = (self._open & (has_choice | over)).nonzero()[0]
        self._open[closed] = False
        known = (self._observations, self._actions, self._rewards, self._discounts, observations)
        return Lessons._make([closed, *(each.take(closed, axis=0) for each in known)])

    def _ask(self, observations: Ints, masks: Ints, has_choice: Bools) -> None:
        games = has_choice.nonzero()[0]
        self.asked = Asked(games, observations.take(games, axis=0), masks.take(games, axis=0))


def _has_choice(masks: Ints) -> Bools:
    # Column by column: NumPy is slow to sum along a short axis.
    return np.asarray(reduce(np.add, masks.T) > 1)
