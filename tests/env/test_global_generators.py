import random

import numpy as np
import pytest
import torch

from scc_env.global_generators import global_generators_kept, seed_global_generators


def draws():
    return random.random(), np.random.random(), torch.rand(()).item()  # noqa: NPY002


def test_a_block_that_reseeds_and_fails_leaves_every_generator_as_it_was():
    seed_global_generators(2**40)
    expected = draws()
    seed_global_generators(2**40)
    with pytest.raises(OSError), global_generators_kept():
        seed_global_generators(1)
        assert not set(draws()) & set(expected)
        raise OSError
    assert draws() == expected
