import re
from collections import Counter
from types import SimpleNamespace

import pytest

from scc_agents import evaluate, solve
from scc_env import Move
from scc_training.report.data import Entry
from scc_training.report.mistakes import list_mistakes
from scc_training.report.sections.policy_play import mistake_lines


@pytest.mark.parametrize(
    ("game", "settings", "fields"),
    [
        ("pot", {"players": 3}, "rolls_left cargo after point leaders"),
        ("night", {"players": 2, "pots": 3}, "rolls_left cargo after point leaders"),
        ("race", {"target": 8}, "rolls_left cargo after"),
        ("match", {"rounds": 2}, "rolls_left cargo after"),
    ],
)
def test_mistakes_that_differ_only_in_a_counter_are_one(make, game, settings, fields):
    result = evaluate(lambda o: o.cargo >= 9, make(game, **settings))
    costs = Counter()
    for mistake in result.mistakes:
        costs[tuple(getattr(mistake.observation, name) for name in fields.split())] += mistake.cost
    slips, _ = list_mistakes(result)
    assert [slip.cost for slip in slips[:10]] == pytest.approx(
        [c for _, c in costs.most_common(10)]
    )
    assert sum(slip.cost for slip in slips) == pytest.approx(result.regret)
    assert sum(slip.count for slip in slips) == len(result.mistakes)
    assert len({slip.text.partition(", in ")[0] for slip in slips}) == len(slips)


def test_a_habit_all_through_a_night_is_one_line(make):
    env = make("night", players=2, pots=3)
    best = solve(env).policy
    habit = (3, 1, 2, 0, 0, 0, 1)
    result = evaluate(lambda o: (o[:7] == habit and not o.rides) or best(o), env)
    [slip], _ = list_mistakes(result)
    assert slip.text == (
        "keeps 2 with one throw left and one player to come, in 3 states "
        "(for example, in the last pot)"
    )
    slips, _ = list_mistakes(evaluate(lambda o: o[:7] == habit or best(o), env))
    assert re.fullmatch(r"keeps 2 with .* to come, in all \d+ such states", slips[0].text)


@pytest.mark.parametrize(("slip", "texts"), [(1e-5, 1), (0.5, 2)])
def test_mistakes_too_small_to_print_are_not_listed(make, slip, texts):
    def play(o):
        keeps = float(best(o) == Move.KEEP)
        return abs(keeps - (slip if (o.cargo, o.rolls_left) == (12, 1) else 1e-6))

    env = make("solo")
    best = solve(env).policy
    result = evaluate(play, env)
    slips, _ = list_mistakes(result)
    assert len(slips) == texts and sum(s.cost for s in slips) == pytest.approx(result.regret)
    report = SimpleNamespace(game="solo")
    lines = mistake_lines(Entry("", "policy", mistakes=slips), report)
    assert [line.startswith("rerolls 12") for line in lines] == [True] * (texts - 1)
