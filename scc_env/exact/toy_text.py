"""The exact model as `P[s][a]` over the table's index, as in Gymnasium's toy-text envs."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from numbers import Integral

import numpy as np

from scc_env.arrays import Bools, Floats, Ints
from scc_env.exact.model import ExactModel
from scc_env.exact.reachable import closes
from scc_env.exact.single_steps import Stepper, Transitions
from scc_env.observations.index import Index

Outcomes = dict[int, list[tuple[float, int, float, bool]]]
BLOCK = 28  # states that are written out at once


class Dynamics(Mapping[int, Outcomes]):
    """`P[s][a]` lists `(prob, next, reward, terminated)`. It is written out as it is read."""

    def __init__(self, model: ExactModel, index: Index) -> None:
        self._model, self.index = model, index
        self._stepper = Stepper(model)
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
        """(observations,): the probability of each observation after a reset."""
        probs = self._model.start @ self._stepper.first_states
        possible = probs > 0
        return np.bincount(self._of_states[possible], probs[possible], len(self)).astype(float)

    def steps(self, live: Ints) -> Transitions:
        """Every step from these live states, numbered as in the index."""
        steps = self._stepper.steps(self._model.states.numbers(self.index.rows[live]))
        following, last = np.empty_like(steps.next), steps.terminated
        following[last] = self._of_closes[steps.next[last]]
        following[~last] = self._of_states[steps.next[~last]]
        return steps._replace(state=live[steps.state], next=following)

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
    def _of_states(self) -> Ints:
        return self.index.find(self._model.states.rows())

    @cached_property
    def _of_closes(self) -> Ints:
        return self.index.find(closes(self._model.states))
