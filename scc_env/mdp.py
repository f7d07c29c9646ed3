"""An env as a textbook Markov decision process, in sparse matrices."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from scc_env.arrays import Floats
from scc_env.exact.single_steps import Stepper
from scc_env.observations.layout import AnyObservation
from scc_env.policies.unwrapping import AnyEnv, table_of

MAX_ENTRIES = 30_000_000
_TOO_LARGE = (
    f"this table needs too many transitions: tabular() stops at {MAX_ENTRIES:,}. "
    "Use a smaller table, or scc_agents.solve, which has no need of them"
)


@dataclass(frozen=True, eq=False, repr=False)
class Tabular:
    """An MDP whose states are numbered as in `observations`, and whose actions as in `Move`.

    What a row of `transitions` lacks of 1 is the probability that the episode ends, so that
    `q[:, a] = rewards[:, a] + transitions[a] @ v` needs no discount and no terminal state.
    """

    observations: list[AnyObservation]
    start: Floats  # the probability of each state after reset()
    transitions: tuple[sparse.csr_array, ...]  # by action: state -> next state
    rewards: Floats  # expected, by state and action

    def __repr__(self) -> str:
        states, actions = self.rewards.shape
        entries = sum(each.nnz for each in self.transitions)
        return f"<Tabular: {states:,} states, {actions} actions, {entries:,} transitions>"


def tabular(env: AnyEnv) -> Tabular:
    """The environment's states, start, transitions and rewards, for your own value iteration."""
    table = table_of(env)
    model, stepper = table.exact_model, Stepper(table.exact_model)
    count, moves = len(model.states), table.layout.moves
    steps = stepper.matrices(np.arange(count), MAX_ENTRIES, _TOO_LARGE)
    return Tabular(
        observations=list(table.layout.each_named(model.states.rows())),
        start=model.start @ stepper.first_states,
        transitions=tuple(steps.to_live[move::moves] for move in range(moves)),
        rewards=steps.rewards.reshape(count, moves),
    )
