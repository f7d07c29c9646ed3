import numpy as np
import pytest
from scipy.sparse import csr_array

from scc_env.sampling import alias
from scc_env.sampling.alias import AliasTable

FULL = 2**28


@pytest.mark.parametrize("source", [np.random.PCG64, np.random.MT19937])
def test_alias_tables_draw_each_rows_distribution(source):
    probs = np.array([[1, 0, 0, 0, 0], [0, 0.25, 0, 0.75, 0], [0.01, 0.09, 0.2, 0.3, 0.4]])
    table, generator = AliasTable(csr_array(probs)), np.random.Generator(source(0))
    for row, expected in enumerate(probs):
        counts = np.bincount(table.draw(np.full(1_000_001, row), generator), minlength=5)
        np.testing.assert_allclose(counts / counts.sum(), expected, atol=0.002)
        assert not counts[expected == 0].any()


def test_pairing_up_moves_no_probability_between_columns_or_rows():
    generator, width = np.random.default_rng(0), 16
    shapes = [np.full(width, skew) for skew in (0.02, 0.3, 5) for _ in range(100)]
    amounts = [generator.multinomial(width * FULL, generator.dirichlet(each)) for each in shapes]
    amounts = np.ravel([[FULL] * width, *amounts, [FULL, 0, 2 * FULL, FULL] * 4, [FULL] * width])
    own, partners = alias._pair_up(amounts, FULL)
    assert own.min() >= 0 and own.max() <= FULL
    assert np.array_equal(partners // width, np.arange(len(own)) // width)
    assert np.array_equal(own + np.bincount(partners, FULL - own, len(own)), amounts)
