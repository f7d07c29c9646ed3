"""The exact model multiplied out into single steps, as lists and as a sparse MDP."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from scc_env.arrays import Bools, Floats, Ints
from scc_env.checks import InputError
from scc_env.exact.model import END, ExactModel, stacked
from scc_env.exact.reachable import ending_rows
from scc_env.exact.turn import move_matrices

BLOCK = 1024  # states whose transitions are listed at once
SAMPLE = 256  # states from which the size of the matrices is estimated before they are built


class Transitions(NamedTuple):
    """A list of transitions, as parallel arrays with one entry for each."""

    state: Ints
    move: Ints
    prob: Floats
    next: Ints
    reward: Floats
    terminated: Bools


class StepMatrices(NamedTuple):
    """An MDP in sparse matrices. Each has a row for each state and move: `state * moves + move`."""

    to_live: csr_array  # (rows, states): the probability of going on to each state
    to_final: csr_array  # (rows, closes): the probability of terminating in each final observation
    rewards: Floats  # (rows,): the expected reward
    final_rewards: Floats  # (rows,): the part of `rewards` that terminating steps pay


class Stepper:
    """Lists the transitions from any of a model's states."""

    def __init__(self, model: ExactModel) -> None:
        self.model, self.first_states = model, model.first_states()
        self._endings = ending_rows(model)
        by_turn = move_matrices(model.throws, model.states.layout.house).swapaxes(0, 1)
        self._turn_steps = csr_array(
            by_turn.reshape(-1, by_turn.shape[2])
        )  # (turns × moves, turns)

    def steps(self, states: Ints) -> Transitions:
        """List the transitions from these states.

        `state` is a place in `states`. `next` is a state, or a row of `closes` if it terminates.
        """
        model, moves = self.model, self.model.states.layout.moves
        # Until the end, `pair` is the place in `states` times `moves`, plus the move.
        within, (pair, close, ending, prob) = self._throws(states)
        parts = [(*within, 0.0, False)]

        # An episode's last observation shows the dice, so each close has its own way to end.
        which, outcome, given = _entries(model.endings, ending)
        pair, close, prob = pair[which], close[which], prob[which] * given
        last = model.leads_to[outcome] == END
        parts.append((pair[last], prob[last], close[last], model.rewards[outcome[last]], True))

        # Where it goes on, the dice that led to an outcome are forgotten.
        shape = (len(states) * moves, len(model.rewards))
        onward = csr_array((prob[~last], (pair[~last], outcome[~last])), shape=shape)
        pair, outcome, prob = _entries(onward, np.arange(shape[0]))
        which, state, given = _entries(self.first_states, model.leads_to[outcome])
        parts.append(
            (pair[which], prob[which] * given, state, model.rewards[outcome[which]], False)
        )

        columns = zip(*(np.broadcast_arrays(*part) for part in parts), strict=True)
        pair, prob, following, paid, last = map(np.concatenate, columns)
        rewards = paid - model.costs(states).ravel()[pair]
        return Transitions(pair // moves, pair % moves, prob, following, rewards, last)

    def matrices(self, states: Ints, limit: int, refusal: str) -> StepMatrices:
        """Build the sparse MDP, with rows for these states and columns for all of the model's.

        Raises `InputError(refusal)` if more than `limit` transitions do not terminate.
        """
        sample = np.random.default_rng(0).choice(states, SAMPLE)
        if self._block(sample).to_live.nnz * len(states) / SAMPLE > 2 * limit:
            raise InputError(refusal)
        blocks, entries = [], 0
        for first in range(0, len(states), BLOCK):
            blocks.append(self._block(states[first : first + BLOCK]))
            if (entries := entries + blocks[-1].to_live.nnz) > limit:
                raise InputError(refusal)
        live, final, *rewards = map(list, zip(*blocks, strict=True))
        return StepMatrices(stacked(live), stacked(final), *map(np.concatenate, rewards))

    def _block(self, states: Ints) -> StepMatrices:
        steps, every = self.steps(states), self.model.states
        row, rows = steps.state * every.layout.moves + steps.move, len(states) * every.layout.moves

        def matrix(chosen: Bools, width: int) -> csr_array:
            where = row[chosen].astype(np.int32), steps.next[chosen].astype(np.int32)
            return csr_array((steps.prob[chosen], where), shape=(rows, width))

        paid = steps.prob * steps.reward
        return StepMatrices(
            matrix(~steps.terminated, len(every)),
            matrix(steps.terminated, len(self._endings) + len(every.questions)),
            np.bincount(row, paid, rows).astype(float),
            np.bincount(row, paid * steps.terminated, rows).astype(float),
        )

    def _throws(self, states: Ints) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        """List steps within a turn as (pair, prob, next), the rest as (pair, close, ending, prob).

        A question is closed by any answer.
        """
        model, moves = self.model, self.model.states.layout.moves
        turns, hands = len(model.states.turns), len(model.throws.first)
        question = states.repeat(moves) - model.states.in_turns
        thrown, asked = np.flatnonzero(question < 0), np.flatnonzero(question >= 0)
        situation, turn = np.divmod(states[thrown // moves], turns)
        which, turn, prob = _entries(self._turn_steps, turn * moves + thrown % moves)
        pair, situation, over = thrown[which], situation[which], turn >= turns
        close = (situation * hands + turn - turns)[over]
        answers = model.answer_rows[question[asked], asked % moves]
        return (pair[~over], prob[~over], (situation * turns + turn)[~over]), (
            np.concatenate([pair[over], asked]),
            np.concatenate([close, len(self._endings) + question[asked]]),
            np.concatenate([self._endings[close], answers]),
            np.concatenate([prob[over], np.ones(len(asked))]),
        )


def _entries(matrix: csr_array, rows: Ints) -> tuple[Ints, Ints, Floats]:
    """The nonzero entries of these rows, as their places in `rows`, their columns and values."""
    chosen = matrix[rows]
    chosen.sum_duplicates()  # which SciPy 1.13.0 leaves undone
    entries = chosen.tocoo()
    kept = entries.data > 0
    return (
        entries.row[kept].astype(np.int64),
        entries.col[kept].astype(np.int64),
        entries.data[kept],
    )
