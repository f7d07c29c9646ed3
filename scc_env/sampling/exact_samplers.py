"""Playing many games at once by drawing from an exact model."""

import numpy as np
from numpy.random import Generator
from scipy import sparse

from scc_env.arrays import Bools, Floats, Ints
from scc_env.exact.model import END, ExactModel, scattered, stacked
from scc_env.exact.turn import move_matrices
from scc_env.game.rules import SCORES
from scc_env.observations.layout import TURN_FIELDS
from scc_env.observations.states import rows_of, turns
from scc_env.sampling.alias import AliasTable
from scc_env.sampling.sampler import Sampler
from scc_env.sampling.turns import TurnNumbers, TurnSteps

# Up to this many (a pot among 13), the model multiplied out is the faster.
MOST_DIRECT_STATES = 25_000


class StagedSampler(Sampler[Ints]):
    """Draws the throw, the outcome and the next situation in turn, so its tables stay small.

    The states are (2, games): the situation or question by number, and the turn.
    """

    def __init__(self, model: ExactModel) -> None:
        states, layout = model.states, model.states.layout
        self._model, self.steps = model, TurnSteps(model.throws, layout)
        numbers, questions = self.steps.numbers, len(states.questions)
        self._finished, self._first_question = numbers.finished, len(states.situations)

        # An observation is the sum of two rows: its turn's and its situation's.
        situations = np.vstack([states.situations, *[states.questions] * bool(questions)])
        self.turn_rows = numbers.padded_rows(len(layout.sizes))
        padded = np.pad(situations, ((0, 0), (TURN_FIELDS, int(layout.has_high))))
        self.situation_rows = layout.encode(padded).astype(np.int16)

        self.costs = np.zeros((len(numbers.turns), layout.moves))
        self.costs[numbers.FIRST : numbers.finished] = model.costs(np.arange(len(states.turns)))

        # A question has as many rows as a situation, of which its two answers take the first.
        scored = self._first_question * len(SCORES)
        answers = scored + 2 * np.arange(questions)[:, None] + (np.arange(len(SCORES)) > 0)
        self.endings = AliasTable(model.endings, np.append(np.arange(scored), answers))

        asked = sparse.eye_array(questions, format="csr")
        faced = sparse.csr_array(sparse.block_diag([model.openings, asked], format="csr"))
        # By node, and then for the start of a game.
        self.situations = AliasTable(stacked([faced, sparse.csr_array(model.start[None] @ faced)]))

    def blank(self, count: int) -> Ints:
        return np.zeros((2, count), dtype=np.intp)

    def restart(self, states: Ints, games: Bools, generator: Generator) -> None:
        some = games.nonzero()[0]
        self._open(states, some, np.full(len(some), self._model.nodes), generator)

    def put(self, states: Ints, games: Bools, numbers: Ints) -> None:
        situation, turn = np.divmod(numbers, len(self._model.states.turns))
        question = numbers - self._model.states.in_turns
        states[0][games] = np.where(question < 0, situation, self._first_question + question)
        states[1][games] = np.where(question < 0, TurnNumbers.FIRST + turn, TurnNumbers.ASKED)

    def step(self, states: Ints, actions: Ints, generator: Generator) -> tuple[Ints, Floats]:
        model, following, rewards = self._model, states.copy(), np.zeros(len(actions))
        situation, turn = following
        turn[:] = self.steps.after(turn, actions, generator)
        ended = (turn >= self._finished).nonzero()[0]
        rows = situation.take(ended) * len(SCORES) + self.steps.numbers.results.take(
            turn.take(ended)
        )
        outcomes = self.endings.draw(rows, generator)
        rewards[ended], nodes = model.rewards.take(outcomes), model.leads_to.take(outcomes)
        onward = (nodes != END).nonzero()[0]
        self._open(following, ended.take(onward), nodes.take(onward), generator)
        if model.roll_cost:
            rewards -= self.costs[states[1], actions]
        if len(fresh := self.over(states).nonzero()[0]):  # whose first throw is already drawn
            situation[fresh] = self.situations.draw(np.full(len(fresh), model.nodes), generator)
        return following, rewards

    def over(self, states: Ints) -> Bools:
        return np.asarray(states[1] >= self._finished)

    def observe(self, states: Ints) -> Ints:
        rows = self.situation_rows.take(states[0], axis=0)
        rows += self.turn_rows.take(states[1], axis=0)
        return np.asarray(rows, dtype=np.int64)

    def masks(self, states: Ints) -> Ints:
        return np.asarray(self.steps.masks.take(states[1], axis=0))

    def _open(self, states: Ints, games: Ints, nodes: Ints, generator: Generator) -> None:
        states[0][games] = situations = self.situations.draw(nodes, generator)
        thrown = self.steps.first(len(games), generator)
        states[1][games] = thrown * (situations < self._first_question)  # or else ASKED


class DirectSampler(Sampler[Ints]):
    """Multiplies the stages out, so that a step takes one draw and a replay one more.

    It is for models without questions, which pay only at the end, but for a roll's cost. A game's
    state is one number. The nodes come first, which a game only passes through. Then come the
    model's states, and for each reward, each situation's finished hands.
    """

    def __init__(self, model: ExactModel) -> None:
        states, layout, paying = model.states, model.states.layout, model.leads_to == END
        unfinished, self._nodes, self._moves = len(states.turns), model.nodes, layout.moves
        self._first_final = self._nodes + len(states)
        live = slice(self._nodes, self._first_final)
        closes = rows_of(turns(layout.house)[unfinished:], states.situations, layout.house)
        rows = np.vstack([closes[:1]] * self._nodes + [states.rows()] + [closes] * paying.sum())
        self._observations = layout.encode(rows).astype(np.int16)  # (all states, fields)
        self._masks = np.zeros((len(rows), layout.moves), dtype=np.int8)
        self._masks[live], self._masks[:, 0] = states.legal(), 1
        self._rewards = np.append(np.zeros(live.stop), model.rewards[paying].repeat(len(closes)))
        self._costs = None  # by state and move
        if model.roll_cost:
            self._costs = np.zeros(self._masks.shape)
            self._costs[live] = model.costs(np.arange(len(states)))

        # From each finished hand, to the nodes or to its final state with each reward.
        scored = len(SCORES) * np.arange(len(states.situations))[:, None] + model.throws.scores
        endings = model.endings[scored.ravel()]
        paid = endings[:, paying.nonzero()[0]].toarray()
        ends = scattered(paid, np.arange(paid.size).reshape(paid.T.shape).T, paid.size)
        # Most moves go on like another: a ROLL from any cargo, for one. They share their rows.
        by_turn = move_matrices(model.throws, layout.house).swapaxes(0, 1)
        moves, alike = np.unique(by_turn.reshape(-1, by_turn.shape[2]), axis=0, return_inverse=True)
        within, closing = map(model.in_each_situation, np.hsplit(moves, [unfinished]))
        steps = sparse.hstack([closing @ endings @ model.onward, within, closing @ ends])
        firsts = sparse.hstack([sparse.csr_array((model.nodes,) * 2), model.first_states()])
        firsts.resize(model.nodes, len(rows))
        matrix = stacked([steps, firsts, sparse.csr_array(model.start[None] @ firsts)])

        chosen = np.full((len(rows), layout.moves), matrix.shape[0] - 1)  # a final state: a start
        blocks = len(moves) * np.arange(len(states.situations))
        chosen[live] = np.add.outer(blocks, alike).reshape(-1, layout.moves)
        chosen.ravel()[: model.nodes] = steps.shape[0] + np.arange(model.nodes)  # with no move
        self._steps = AliasTable(matrix, chosen.ravel())

    def blank(self, count: int) -> Ints:
        return np.zeros(count, dtype=np.intp)

    def restart(self, states: Ints, games: Bools, generator: Generator) -> None:
        some = games.nonzero()[0]
        states[some] = self._steps.draw(
            np.full(len(some), self._moves * self._first_final), generator
        )

    def put(self, states: Ints, games: Bools, numbers: Ints) -> None:
        states[games] = self._nodes + numbers

    def step(self, states: Ints, actions: Ints, generator: Generator) -> tuple[Ints, Floats]:
        rows = states * self._moves
        rows += actions
        states = self._steps.draw(rows, generator)
        again = (states < self._nodes).nonzero()[0]
        states[again] = self._steps.draw(states.take(again), generator)
        rewards = self._rewards.take(states)
        return states, rewards if self._costs is None else rewards - self._costs.take(rows)

    def over(self, states: Ints) -> Bools:
        return states >= self._first_final

    def observe(self, states: Ints) -> Ints:
        return self._observations.take(states, axis=0).astype(np.int64)

    def masks(self, states: Ints) -> Ints:
        return self._masks.take(states, axis=0)


def exact_sampler(model: ExactModel) -> Sampler[Ints]:
    plain = not len(model.states.questions) and not model.rewards[model.leads_to != END].any()
    small = len(model.states) <= MOST_DIRECT_STATES
    return DirectSampler(model) if plain and small else StagedSampler(model)
