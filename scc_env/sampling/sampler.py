"""Playing many games at once by drawing from an exact model. A game's state is one integer."""

from abc import ABC, abstractmethod

import numpy as np
from gymnasium.spaces import MultiDiscrete
from numpy.random import Generator
from scipy import sparse

from scc_env.arrays import Bools, Floats, Ints
from scc_env.exact.model import Model, scattered
from scc_env.exact.turn import HAND_SCORE, HANDS, LIVE_TURNS, TURNS, move_matrices
from scc_env.game.rules import SCORES, Turn
from scc_env.observation import TURN_FIELDS, action_mask, encode
from scc_env.sampling.alias import AliasTable

# Up to this many situations (a pot among 7), multiplying the model out takes under 0.2 s.
MOST_DIRECT_SITUATIONS = 250

_MASKS = np.array([action_mask(Turn(*turn).has_choice) for turn in TURNS.tolist()])


class Sampler(ABC):
    """States are numbered: each situation's live turns, then the ways for an episode to end."""

    def __init__(self, model: Model, space: MultiDiscrete, finals: int, dtype: type) -> None:
        """There are `finals` states for each situation and finished hand."""
        count = len(model.situations)
        self._live = count * LIVE_TURNS
        self._openings = model.openings.shape[0]
        # The row of the model's endings that each situation and finished hand leads to.
        self._ending_rows = (len(SCORES) * np.arange(count)[:, None] + HAND_SCORE).ravel()
        each = [np.arange(LIVE_TURNS), np.arange(LIVE_TURNS, len(TURNS)).repeat(finals)]
        self._turns = np.concatenate([np.tile(turns, count) for turns in each])
        self._situations = np.concatenate([np.arange(count).repeat(len(turns)) for turns in each])
        rows = encode(np.pad(model.situations, ((0, 0), (TURN_FIELDS, 0))), space.nvec)
        self._observations: Ints = rows.astype(dtype)[self._situations]
        self._observations[:, :TURN_FIELDS] = TURNS[self._turns]
        self._masks: Ints = _MASKS[self._turns]

    @abstractmethod
    def start(self, count: int, generator: Generator) -> Ints:
        """The states of so many new games."""

    @abstractmethod
    def step(self, states: Ints, actions: Ints, generator: Generator) -> tuple[Ints, Floats]:
        """The next states and the rewards. A game that was over starts again."""

    def over(self, states: Ints) -> Bools:
        return states >= self._live

    def observe(self, states: Ints) -> Ints:
        return self._observations.take(states, axis=0).astype(np.int64, copy=False)

    def masks(self, states: Ints) -> Ints:
        return self._masks.take(states, axis=0)


class StagedSampler(Sampler):
    """Draws the throw, the end of the round and the next situation in turn. Small at any size."""

    def __init__(self, model: Model, space: MultiDiscrete) -> None:
        super().__init__(model, space, finals=1, dtype=np.int16)
        self._rewards = np.concatenate([np.zeros(self._openings), model.payouts])
        self._endings = AliasTable(model.endings, self._ending_rows)
        start = sparse.csr_array(model.start[None] @ model.openings)
        self._open_rounds = AliasTable(sparse.vstack([model.openings, start], format="csr"))
        self._first_throw = AliasTable(sparse.csr_array(model.roll[:1]))
        moves = move_matrices(model.roll).swapaxes(0, 1)
        self._moves = AliasTable(sparse.csr_array(moves.reshape(-1, len(TURNS))))

    def start(self, count: int, generator: Generator) -> Ints:
        return self._open(np.full(count, self._openings), generator)

    def step(self, states: Ints, actions: Ints, generator: Generator) -> tuple[Ints, Floats]:
        fresh = self.over(states)
        situations = self._situations[states]
        turns = self._moves.draw(np.where(fresh, 0, 2 * self._turns[states] + actions), generator)
        states = situations * LIVE_TURNS + turns

        ended = (turns >= LIVE_TURNS).nonzero()[0]
        finals = situations[ended] * len(HANDS) + turns[ended] - LIVE_TURNS
        endings = self._endings.draw(finals, generator)
        states[ended] = self._live + finals
        rewards = np.zeros(len(states))
        rewards[ended] = self._rewards[endings]

        replays = (endings < self._openings).nonzero()[0]
        states[ended[replays]] = self._open(endings[replays], generator)
        states[fresh.nonzero()] = self.start(int(np.count_nonzero(fresh)), generator)
        return states, rewards

    def _open(self, openings: Ints, generator: Generator) -> Ints:
        situations = self._open_rounds.draw(openings, generator)
        return situations * LIVE_TURNS + self._first_throw.draw(0 * openings, generator)


class DirectSampler(Sampler):
    """Multiplies the stages out, so that a step takes one draw and a replay one more."""

    def __init__(self, model: Model, space: MultiDiscrete) -> None:
        super().__init__(model, space, finals=len(model.payouts), dtype=np.int64)
        live, self._states = self._live, len(self._turns)
        self._rewards = np.concatenate(
            [np.zeros(live), np.resize(model.payouts, self._states - live)]
        )

        # From a finished hand, to the final state of each payout and then to the openings.
        endings = model.endings[self._ending_rows]
        paid = endings[:, self._openings :].toarray()
        finals = scattered(paid, np.arange(paid.size).reshape(paid.shape), paid.size)
        finish = sparse.hstack([finals, endings[:, : self._openings]], format="csr")
        by_action = [
            sparse.hstack(
                [
                    model.in_each_situation(move[:, :LIVE_TURNS]),
                    model.in_each_situation(move[:, LIVE_TURNS:]) @ finish,
                ]
            )
            for move in move_matrices(model.roll)
        ]
        opened = model.opening_states()
        start = sparse.csr_array(model.start[None] @ opened)
        start.resize(1, self._states + self._openings)
        rows = np.full((self._states, 2), 2 * live)  # a final state takes the last row: a start
        rows[:live] = np.arange(2 * live).reshape(2, live).T
        self._moves = AliasTable(sparse.vstack([*by_action, start], format="csr"), rows.ravel())
        self._replays = AliasTable(opened)

    def start(self, count: int, generator: Generator) -> Ints:
        return self._moves.draw(np.full(count, 2 * self._live), generator)

    def step(self, states: Ints, actions: Ints, generator: Generator) -> tuple[Ints, Floats]:
        rows = states + states
        rows += actions
        states = self._moves.draw(rows, generator)
        again = (states >= self._states).nonzero()[0]
        states[again] = self._replays.draw(states[again] - self._states, generator)
        return states, self._rewards[states]


def sampler_for(model: Model, space: MultiDiscrete) -> Sampler:
    small = len(model.situations) <= MOST_DIRECT_SITUATIONS
    return DirectSampler(model, space) if small else StagedSampler(model, space)
