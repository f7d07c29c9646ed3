from collections import Counter

import pytest

from scc_agents import evaluate, solve
from scc_training.report.mistakes import list_mistakes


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
    words = "keeps 2 with one throw left and one player to come, in 3 positions (worst: "
    assert slip.text.startswith(words)
