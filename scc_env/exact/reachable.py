"""The observations that an exact model can give, an episode's last ones included."""

from weakref import WeakKeyDictionary

import numpy as np

from scc_env.arrays import Bools, Floats, Ints
from scc_env.exact.model import END, ExactModel
from scc_env.exact.turn import turn_distribution
from scc_env.game.rules import SCORES, Turn
from scc_env.observations.index import Index
from scc_env.observations.states import States, rows_of, turns

_WEIGHTS: WeakKeyDictionary[ExactModel, Floats] = WeakKeyDictionary()


def reachable_index(model: ExactModel) -> Index:
    weights, final = _reachable(model)
    rows = np.vstack([model.states.rows()[weights > 0], closes(model.states)[final]])
    return Index.of(model.states.layout, rows)  # in which sitting out can look just like a bust


def state_weights(model: ExactModel) -> Floats:
    """(states,): about how often random play meets each state's situation. It is 0 for never."""
    if model not in _WEIGHTS:
        _WEIGHTS[model] = _reachable(model)[0]
    return _WEIGHTS[model]


def closes(states: States) -> Ints:
    """The rows with which a turn can end: each situation's finished hands, then the questions."""
    house = states.layout.house
    asked = [rows_of((Turn(0),), states.questions, house)] if len(states.questions) else []
    return np.vstack([rows_of(turns(house)[len(states.turns) :], states.situations, house), *asked])


def ending_rows(model: ExactModel) -> Ints:
    """The row of the model's endings for each situation's finished hands."""
    situations = np.arange(len(model.states.situations))
    return np.asarray(len(SCORES) * situations[:, None] + model.throws.scores).ravel()


def _reachable(model: ExactModel) -> tuple[Floats, Bools]:
    """`state_weights`, and a mask of the closes that can end an episode.

    It follows random play from node to node, until a step comes to no new node.
    """
    states, openings, onward = model.states, model.openings.shape[0], model.endings @ model.onward
    legal = states.by_turn(states.legal())[:1]
    scores = turn_distribution(model.throws, legal / legal.sum(axis=3, keepdims=True)).scores

    def ending_probs(nodes: Floats) -> Floats:
        scored = np.outer(nodes[:openings] @ model.openings, scores)
        return np.concatenate([scored.ravel(), nodes[openings:].repeat(2) / 2])

    visits, arriving = np.zeros(model.nodes), model.start
    while arriving[visits == 0].any():
        visits += arriving
        arriving = ending_probs(arriving) @ onward
    last = (ending_probs(visits) > 0) & (model.endings @ (1.0 * (model.leads_to == END)) > 0)
    in_turns = (visits[:openings] @ model.openings).repeat(len(states.turns))
    return (
        np.concatenate([in_turns, visits[openings:]]),
        np.concatenate([last[ending_rows(model)], last[model.answer_rows].any(axis=1)]),
    )
