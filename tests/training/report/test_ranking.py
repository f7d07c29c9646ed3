"""Policies whose values differ only by rounding are ranked as tied."""

from dataclasses import replace

import numpy as np

from scc_training import write_report
from scc_training.report.sections.ranking import leaderboard, ranks


def test_noise_changes_no_rank_and_no_order(make, tmp_path):
    policies = {"a": "bold", "b": "steady", "c": "threshold-8", "d": "optimal"}
    report = write_report(policies, make("solo"), tmp_path, episodes=100)
    rng = np.random.default_rng(0)

    def order(report):
        return [row[:2] for row in next(ranks(report)).rows], [
            r[0] for r in leaderboard(report).rows
        ]

    plain = order(report)
    assert plain[0] == [["1", "b"], ["1", "c"], ["1", "d"], ["4", "a"]]
    assert plain[1][0] == "optimal"
    for _ in range(10):
        noisy = [replace(e, value=e.value + rng.uniform(-1e-13, 1e-13)) for e in report.policies]
        assert order(replace(report, policies=noisy)) == plain


def test_a_threshold_bot_is_shown_only_if_it_is_the_best_bot(written):
    report = written("one").report
    assert "threshold" not in str(leaderboard(report).rows)
    better = [replace(e, value=0.3) if e.name == "threshold-9" else e for e in report.policies]
    assert leaderboard(replace(report, policies=better)).rows[0][0] == "threshold-9"
