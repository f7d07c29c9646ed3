"""The observations that an exact model can give, an episode's last ones included."""

import numpy as np

from scc_env.arrays import Bools, Ints
from scc_env.exact.model import END, ExactModel
from scc_env.game.rules import SCORES, Turn
from scc_env.observations.index import Index
from scc_env.observations.states import States, rows_of, turns


def reachable_index(model: ExactModel) -> Index:
    live, final = _reachable(model)
    rows = np.vstack([model.states.rows()[live], closes(model.states)[final]])
    return Index.of(model.states.layout, rows)  # in which sitting out can look just like a bust


def closes(states: States) -> Ints:
    """The rows with which a turn can end: each situation's finished hands, then the questions."""
    house = states.layout.house
    asked = [rows_of((Turn(0),), states.questions, house)] if len(states.questions) else []
    return np.vstack([rows_of(turns(house)[len(states.turns) :], states.situations, house), *asked])


def ending_rows(model: ExactModel) -> Ints:
    """The row of the model's endings for each situation's finished hands."""
    situations = np.arange(len(model.states.situations))
    return np.asarray(len(SCORES) * situations[:, None] + model.throws.scores).ravel()


def _reachable(model: ExactModel) -> tuple[Bools, Bools]:
    """Masks of the states that can be reached, and of the closes that can end an episode."""
    openings, onward = model.openings.shape[0], model.endings @ model.onward
    nodes, known = model.start > 0, -1
    while nodes.sum() > known:
        known = nodes.sum()
        situations, questions = nodes[:openings] @ model.openings > 0, nodes[openings:]
        endings = np.concatenate([situations.repeat(len(SCORES)), questions.repeat(2)])
        nodes |= endings @ onward > 0
    last = endings & (model.endings @ (1.0 * (model.leads_to == END)) > 0)
    return (
        np.concatenate([situations.repeat(len(model.states.turns)), questions]),
        np.concatenate([last[ending_rows(model)], last[model.answer_rows].any(axis=1)]),
    )
