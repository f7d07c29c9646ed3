import numpy as np
import pytest

from scc_env.words import SHARES
from scc_training.report.curve_reading import read_curve

# For each reading, a regret by the share of training that is done, and the noise upon it.
CURVES = [
    ("still falling", lambda t: 0.003 / t, 0.05),
    ("still falling", lambda t: 0.04 - 0.02 * t, 0.01),
    ("level", lambda t: 0.03 + 0 * t, 0.01),
    ("level", lambda t: np.where(t < 0.65, 0.04, 0.01), 0),  # It fell, but has stopped.
    ("level", lambda t: 1e-5 + 0 * t, 0.3),  # So near the optimum, noise is nothing.
    ("level", lambda t: 0 * t, 0),
    ("noisy", lambda t: 0.02 + 0 * t, 0.15),
    ("rising", lambda t: 0.01 + 0.03 * t, 0.02),
]


@pytest.mark.parametrize(("checkpoints", "seeds"), [(20, 1), (20, 5), (200, 1)])
@pytest.mark.parametrize(("shape", "regret", "noise"), CURVES)
def test_a_curve_is_read_alike_whatever_its_checkpoints_and_seeds(
    shape, regret, noise, checkpoints, seeds
):
    line = regret(np.arange(1, checkpoints + 1)[:, None] / checkpoints)
    curves = line * np.random.default_rng(0).lognormal(0, noise, (40, checkpoints, seeds))
    right = [f"the curve is {shape}." in read_curve(each, 0.05, SHARES) for each in curves]
    assert np.mean(right) >= 0.95


def test_the_reading_gives_the_ends_of_the_second_half_or_says_that_it_cannot():
    regrets = np.arange(10, 0, -1)[:, None] / 100
    assert "from 6.000 pp to 1.000 pp" in read_curve(regrets, 0.05, SHARES)
    assert "too few checkpoints" in read_curve(regrets[:7], 0.05, SHARES)
