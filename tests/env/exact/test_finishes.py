import numpy as np
import pytest

from scc_env.exact.finishes import finishes_without_agent


def test_when_all_the_others_bust_the_earliest_of_them_is_first_among_the_best(make):
    table = make("night", pots=1).unwrapped.table
    [probs] = finishes_without_agent(table, (1, 2, 3), np.array([[9, 0]]))
    assert probs.sum() == pytest.approx(1) and probs[0, 3] > 0.46**3
    assert not probs[1:, 3].any()
