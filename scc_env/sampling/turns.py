"""The agent's own steps, whatever the situation: a throw, a KEEP or an answer, in one draw."""

from functools import cache

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from scc_env.arrays import Ints
from scc_env.exact.turn import Throws, move_matrices
from scc_env.game.rules import SCORES, House, Move, Turn
from scc_env.observations.actions import action_mask
from scc_env.observations.layout import TURN_FIELDS, Layout, turn_fields
from scc_env.observations.states import QUESTION_MOVES, hands, turns
from scc_env.sampling.alias import AliasTable


class TurnNumbers:
    """Numbers the agent's turns: a question, then `states.turns`, then the two answers.

    So from `finished` on, the player has nothing to do.
    """

    ASKED, FIRST = 0, 1

    def __init__(self, house: House) -> None:
        self.turns = (Turn(house.throws), *turns(house), Turn(0), Turn(0))
        self.hands = len(hands(house))
        self.stayed, self.left = len(self.turns) - 2, len(self.turns) - 1
        self.finished = self.stayed - self.hands
        fields = [sum(turn_fields(turn, house), ()) for turn in self.turns]
        self.fields = np.array(fields, dtype=np.int8).T.copy()  # (fields, turns)
        self.cargoes: Ints = self.fields[TURN_FIELDS - 1]
        # Of a finished turn: its score's place in SCORES, or 0 for staying in and 1 for leaving.
        self.results: Ints = np.searchsorted(SCORES, self.cargoes)
        self.results[self.left] = 1

    def rows(self, turn: Ints, situations: Ints) -> Ints:
        """(fields, games), from each game's turn and its situation, (fields, games)."""
        dice = self.fields.take(turn, axis=1)
        return np.concatenate([dice[:TURN_FIELDS], situations, dice[TURN_FIELDS:]])

    def padded_rows(self, width: int) -> Ints:
        """(turns, width): each turn's row, with 0 for the situation."""
        zeros = np.zeros((width - len(self.fields), len(self.turns)), dtype=np.int16)
        return self.rows(np.arange(len(self.turns)), zeros).T.copy()


numbers_of = cache(TurnNumbers)


class TurnSteps:
    def __init__(self, throws: Throws, layout: Layout) -> None:
        self.numbers = numbers = numbers_of(layout.house)
        legal = [QUESTION_MOVES, *(turn.moves(layout.house) for turn in numbers.turns[1:])]
        self.masks = np.array([action_mask(moves, layout.moves) for moves in legal])
        self._moves, count, first = layout.moves, len(legal), numbers.FIRST
        steps = np.zeros((count, layout.moves, count))
        for move in range(layout.moves):
            steps[numbers.ASKED, move, numbers.left if move == Move.SIT_OUT else numbers.stayed] = 1
        within = move_matrices(throws, layout.house).swapaxes(0, 1)
        steps[first : numbers.finished, :, first : numbers.stayed] = within
        steps[numbers.finished :, :, first : first + numbers.hands] = throws.first
        self.table = AliasTable(csr_array(steps.reshape(-1, count)))

    def after(self, turn: Ints, actions: Ints, generator: Generator) -> Ints:
        """Draw the turn that follows. After a finished turn comes the first throw of the next."""
        return self.table.draw(turn * self._moves + actions, generator)

    def first(self, count: int, generator: Generator) -> Ints:
        return self.table.draw(np.full(count, self.numbers.finished * self._moves), generator)
