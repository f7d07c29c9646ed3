import numpy as np
import pytest
from gymnasium.spaces import MultiDiscrete

from scc_training.learners.packing import pack, unpack_distinct


@pytest.mark.parametrize("count", [0, 1, 300, 50_000])  # the last overfills the hash table
@pytest.mark.parametrize("sizes", [[4, 3, 13], [1000] * 6])
def test_each_observation_comes_back_once(sizes, count):
    space = MultiDiscrete(sizes)
    observations = np.random.default_rng(0).integers(sizes, size=(count, len(sizes))).repeat(2, 0)
    packed = pack(observations, space)
    assert np.array_equal(packed, np.ravel_multi_index(observations.T, sizes))  # a Q table's keys
    distinct, rows = unpack_distinct(packed, space)
    assert np.array_equal(distinct[rows], observations) and len(distinct) == len(set(packed))
