"""A model that is too large to solve, in a form that is small enough to sample from."""

from dataclasses import dataclass

from scipy.sparse import csr_array

from scc_env.arrays import Floats, Ints
from scc_env.exact.turn import Throws
from scc_env.observations.layout import Layout


@dataclass(frozen=True, eq=False)
class LoopedModel:
    """A compact form of `ExactModel`, for opponents who see only the current round.

    The dice then fall alike at every node, so a round's *finish* is kept apart from its outcome.
    And an episode repeats one stretch of nodes, which is listed once: the last of the variant's
    fields also counts the `loops` still to go.
    """

    layout: Layout
    throws: Throws
    spots: Ints  # (spots, fields): what is seen of the round, in a turn and then in a question
    first_question: int  # among the spots
    fields: Ints  # (nodes, fields): the variant's own, once no loop is left
    openings: csr_array  # (nodes, spots)
    finishes: csr_array  # (spots × SCORES, finishes). A question's rows are stay, then sit out.
    ending_rows: Ints  # (nodes, finishes): the row of `endings`
    endings: csr_array  # (rows, outcomes)
    rewards: Floats  # (outcomes,)
    leads_to: Ints  # (outcomes,): a node, or END
    starts: Ints  # the nodes at which an episode starts, each as often
    loops_to: Ints  # (nodes,): where play goes instead while a loop is left, or the node itself
    loops: int
