"""Every case of the benchmark, on one seed."""

import pytest

from benchmarks.update_checks import IN_LOSSES, IN_TARGETS, RIGHT
from scc_agents.checking.catalog import FAULTS


@pytest.mark.parametrize("case", [*RIGHT, *IN_TARGETS, *IN_LOSSES], ids=str)
def test_the_verdict_is_the_expected_one(case):
    assert set(case.run(seed=0).split(", ")) == set(case.expected.split(", "))


def test_every_fault_has_its_record():
    assert all(all(vars(fault).values()) for fault in FAULTS.values())
