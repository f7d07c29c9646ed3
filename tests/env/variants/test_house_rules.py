"""Other numbers of throws, and holding one die of the cargo."""

import pytest

from scc_agents import equilibrium, evaluate, exploitability
from scc_env import Move, bots


def test_one_die_is_held_and_the_other_thrown(make):
    env = make("solo", reroll="either", throws=4)
    observation, info = env.reset(options={"dice": [6, 5, 4, 2, 5, 6, 3]})
    assert (observation[[1, 2, -1]].tolist(), info["action_mask"].tolist()) == ([3, 7, 5], [1] * 3)
    assert env.step(Move.ROLL_LOW)[0][[2, -1]].tolist() == [11, 6]
    assert env.step(Move.ROLL_LOW)[0][[2, -1]].tolist() == [9, 6]


def test_the_released_bots_play_as_before_and_picky_throws_one_die_well(make):
    plain, either = make(), make(reroll="either")
    for bot in bots.CHARACTERS:
        assert evaluate(bot, either).value == pytest.approx(evaluate(bot, plain).value, abs=1e-12)
    assert evaluate("picky", either).regret < 0.1 * evaluate("sharp", either).regret
    assert evaluate("picky", plain).value == evaluate("sharp", plain).value


@pytest.mark.parametrize("house", [{"reroll": "either"}, {"throws": 2}])
def test_the_equilibrium_under_house_rules(house):
    result = equilibrium(3, **house)
    assert result.converged and exploitability(result.policy, 3, **house) < 1e-9
    assert result.seat_values != pytest.approx(equilibrium(3).seat_values, abs=1e-4)
