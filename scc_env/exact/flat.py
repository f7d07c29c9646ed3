"""The exact model multiplied out into the textbook form of a Markov decision process."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from scc_env.arrays import Floats
from scc_env.exact import model_of
from scc_env.exact.turn import HAND_SCORE, LIVE_TURNS, TURNS, move_matrices
from scc_env.game.rules import SCORES
from scc_env.observation import AnyObservation, named
from scc_env.unwrap import table_of

MAX_ENTRIES = 30_000_000


@dataclass(frozen=True, eq=False)
class Tabular:
    """States are numbered as in `observations`, and the actions are ROLL (0) and KEEP (1).

    What a row of `transitions` lacks of 1 is the chance that the episode ends, so that
    `q[:, a] = rewards[:, a] + transitions[a] @ v` needs no discount and no terminal state.
    """

    observations: list[AnyObservation]
    start: Floats  # the chance of each state after reset()
    transitions: tuple[sparse.csr_array, sparse.csr_array]  # by action: state -> next state
    rewards: Floats  # expected, by state and action


def tabular(env: object) -> Tabular:
    """The environment's states, start, transitions and rewards, for your own value iteration."""
    model = model_of(table_of(env))
    openings = model.openings.shape[0]
    opening_states = model.opening_states()

    moves = move_matrices(model.roll)
    to_score = moves[:, :, LIVE_TURNS:] @ np.eye(len(SCORES))[HAND_SCORE]
    ends = [model.in_each_situation(scores) @ model.endings for scores in to_score]
    entries = sum(
        int(((end[:, :openings] > 0) @ np.diff(opening_states.indptr)).sum()) for end in ends
    )
    if entries > MAX_ENTRIES:
        raise ValueError(
            f"this table needs {entries:,} transitions, and tabular() stops at {MAX_ENTRIES:,}: "
            "use fewer players or rounds, or scc_agents.solve, which has no need of them"
        )
    roll, keep = (
        model.in_each_situation(move[:, :LIVE_TURNS]) + end[:, :openings] @ opening_states
        for move, end in zip(moves, ends, strict=True)
    )
    turns = TURNS[:LIVE_TURNS].tolist()
    return Tabular(
        observations=[named(turn + row) for row in model.situations.tolist() for turn in turns],
        start=model.start @ opening_states,
        transitions=(roll, keep),
        rewards=np.stack([end[:, openings:] @ model.payouts for end in ends], axis=1),
    )
