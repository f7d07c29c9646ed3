import numpy as np
import pytest
from scipy import stats

from scc_training.benchmarking import statistics


def test_the_interquartile_mean_drops_a_quarter_at_each_end():
    assert statistics.iqm(np.array([100.0, 1, 2, 3]), np.array([4.0, 5, 6, -50])) == 3.5
    assert statistics.iqm(np.array([[9.0, 1, 2], [3, 3, 3]])).tolist() == [4, 3]


@pytest.mark.parametrize(("tasks", "seeds"), [(1, 5), (1, 10), (3, 5)])
@pytest.mark.parametrize("draw", ["normal", "lognormal"])
def test_intervals_cover(draw, tasks, seeds, monkeypatch):
    monkeypatch.setattr(statistics, "RESAMPLES", 500)
    sample = getattr(np.random.default_rng(0), draw)
    truth = statistics.iqm(*(sample(task / 2, 1, 100_000) for task in range(tasks)))
    low, high = statistics.interval([sample(task / 2, 1, (400, seeds)) for task in range(tasks)])
    assert 0.91 <= np.mean((low <= truth) & (truth <= high)) <= 0.995


def test_one_seed_gives_no_interval():
    assert statistics.interval([np.ones(5), np.ones(1)]) is None


def test_beating_is_counted_task_by_task_and_a_tie_is_half():
    ours, theirs = [np.array([1, 3]), np.array([10])], [np.array([2, 3]), np.array([20, 30])]
    assert statistics.probability_of_beating(ours, theirs).probability == (2.5 / 4 + 1) / 2


def test_a_clean_sweep_of_five_seeds_has_wilsons_interval():
    wilson = stats.binomtest(5, 5).proportion_ci(method="wilson")
    found = statistics.probability_of_beating([np.arange(5.0)], [np.arange(10.0, 17)])
    assert found == pytest.approx((1, wilson.low, wilson.high, 5), abs=1e-4)


@pytest.mark.parametrize(("tasks", "seeds"), [(1, 5), (3, 5), (1, 20)])
@pytest.mark.parametrize(("lead", "spread"), [(0, 1), (1, 1), (3, 1), (0, 0), (0.5, 0)])
def test_the_interval_of_beating_covers_whatever_the_spreads(tasks, seeds, lead, spread):
    ours, theirs = np.random.default_rng(0).normal(size=(2, 400, tasks, seeds))
    truth = stats.norm.cdf(lead / np.hypot(1, spread))
    found = map(statistics.probability_of_beating, spread * ours - lead, theirs)
    assert np.mean([each.low <= truth <= each.high for each in found]) >= 0.91


@pytest.mark.parametrize(("level", "steps"), [(6, 10), (4, 40), (1, None)])
def test_a_bot_is_passed_only_for_good(level, steps):
    assert statistics.steps_to_pass([10, 20, 30, 40], np.array([5, 2, 5, 1]), level) == steps
