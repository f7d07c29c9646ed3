import re

import gymnasium
import numpy as np
import pytest

from scc_agents import evaluate, solve
from scc_agents.evaluation import exact
from scc_env import Move


def nine(o):
    return o.cargo >= 9


@pytest.mark.parametrize("players", [4, 20])
@pytest.mark.parametrize("bot", [nine, "steady", "bar", "bold", "cautious"])
def test_three_fixes_close_most_of_a_simple_bots_regret(make, bot, players):
    result = evaluate(bot, make(players=players))
    assert len(result.fixes) == 3
    assert sum(fix.saves for fix in result.fixes) >= 0.8 * result.regret


def pasted(fixes, last_line):
    """The function of a student who does as the report says."""
    lines = [*(fix.code for fix in reversed(fixes)), last_line]
    exec("def play(o):\n" + "".join(f"    {line}\n" for line in lines), file := {"Move": Move})
    return file["play"]


NINE = "return o.cargo >= 9"


@pytest.mark.parametrize(
    ("settings", "last_line"),
    [
        ({}, NINE),
        ({"ties": "playoff", "players": 3}, "return o.cargo / 12"),
        ({"ties": "split", "players": 2, "seat": 1}, "return False"),
        ({"reroll": "either", "throws": 4, "players": 2}, NINE),
        ({"reroll": "either", "players": 2}, "return (0.25, 0.5, 0.25)"),
        ({"game": "solo", "reroll": "either"}, "return 0.5"),
        ({"id": "ShipCaptainCrewCheckup-v0"}, NINE),
        ({"game": "match", "rounds": 2}, NINE),
        ({"game": "race", "target": 8}, "return o.cargo >= o.point"),
        ({"game": "night", "pots": 1, "luck": -1, "players": 3}, NINE),
        ({"game": "night", "pots": 2, "players": 2}, "return o.cargo > 6 if o.cargo else Move(3)"),
        ({"game": "night", "pots": 1, "players": 2, "reroll": "either"}, "return Move.KEEP"),
    ],
    ids=str,
)
def test_pasting_each_fix_saves_exactly_what_it_says(make, settings, last_line):
    env = gymnasium.make(settings["id"]) if "id" in settings else make(**settings)
    result = evaluate(pasted([], last_line), env)
    value = result.value
    for count, fix in enumerate(result.fixes, 1):
        value += fix.saves
        after = evaluate(pasted(result.fixes[:count], last_line), env)
        assert after.value == pytest.approx(value, abs=1e-12)
        assert np.array_equal(after.probs, fix.policy.array)
        assert len(re.findall(r"^with | and | if |(?:keep|reroll|of) \d", fix.text)) <= 3
    assert value > result.value + result.regret / 2


def test_a_fix_too_small_to_matter_is_left_out(make):
    env = make()
    best = solve(env).policy
    result = evaluate(lambda o: abs(best(o) - 1e-6), env)
    assert 0 < result.regret < 1e-5 and result.fixes == []


def test_the_words_are_the_change(make):
    env = make()
    first, second, _ = evaluate("steady", env).fixes
    assert first.text == "reroll 9 or less if it does not beat the point"
    assert first.code == "if o.cargo <= 9 and o.cargo <= o.point: return Move.ROLL"
    assert second.text == "with no players to come, keep any cargo if it beats the point"

    def as_told(o):
        if o.after == 0 and o.cargo > o.point:
            return True
        return o.cargo >= 8 and not (o.cargo <= 9 and o.cargo <= o.point)

    assert evaluate(as_told, env).value == pytest.approx(evaluate(second.policy, env).value)


def test_a_planted_habit_is_undone_by_one_fix(make):
    env = make()
    best = solve(env).policy
    result = evaluate(lambda o: (o.after > 0 and o.cargo <= 3) or best(o), env)
    fix = result.fixes[0]
    assert (
        fix.saves > 0.99 * result.regret and "reroll" in fix.text
    )  # the plainest that comes close
    assert evaluate(best, env).fixes == []


def test_an_unlucky_player_is_told_to_sit_out(make):
    assert "sit out" in evaluate("sharp", make("night", pots=1, luck=-1)).fixes[0].text


def test_fixes_are_worked_out_only_when_asked(make, monkeypatch):
    monkeypatch.setattr(exact, "find_fixes", None)
    assert evaluate("bar", make()).mistakes
