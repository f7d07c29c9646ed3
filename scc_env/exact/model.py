"""The form that every exact model takes."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, eye_array, kron

from scc_env.arrays import Floats, Ints
from scc_env.exact.turn import LIVE_TURNS


class NoExactModel(ValueError):
    """This table can be played and simulated, but not valued exactly."""


@dataclass(frozen=True, eq=False)
class Model:
    """An episode as a chain of the agent's turns, joined by two kinds of chance node.

    An *opening* is the start of a round. It leads to the situation that the agent faces. The
    agent's turn, which follows `roll` whatever the situation, ends in a score. From there the
    round ends in another opening or in a payout. Passing through these nodes keeps the model
    small: no row joins the end of one turn to all the ways that the next can start.
    """

    situations: Ints  # one row each: an observation without its first three fields
    roll: Floats  # see `roll_matrix`
    openings: csr_array  # opening -> situation
    endings: csr_array  # situation and score -> the openings, then the payouts
    payouts: Floats
    starts: dict[int, int]  # the opening of an episode, by seat
    tied: Floats  # by situation and score, the chance of sharing first place in what this decides

    @property
    def start(self) -> Floats:
        """The chance that an episode starts at each opening."""
        chances = np.zeros(self.openings.shape[0])
        chances[list(self.starts.values())] = 1 / len(self.starts)
        return chances

    def in_each_situation(self, matrix: Floats) -> csr_array:
        """Repeat a matrix over turns down the diagonal, once for each situation."""
        return kron(eye_array(len(self.situations)), csr_array(matrix), format="csr")

    def opening_states(self) -> csr_array:
        """From each opening, through the agent's first throw, to each situation and live turn."""
        first_throw = np.pad(self.roll[:1], ((0, 0), (0, LIVE_TURNS - len(self.roll))))
        return kron(self.openings, csr_array(first_throw), format="csr")


def scattered(chances: Floats, columns: Ints, width: int) -> csr_array:
    """A matrix whose row i has `chances[i, j]` added at `columns[i, j]`, for every j."""
    rows, entries = np.nonzero(chances)
    where = (rows, columns[rows, entries])
    return csr_array((chances[rows, entries], where), shape=(len(chances), width))
