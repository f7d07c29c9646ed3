"""Playing many games at once by drawing from an exact model. A game's state is one integer."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.random import Generator
from scipy import sparse

from scc_env.arrays import Bools, Floats, Ints
from scc_env.exact.model import END, ExactModel, scattered, stacked
from scc_env.exact.turn import move_matrices
from scc_env.game.rules import SCORES, Turn
from scc_env.sampling.alias import AliasTable
from scc_env.states import rows_of, turns

# Up to this many situations (a pot among 7), multiplying the model out takes under 0.2 s.
MOST_DIRECT_SITUATIONS = 250


class Sampler(ABC):
    """The model's states come first, and then the ways for an episode to end.

    Those are the *closes* (each situation's finished hands, then the questions), each repeated
    `finals` times.
    """

    def __init__(self, model: ExactModel, finals: int, dtype: type) -> None:
        states, layout = model.states, model.states.layout
        self._live, self._moves = len(states), layout.moves
        closes = rows_of(turns(layout.house)[len(states.turns) :], states.situations, layout.house)
        if len(states.questions):
            closes = np.vstack([closes, rows_of((Turn(0),), states.questions, layout.house)])
        rows = np.vstack([states.rows(), closes.repeat(finals, axis=0)])
        self._observations: Ints = np.subtract(rows, layout.lows, dtype=dtype)  # (all, fields)
        self._masks = np.zeros((len(rows), layout.moves), dtype=np.int8)
        self._masks[: self._live], self._masks[:, 0] = states.offered(), 1
        # The row of the model's endings that each situation and finished hand leads to.
        scored = len(SCORES) * np.arange(len(states.situations))[:, None] + model.throws.scores
        self._ending_rows = scored.ravel()
        self._matrices = move_matrices(model.throws, layout.house)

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
    """Draws the throw, the outcome and the next situation in turn. Small at any size."""

    def __init__(self, model: ExactModel) -> None:
        super().__init__(model, finals=1, dtype=np.int16)
        self._model, self._openings = model, model.openings.shape[0]
        self._answer_rows, self._endings = model.answer_rows, AliasTable(model.endings)
        start = sparse.csr_array(model.start[None, : self._openings] @ model.openings)
        self._situations = AliasTable(stacked([model.openings, start]))
        self._first_throw = AliasTable(sparse.csr_array(model.throws.first[None]))
        by_turn = self._matrices.swapaxes(0, 1)  # (unfinished turns, moves, all turns)
        self._throws = AliasTable(sparse.csr_array(by_turn.reshape(-1, by_turn.shape[2])))
        self._turns, self._hands = len(by_turn), len(model.throws.first)

    def start(self, count: int, generator: Generator) -> Ints:
        return self._open(np.full(count, self._openings), generator)

    def step(self, states: Ints, actions: Ints, generator: Generator) -> tuple[Ints, Floats]:
        model, in_turns = self._model, self._model.states.in_turns
        situations, turn = np.divmod(states, self._turns)
        turn = self._throws.draw(turn * self._moves + actions, generator)
        following, rewards = situations * self._turns + turn, np.zeros(len(states))

        ended = ((turn >= self._turns) & (states < in_turns)).nonzero()[0]
        closes = situations[ended] * self._hands + turn[ended] - self._turns
        rows = self._ending_rows[closes]
        if in_turns < self._live:
            asked = ((states >= in_turns) & (states < self._live)).nonzero()[0]
            questions = states[asked] - in_turns
            ended = np.concatenate([ended, asked])
            closes = np.concatenate([closes, len(self._ending_rows) + questions])
            rows = np.concatenate([rows, self._answer_rows[questions, actions[asked]]])
        outcomes = self._endings.draw(rows, generator)
        rewards[ended], nodes = model.rewards[outcomes], model.leads_to[outcomes]
        # A node is a question unless it is an opening, which the next lines put right.
        following[ended] = np.where(
            nodes == END, self._live + closes, in_turns + nodes - self._openings
        )
        opens = ((nodes != END) & (nodes < self._openings)).nonzero()[0]
        following[ended[opens]] = self._open(nodes[opens], generator)
        fresh = self.over(states).nonzero()[0]
        following[fresh] = self.start(len(fresh), generator)
        return following, rewards

    def _open(self, openings: Ints, generator: Generator) -> Ints:
        situations = self._situations.draw(openings, generator)
        return situations * self._turns + self._first_throw.draw(0 * openings, generator)


class DirectSampler(Sampler):
    """Multiplies the stages out, so that a step takes one draw and a replay one more.

    It is for models without questions, which pay only at the end.
    """

    def __init__(self, model: ExactModel) -> None:
        paying = model.leads_to == END
        super().__init__(model, finals=int(paying.sum()), dtype=np.int64)
        live, unfinished, self._states = self._live, len(model.states.turns), len(self._masks)
        finals = np.resize(model.rewards[paying], self._states - live)
        self._rewards = np.concatenate([np.zeros(live), finals])

        # From a finished hand, to the final state of each reward and then to the nodes.
        endings = model.endings[self._ending_rows]
        paid = endings[:, paying.nonzero()[0]].toarray()
        ends = scattered(paid, np.arange(paid.size).reshape(paid.shape), paid.size)
        finish = sparse.hstack([ends, endings @ model.onward], format="csr")
        each = model.in_each_situation
        by_move = [
            sparse.hstack([each(move[:, :unfinished]), each(move[:, unfinished:]) @ finish])
            for move in self._matrices
        ]
        first_states = model.first_states()
        start = sparse.csr_array(model.start[None] @ first_states)
        start.resize(1, self._states + model.nodes)
        rows = np.full((self._states, self._moves), self._moves * live)  # a final state: a start
        rows[:live] = np.arange(self._moves * live).reshape(self._moves, live).T
        self._steps = AliasTable(stacked([*by_move, start]), rows.ravel())
        self._replays = AliasTable(first_states)

    def start(self, count: int, generator: Generator) -> Ints:
        return self._steps.draw(np.full(count, self._moves * self._live), generator)

    def step(self, states: Ints, actions: Ints, generator: Generator) -> tuple[Ints, Floats]:
        rows = states * self._moves
        rows += actions
        states = self._steps.draw(rows, generator)
        again = (states >= self._states).nonzero()[0]
        states[again] = self._replays.draw(states[again] - self._states, generator)
        return states, self._rewards[states]


def sampler_for(model: ExactModel) -> Sampler:
    plain = not len(model.states.questions) and not model.rewards[model.leads_to != END].any()
    small = len(model.states.situations) <= MOST_DIRECT_SITUATIONS
    return DirectSampler(model) if plain and small else StagedSampler(model)
