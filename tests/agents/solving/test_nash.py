from dataclasses import replace

import pytest

from scc_agents import equilibrium, evaluate, exploitability, load, solve
from scc_agents.solving import nash
from scc_env import bots
from scc_env.engine.table_setup import prepare


def test_reference_seat_values():
    expected = (0.243165038, 0.246875914, 0.251594005, 0.258365044)
    assert equilibrium(players=4, ties="ride").seat_values == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("ties", ["ride", "playoff", "split"])
@pytest.mark.parametrize("players", [2, 3, 4, 5, 6, 12])
def test_the_equilibrium_cannot_be_exploited(players, ties):
    result = equilibrium(players, ties)
    assert result.converged
    assert exploitability(result.policy, players, ties) < 1e-9
    assert sum(result.seat_values) == pytest.approx(1)


def test_exploitability_is_the_best_replys_gain():
    assert exploitability("bar") == pytest.approx(0.285988980 - 0.25, abs=1e-8)


def test_exploitability_of_a_policy_for_each_seat(make):
    seated, gains = ["bold", bots.bar, lambda o: o.cargo >= 7], []
    for seat, policy in enumerate(seated):
        env = make(seat=seat, opponents=seated[seat + 1 :] + seated[:seat], ties="split", throws=2)
        gains.append(evaluate(policy, env).regret)
    assert exploitability(seated, ties="split", throws=2) == pytest.approx(sum(gains) / 3)
    assert exploitability(["bar"] * 4) == exploitability("bar")
    with pytest.raises(ValueError, match="lists 3, but the table has 4 seats"):
        exploitability(seated, players=4)


def test_a_wrong_argument_is_named():
    with pytest.raises(ValueError, match="exploitability has no argument 'luck'"):
        exploitability("bar", luck=0.5)
    with pytest.raises(ValueError, match="equilibrium has no argument 'throw'"):
        equilibrium(throw=2)


def test_nash_by_name(make):
    policy = load("NASH", make(players=3))
    assert evaluate(policy, make(players=3, opponents=policy)).regret < 1e-9


def test_a_cycle_is_not_called_an_equilibrium(make, monkeypatch):
    replies = iter([bots.steady, bots.bold] * 9)

    def cycling(table):
        return replace(solve(table), policy=prepare(table, next(replies).rule))

    monkeypatch.setattr(nash, "solve", cycling)
    result = equilibrium()
    assert not result.converged and str(result).startswith("No equilibrium")
    assert result.exploitability == pytest.approx(solve(make(opponents="steady")).value - 0.25)
    with pytest.warns(UserWarning, match="cycle"):
        load("nash", make())
