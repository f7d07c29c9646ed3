"""What a policy makes of an exact model: a Markov chain, and the value of every move."""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from scc_env.arrays import Floats
from scc_env.exact.model import ExactModel, scattered, stacked
from scc_env.exact.turn import turn_distribution
from scc_env.game.rules import SCORES


class Chain:
    """From node to node, under `probs`: (states, moves). `gamma` discounts every step."""

    def __init__(self, model: ExactModel, probs: Floats, gamma: float = 1.0) -> None:
        self.model = model
        self.odds = turn_distribution(model.throws, model.states.by_turn(probs), gamma)
        scores, width = self.odds.scores, model.endings.shape[0]
        turns = scattered(scores, np.arange(scores.size).reshape(scores.shape), width)
        answers = scattered(probs[model.states.in_turns :], model.answer_rows, width)
        outcomes = stacked([model.openings @ turns, answers]) @ model.endings
        self.outcomes = outcomes  # (nodes, outcomes): the probability of each
        onward = sparse.eye_array(model.nodes) - gamma * outcomes @ model.onward
        # In the order in which they lead to each other, the nodes make a matrix that is nearly
        # triangular, and factorising it adds no entries.
        self._order = connected_components(onward, connection="strong")[1].argsort()
        self._factors = splu(sparse.csc_array(onward[self._order][:, self._order]), "NATURAL")
        paid = outcomes @ model.rewards  # (nodes,)
        if model.roll_cost:
            costs = (model.states.by_turn(probs) * model.hand_costs).sum(axis=3)
            paid -= model.openings @ (self.odds.visits * costs).sum(axis=(1, 2))
        self.values: Floats = self._solve(paid)  # (nodes,)
        self.value = float(model.start @ self.values)

    def node_visits(self, start: Floats) -> Floats:
        """(nodes,): how often each is reached in an episode that starts so, replays included."""
        return self._solve(start, "T")

    def _solve(self, right: Floats, transposed: str = "N") -> Floats:
        result = np.empty(len(right))
        result[self._order] = self._factors.solve(right[self._order], transposed)
        return result

    @cached_property
    def visits(self) -> Floats:
        """(states,): how often each is met in an episode."""
        openings = self.model.openings
        opened, asked = np.split(self.node_visits(self.model.start), [openings.shape[0]])
        in_turns = (opened @ openings)[:, None, None] * self.odds.visits
        return np.concatenate([in_turns.ravel(), asked])


def action_values(
    model: ExactModel, node_values: Floats, gamma: float = 1.0, probs: Floats | None = None
) -> Floats:
    """(states, moves), working backwards through one turn from the value of what may follow it.

    The rest of the turn is played by `probs`, or else as well as it can be. An illegal move has
    the value of ROLL.
    """
    states, throws = model.states, model.throws
    by_row = model.endings @ (model.rewards + gamma * np.append(node_values, 0)[model.leads_to])
    by_score = by_row[: len(states.situations) * len(SCORES)].reshape(-1, len(SCORES))
    values = np.empty((len(states), states.layout.moves))
    values[states.in_turns :] = by_row[model.answer_rows]
    following = stopping = by_score[:, throws.scores]  # (situations, hands)
    for step in reversed(range(states.layout.house.throws - 1)):
        by_move = following @ throws.after.swapaxes(1, 2) + stopping * throws.keeps.T[:, None]
        if model.roll_cost:
            by_move -= model.hand_costs.T[:, None]
        states.by_turn(values)[:, step] = here = np.moveaxis(by_move, 0, 2)  # (.., hands, moves)
        played = by_move.max(0) if probs is None else (here * states.by_turn(probs)[:, step]).sum(2)
        following = gamma * played
    return values
