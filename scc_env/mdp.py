"""The exact model multiplied out into the textbook form of a Markov decision process."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from scc_env.arrays import Floats
from scc_env.checks import InputError
from scc_env.exact.model import ExactModel, stacked
from scc_env.exact.turn import move_matrices
from scc_env.game.rules import SCORES
from scc_env.observations.layout import AnyObservation
from scc_env.policies.unwrapping import AnyEnv, table_of

MAX_ENTRIES = 30_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Tabular:
    """States are numbered as in `observations`, and actions as in `Move`.

    What a row of `transitions` lacks of 1 is the chance that the episode ends, so that
    `q[:, a] = rewards[:, a] + transitions[a] @ v` needs no discount and no terminal state.
    """

    observations: list[AnyObservation]
    start: Floats  # the chance of each state after reset()
    transitions: tuple[sparse.csr_array, ...]  # by action: state -> next state
    rewards: Floats  # expected, by state and action

    def __repr__(self) -> str:
        states, actions = self.rewards.shape
        entries = sum(each.nnz for each in self.transitions)
        return f"<Tabular: {states:,} states, {actions} actions, {entries:,} transitions>"


def steps(model: ExactModel) -> list[tuple[sparse.csr_array, sparse.csr_array]]:
    """For each move: (states, states) within the turn, and (states, outcomes) where it ends."""
    states, live = model.states, len(model.states.turns)
    to_score = np.eye(len(SCORES))[model.throws.scores]  # (hands, SCORES)
    scored = model.endings[: len(states.situations) * len(SCORES)]
    result = []
    for move, matrix in enumerate(move_matrices(model.throws, states.layout.house)):
        within = model.in_each_situation(matrix[:, :live])
        within.resize(len(states), len(states))
        ends = model.in_each_situation(matrix[:, live:] @ to_score) @ scored
        result.append((within, stacked([ends, model.endings[model.answer_rows[:, move]]])))
    return result


def tabular(env: AnyEnv) -> Tabular:
    """The environment's states, start, transitions and rewards, for your own value iteration."""
    table = table_of(env)
    model, first_states = table.exact_model, table.exact_model.first_states()
    moves, onward = steps(model), model.onward
    reached = np.diff(first_states.indptr)  # how many states each node leads to
    entries = sum(int(((ends @ onward > 0) @ reached).sum()) for _, ends in moves)
    if entries > MAX_ENTRIES:
        raise InputError(
            f"this table needs {entries:,} transitions, and tabular() stops at {MAX_ENTRIES:,}: "
            "use a smaller table, or scc_agents.solve, which has no need of them"
        )
    paid = np.stack([ends @ model.rewards for _, ends in moves], axis=1)
    return Tabular(
        observations=list(map(table.layout.named, model.states.rows().tolist())),
        start=model.start @ first_states,
        transitions=tuple(within + ends @ onward @ first_states for within, ends in moves),
        rewards=paid - model.costs(np.arange(len(paid))),
    )
