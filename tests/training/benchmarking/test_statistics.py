import numpy as np
import pytest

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
    assert statistics.probability_of_beating(ours, theirs) == (2.5 / 4 + 1) / 2


@pytest.mark.parametrize(("level", "steps"), [(6, 10), (4, 40), (1, None)])
def test_a_bot_is_passed_only_for_good(level, steps):
    assert statistics.steps_to_pass([10, 20, 30, 40], np.array([5, 2, 5, 1]), level) == steps
