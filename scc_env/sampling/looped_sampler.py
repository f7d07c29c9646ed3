"""Playing many games at once by drawing from a looped model."""

import numpy as np
from numpy.random import Generator

from scc_env.arrays import Bools, Floats, Ints
from scc_env.exact.looped import LoopedModel
from scc_env.exact.model import END
from scc_env.game.rules import SCORES
from scc_env.observations.layout import FIELDS, TURN_FIELDS
from scc_env.sampling.alias import AliasTable
from scc_env.sampling.sampler import Sampler
from scc_env.sampling.turns import TurnSteps


class LoopedSampler(Sampler[Ints]):
    """Draws from a looped model. Its states are (4, games): node, loops left, spot and turn."""

    def __init__(self, model: LoopedModel) -> None:
        self._model, self._steps = model, TurnSteps(model.throws, model.layout)
        self._openings, self._finishes = AliasTable(model.openings), AliasTable(model.finishes)
        self._endings = AliasTable(model.endings, model.ending_rows.ravel())

        # An observation is the sum of three rows, and of the loops left.
        width = len(model.layout.sizes)
        self._counter = FIELDS + model.fields.shape[1] - 1
        self._turn_rows = self._steps.numbers.padded_rows(width)
        self._spot_rows = np.zeros((len(model.spots), width), dtype=np.int16)
        self._spot_rows[:, TURN_FIELDS:FIELDS] = model.spots
        self._node_rows = np.zeros((len(model.fields), width), dtype=np.int16)
        self._node_rows[:, FIELDS : self._counter + 1] = model.fields

    def blank(self, count: int) -> Ints:
        return np.zeros((4, count), dtype=np.intp)

    def restart(self, states: Ints, games: Bools, generator: Generator) -> None:
        some = games.nonzero()[0]
        states[1][some] = self._model.loops
        self._open(states, some, generator.choice(self._model.starts, len(some)), generator)

    def step(self, states: Ints, actions: Ints, generator: Generator) -> tuple[Ints, Floats]:
        model, following, rewards = self._model, states.copy(), np.zeros(len(actions))
        node, loops, spot, turn = following
        turn[:] = self._steps.after(turn, actions, generator)
        ended = self.over(following).nonzero()[0]
        rows = spot.take(ended) * len(SCORES) + self._steps.numbers.results.take(turn.take(ended))
        rows = node.take(ended) * model.ending_rows.shape[1] + self._finishes.draw(rows, generator)
        outcomes = self._endings.draw(rows, generator)
        rewards[ended], nodes = model.rewards.take(outcomes), model.leads_to.take(outcomes)

        onward = (nodes != END).nonzero()[0]
        games, nodes = ended.take(onward), nodes.take(onward)
        reached = np.where(loops.take(games), model.loops_to.take(nodes), nodes)
        loops[games] -= reached != nodes
        self._open(following, games, reached, generator)
        self.restart(following, self.over(states), generator)
        return following, rewards

    def over(self, states: Ints) -> Bools:
        return np.asarray(states[3] >= self._steps.numbers.finished)

    def observe(self, states: Ints) -> Ints:
        node, loops, spot, turn = states
        rows = self._node_rows.take(node, axis=0)
        rows += self._spot_rows.take(spot, axis=0)
        rows += self._turn_rows.take(turn, axis=0)
        rows[:, self._counter] += loops
        return np.asarray(rows, dtype=np.int64)

    def masks(self, states: Ints) -> Ints:
        return np.asarray(self._steps.masks.take(states[3], axis=0))

    def _open(self, states: Ints, games: Ints, nodes: Ints, generator: Generator) -> None:
        states[0][games] = nodes
        states[2][games] = spots = self._openings.draw(nodes, generator)
        thrown = self._steps.first(len(games), generator)
        states[3][games] = thrown * (spots < self._model.first_question)  # or else ASKED
