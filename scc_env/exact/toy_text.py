"""The exact model as Gymnasium's toy-text envs hold theirs: `P[s][a]`, over the table's index."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from scc_env.arrays import Bools, Floats, Ints
from scc_env.exact.model import END, ExactModel
from scc_env.exact.reachable import closes, ending_rows
from scc_env.exact.turn import move_matrices
from scc_env.observations.index import Index

Outcomes = dict[int, list[tuple[float, int, float, bool]]]
BLOCK = 28  # states that are written out at once


class Transitions(NamedTuple):
    """One entry for each thing that a step can do. States are numbered as in the index."""

    state: Ints
    move: Ints
    chance: Floats
    next: Ints
    reward: Floats
    terminated: Bools


def transitions(model: ExactModel, index: Index) -> Transitions:
    """Every step from every live state. A large table has hundreds for each state and move."""
    dynamics = Dynamics(model, index)
    return dynamics.steps(np.flatnonzero(dynamics.index.live))


class Dynamics(Mapping[int, Outcomes]):
    """`P[s][a]` lists `(chance, next, reward, terminated)`. It is written out as it is read."""

    def __init__(self, model: ExactModel, index: Index) -> None:
        self._model, self.index = model, index
        self._first_states = self._model.first_states()
        self._written: dict[int, Outcomes] = {}

    def __repr__(self) -> str:
        return f"<P[s][a] for {len(self):,} states and {self.index.layout.moves} actions>"

    def __len__(self) -> int:
        return len(self.index)

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __getitem__(self, state: int) -> Outcomes:
        if state not in self._written:
            if not isinstance(state, Integral) or not 0 <= int(state) < len(self):
                raise KeyError(state)
            self._write(np.arange(state, min(state + BLOCK, len(self))))
        return self._written[state]

    def start(self) -> Floats:
        """(observations,): the chance of each after a reset."""
        probs = self._model.start @ self._first_states
        possible = probs > 0
        return np.bincount(self._of_states[possible], probs[possible], len(self)).astype(float)

    def steps(self, live: Ints) -> Transitions:
        """Every step from these live states."""
        model, moves = self._model, self.index.layout.moves
        states = model.states.numbers(self.index.rows[live])
        # Until the end, `pair` is the place in `live` times `moves`, plus the move.
        within, (pair, close, ending, chance) = self._throws(states)
        parts = [(*within, 0.0, False)]

        # An episode's last observation shows the dice, so each close has its own way to end.
        which, outcome, odds = _entries(model.endings, ending)
        pair, close, chance = pair[which], close[which], chance[which] * odds
        last = model.leads_to[outcome] == END
        paid = model.rewards[outcome[last]]
        parts.append((pair[last], chance[last], self._of_closes[close[last]], paid, True))

        # Where it goes on, the dice that led to an outcome are forgotten.
        shape = (len(states) * moves, len(model.rewards))
        onward = csr_array((chance[~last], (pair[~last], outcome[~last])), shape=shape)
        pair, outcome, chance = _entries(onward, np.arange(shape[0]))
        which, state, odds = _entries(self._first_states, model.leads_to[outcome])
        paid = model.rewards[outcome[which]]
        parts.append((pair[which], chance[which] * odds, self._of_states[state], paid, False))

        columns = zip(*(np.broadcast_arrays(*part) for part in parts), strict=True)
        pair, chance, following, paid, last = map(np.concatenate, columns)
        rewards = paid - model.costs(states).ravel()[pair]
        return Transitions(live[pair // moves], pair % moves, chance, following, rewards, last)

    def _throws(self, states: Ints) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        """Steps within a turn as (pair, chance, next), and others as (pair, close, ending, chance).

        A question is closed by any answer.
        """
        model, moves = self._model, self.index.layout.moves
        turns, hands = len(model.states.turns), len(model.throws.first)
        question, pairs = (
            states.repeat(moves) - model.states.in_turns,
            np.arange(len(states) * moves),
        )
        thrown, asked = pairs[question < 0], pairs[question >= 0]
        situation, turn = np.divmod(states[thrown // moves], turns)
        which, turn, chance = _entries(self._turn_steps, turn * moves + thrown % moves)
        pair, situation, over = thrown[which], situation[which], turn >= turns
        close = (situation * hands + turn - turns)[over]
        return (pair[~over], chance[~over], self._of_states[(situation * turns + turn)[~over]]), (
            np.concatenate([pair[over], asked]),
            np.concatenate([close, len(self._endings) + question[asked]]),
            np.concatenate(
                [self._endings[close], model.answer_rows[question[asked], asked % moves]]
            ),
            np.concatenate([chance[over], np.ones(len(asked))]),
        )

    def _write(self, states: Ints) -> None:
        moves, live = range(self.index.layout.moves), self._live[states]
        # As in FrozenLake, a final state leads to itself, and pays nothing.
        block: dict[int, Outcomes] = {
            state: {move: [] if goes_on else [(1.0, state, 0.0, True)] for move in moves}
            for state, goes_on in zip(states.tolist(), live.tolist(), strict=True)
        }
        if live.any():
            state, move, *rest = (column.tolist() for column in self.steps(states[live]))
            for s, a, entry in zip(state, move, zip(*rest, strict=True), strict=True):
                block[s][a].append(entry)
        self._written.update(block)

    @cached_property
    def _live(self) -> Bools:
        return self.index.live

    @cached_property
    def _endings(self) -> Ints:
        return ending_rows(self._model)

    @cached_property
    def _turn_steps(self) -> csr_array:
        """(unfinished turns × moves, all turns)."""
        by_turn = move_matrices(self._model.throws, self.index.layout.house).swapaxes(0, 1)
        return csr_array(by_turn.reshape(-1, by_turn.shape[2]))

    @cached_property
    def _of_states(self) -> Ints:
        return self.index.find(self._model.states.rows())

    @cached_property
    def _of_closes(self) -> Ints:
        return self.index.find(closes(self._model.states))


def _entries(matrix: csr_array, rows: Ints) -> tuple[Ints, Ints, Floats]:
    """What is not 0 in these rows: the place in `rows`, the column and the value."""
    chosen = matrix[rows]
    chosen.sum_duplicates()  # which SciPy 1.13.0 leaves undone
    entries = chosen.tocoo()
    kept = entries.data > 0
    return (
        entries.row[kept].astype(np.int64),
        entries.col[kept].astype(np.int64),
        entries.data[kept],
    )
