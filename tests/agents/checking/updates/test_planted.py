"""Each planted fault that a check can see gets its verdict, on one seed."""

import pytest

from scc_agents.checking.catalog import FAULTS
from tests.agents.checking.planted.update_cases import AROUND_UPDATES, IN_LOSSES, IN_TARGETS, RIGHT

SEEN = [case for case in (*IN_TARGETS, *IN_LOSSES, *AROUND_UPDATES) if case.expected != "sound"]


@pytest.mark.parametrize("case", [*RIGHT, *SEEN], ids=str)
def test_the_verdict_is_the_expected_one(case):
    assert set(case.run(seed=0).split(", ")) == set(case.expected.split(", "))


def test_every_fault_has_its_record():
    assert all(all(vars(fault).values()) for fault in FAULTS.values())
