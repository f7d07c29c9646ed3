"""Exact models of the environments. The solver and the vector env both read them."""

from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_array

from scc_env.exact.match import match_model
from scc_env.exact.model import Model, NoExactModel
from scc_env.exact.pot import pot_model
from scc_env.exact.turn import roll_matrix
from scc_env.game.rules import SCORES
from scc_env.situations import pot_situations
from scc_env.table import Table

__all__ = ["Model", "NoExactModel", "has_model", "model_of"]

_MODELS: WeakKeyDictionary[Table, Model] = WeakKeyDictionary()


def model_of(table: Table) -> Model:
    """The table's model, built on first use and kept for as long as the table is."""
    if table not in _MODELS:
        build = {"pot": pot_model, "solo": _solo_model, "match": match_model}[table.game]
        _MODELS[table] = build(table)
    return _MODELS[table]


def has_model(table: Table) -> bool:
    try:
        model_of(table)
    except NoExactModel:
        return False
    return True


def _solo_model(table: Table) -> Model:
    return Model(
        situations=pot_situations([(0, 0)]),
        roll=roll_matrix(table.luck),
        openings=csr_array(np.ones((1, 1))),
        endings=csr_array(np.eye(len(SCORES), len(SCORES) + 1, k=1)),
        payouts=np.array(SCORES, dtype=np.float64),
        starts={0: 0},
        tied=np.zeros((1, len(SCORES))),
    )
