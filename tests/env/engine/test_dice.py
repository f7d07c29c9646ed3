import numpy as np
import pytest

from scc_env.engine.dice import Dice


@pytest.mark.parametrize("luck", [0.0, -0.4])
def test_sorting_changes_only_the_order_of_a_throw(luck):
    ordered, loose = (Dice(np.random.default_rng(0), sort=sort) for sort in (True, False))
    pairs = [(ordered.throw(n, luck), loose.throw(n, luck)) for n in [5, 4, 3, 2] * 100]
    assert all(list(one) == sorted(other, reverse=True) for one, other in pairs)
    assert any(one != other for one, other in pairs)


def test_a_script_keeps_its_order():
    assert Dice(np.random.default_rng(0), [1, 6, 3]).throw(3) == (1, 6, 3)
