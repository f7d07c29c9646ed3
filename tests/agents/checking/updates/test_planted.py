"""Each planted fault that a check can see gets its verdict, on one seed."""

import pytest

from scc_agents.checking.catalog import FAULTS
from tests.agents.checking.planted.update_cases import IN_LOSSES, IN_TARGETS, RIGHT

# A learner's own next values and rewards already hold these faults, so they need its critic.
NEED_THE_CRITIC = ("replay: reset stored", "gae: last reward only")
SEEN = [case for case in (*IN_TARGETS, *IN_LOSSES) if case.expected != "sound"]


@pytest.mark.parametrize("case", [*RIGHT, *SEEN], ids=str)
def test_the_verdict_is_the_expected_one(case):
    said = case.run(seed=0, own_numbers=str(case) not in NEED_THE_CRITIC)
    assert set(said.split(", ")) == set(case.expected.split(", "))


@pytest.mark.parametrize("case", IN_TARGETS, ids=str)
def test_a_critic_names_the_same_faults_and_proves_no_others(case):
    said, named = case.run(seed=1, own_numbers=False), set(case.expected.split(", ")) & set(FAULTS)
    assert set(said.split(", ")) == named if named else said in ("sound", "inconclusive")


def test_every_fault_has_its_record():
    assert all(all(vars(fault).values()) for fault in FAULTS.values())
