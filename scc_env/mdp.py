"""An env as a textbook Markov decision process, in sparse matrices."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from scc_env.arrays import Floats, Ints
from scc_env.checks import InputError
from scc_env.exact.model import stacked
from scc_env.exact.single_steps import Stepper
from scc_env.observations.layout import AnyObservation
from scc_env.policies.unwrapping import AnyEnv, table_of

MAX_ENTRIES = 30_000_000
BLOCK = 1024  # states that are written out at once
SAMPLE = 256  # states by which a table that is far too large is refused at once
_TOO_LARGE = (
    f"this table needs too many transitions: tabular() stops at {MAX_ENTRIES:,}. "
    "Use a smaller table, or scc_agents.solve, which has no need of them"
)


@dataclass(frozen=True, eq=False, repr=False)
class Tabular:
    """States are numbered as in `observations`, and actions as in `Move`.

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
    some = np.random.default_rng(0).integers(count, size=SAMPLE)
    if _rows(stepper, some)[0].nnz * count / SAMPLE > 2 * MAX_ENTRIES:
        raise InputError(_TOO_LARGE)
    blocks, rewards, entries = [], [], 0
    for start in range(0, count, BLOCK):
        block, paid = _rows(stepper, np.arange(start, min(start + BLOCK, count)))
        if (entries := entries + block.nnz) > MAX_ENTRIES:
            raise InputError(_TOO_LARGE)
        blocks.append([block[move::moves] for move in range(moves)])
        rewards.append(paid)
    return Tabular(
        observations=list(map(table.layout.named, model.states.rows().tolist())),
        start=model.start @ stepper.first_states,
        transitions=tuple(stacked(list(each)) for each in zip(*blocks, strict=True)),
        rewards=np.concatenate(rewards).reshape(count, moves),
    )


def _rows(stepper: Stepper, states: Ints) -> tuple[sparse.csr_array, Floats]:
    """The transitions and the expected reward, with a row for each state and move."""
    steps, every = stepper.steps(states), stepper.model.states
    pairs, live = steps.state * every.layout.moves + steps.move, ~steps.terminated
    shape = (len(states) * every.layout.moves, len(every))
    where = pairs[live].astype(np.int32), steps.next[live].astype(np.int32)
    rewards = np.bincount(pairs, steps.prob * steps.reward, shape[0]).astype(float)
    return sparse.csr_array((steps.prob[live], where), shape=shape), rewards
