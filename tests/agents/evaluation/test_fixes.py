import re

import pytest

from scc_agents import evaluate, solve
from scc_agents.evaluation import exact as evaluation


def nine(o):
    return o.cargo >= 9


@pytest.mark.parametrize("players", [4, 20])
@pytest.mark.parametrize("bot", [nine, "steady", "bar", "bold", "cautious"])
def test_three_fixes_close_most_of_a_simple_bots_regret(make, bot, players):
    result = evaluate(bot, make(players=players))
    assert len(result.fixes) == 3
    assert sum(fix.saves for fix in result.fixes) >= 0.8 * result.regret


@pytest.mark.parametrize(
    "settings",
    [
        {"ties": "playoff"},
        {"reroll": "either", "throws": 4},
        {"game": "match", "rounds": 2},
        {"game": "race", "target": 13},
        {"game": "night", "pots": 1, "luck": -1},
    ],
)
def test_each_fix_saves_exactly_what_it_says_on_top_of_the_one_before(make, settings):
    env = make(**settings)
    result = evaluate(nine, env)
    value = result.value
    for fix in result.fixes:
        value += fix.saves
        assert fix.saves > 0 and evaluate(fix.policy, env).value == pytest.approx(value, abs=1e-12)
        assert len(re.findall(r"^with | and | if |(?:keep|reroll|of) \d", fix.text)) <= 3
    assert value > result.value + result.regret / 2


def test_the_words_are_the_change(make):
    env = make()
    first, second, _ = evaluate("steady", env).fixes
    assert first.text == "reroll 9 or less if it does not beat the point"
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
    monkeypatch.setattr(evaluation, "find_fixes", None)
    assert evaluate("bar", make()).mistakes
