import numpy as np
import pytest

from scc_env.checks import InputError
from scc_env.exact import single_steps
from scc_env.exact.reachable import closes
from scc_env.exact.single_steps import Stepper


@pytest.mark.parametrize(
    "settings",
    [
        {"players": 2, "reroll": "either"},
        {"game": "match", "rounds": 2, "throws": 2},
        {"game": "night", "pots": 2, "players": 2, "throws": 2},
    ],
)
def test_the_matrices_hold_each_step_that_P_lists(make, settings, monkeypatch):
    monkeypatch.setattr(single_steps, "BLOCK", 7)
    env = make(observation="index", **settings).unwrapped
    model, index = env.table.exact_model, env.table.index
    chosen = np.random.default_rng(0).choice(np.flatnonzero(index.live), 30)
    steps = Stepper(model).matrices(model.states.numbers(index.rows[chosen]), 10**6, "")
    columns = index.find(np.vstack([model.states.rows(), closes(model.states)]))
    rows = np.hstack([steps.to_live.toarray(), steps.to_final.toarray()])
    listed = [outcomes for state in chosen for outcomes in env.P[state].values()]
    for row, reward, final_reward, outcomes in zip(rows, *steps[2:], listed, strict=True):
        prob, following, paid, ends = map(np.array, zip(*outcomes, strict=True))
        found = np.bincount(columns[row > 0], row[row > 0])
        np.testing.assert_allclose(found, np.bincount(following, prob), atol=1e-12)
        assert (row.sum(), reward, final_reward) == pytest.approx(
            (1, prob @ paid, prob @ (paid * ends))
        )


def test_the_limit_counts_the_transitions_that_go_on(make):
    stepper = Stepper(make(players=2).unwrapped.table.exact_model)
    states = np.arange(len(stepper.model.states))
    entries = stepper.matrices(states, 10**6, "").to_live.nnz
    assert stepper.matrices(states, entries, "").to_live.nnz == entries
    for limit in (entries - 1, 10):
        with pytest.raises(InputError, match="too large"):
            stepper.matrices(states, limit, "too large")
