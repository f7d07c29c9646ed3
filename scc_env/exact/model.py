"""The sparse matrices that make up an exact model. docs/architecture.md shows a small example."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from scc_env.arrays import Floats, Ints
from scc_env.checks import InputError
from scc_env.exact.turn import Throws
from scc_env.game.rules import SCORES, Move
from scc_env.observations.states import States

END = -1  # where an outcome leads if the episode is over


class NoExactModel(InputError):
    """This table can be played and simulated, but not valued exactly."""


@dataclass(frozen=True, eq=False)
class ExactModel:
    """An episode as a chain of the agent's turns, joined by random transitions.

    An *opening* is the start of a round. It leads to the situation that the agent faces. The
    agent's turn, which follows `throws` whatever the situation, ends in a score. From there the
    round ends in an *outcome*: a reward, and the *node* that comes next. The nodes are the
    openings and then the questions, whose answers lead to outcomes too. Passing through them keeps
    the model small: no row joins the end of one turn to all the ways that the next can start.
    """

    states: States
    throws: Throws
    openings: csr_array  # (openings, situations)
    endings: csr_array  # (situations × SCORES, then questions × (stay, sit out); outcomes)
    rewards: Floats  # (outcomes,)
    leads_to: Ints  # (outcomes,): a node, or END
    starts: dict[int, int]  # the first opening of an episode, by seat
    firsts: (
        Floats  # (situations, SCORES, 2): the probability of coming first alone, and of sharing it
    )
    roll_cost: float = 0.0  # of each step that throws dice, beside the outcomes' rewards

    @property
    def nodes(self) -> int:
        return int(self.openings.shape[0]) + len(self.states.questions)

    @property
    def start(self) -> Floats:
        """(nodes,): the probability that an episode starts at each node."""
        probs = np.zeros(self.nodes)
        probs[list(self.starts.values())] = 1 / len(self.starts)
        return probs

    @property
    def onward(self) -> csr_array:
        """(outcomes, nodes): 1 where an outcome leads to a node."""
        return scattered(1.0 * (self.leads_to != END)[:, None], self.leads_to[:, None], self.nodes)

    @property
    def answer_rows(self) -> Ints:
        """(questions, moves): the row of `endings` that each move leads to."""
        first = len(self.states.situations) * len(SCORES)
        sits_out = np.arange(self.states.layout.moves) == Move.SIT_OUT
        return np.asarray(first + 2 * np.arange(len(self.states.questions))[:, None] + sits_out)

    @property
    def hand_costs(self) -> Floats:
        """(hands, moves): what each move costs."""
        return self.roll_cost * (1 - self.throws.keeps)

    def costs(self, states: Ints) -> Floats:
        """(states, moves): what each move costs in these states."""
        return self.hand_costs[states % len(self.hand_costs)]

    def in_each_situation(self, matrix: Floats) -> csr_array:
        """Repeat a matrix over turns down the diagonal, once for each situation."""
        identity = sparse.eye_array(len(self.states.situations))
        return sparse.kron(identity, csr_array(matrix), format="csr")

    def first_states(self) -> csr_array:
        """(nodes, states): an opening leads through the first throw, and a question to itself."""
        first = np.pad(self.throws.first, (0, len(self.states.turns) - len(self.throws.first)))
        thrown = sparse.kron(self.openings, csr_array(first[None]), format="csr")
        asked = csr_array(np.eye(len(self.states.questions)))
        return csr_array(sparse.block_diag([thrown, asked], format="csr"))


def scattered(probs: Floats, columns: Ints, width: int) -> csr_array:
    """A matrix whose row i has `probs[i, j]` added at `columns[i, j]`, for every j."""
    rows, entries = np.nonzero(probs)
    where = (rows, columns[rows, entries])
    return csr_array((probs[rows, entries], where), shape=(len(probs), width))


def stacked(blocks: list[csr_array]) -> csr_array:
    return csr_array(sparse.vstack(blocks, format="csr"))


def diagonal(blocks: list[csr_array]) -> csr_array:
    return csr_array(sparse.block_diag(blocks, format="csr"))
