import re
from dataclasses import replace

import numpy as np
import pytest

from scc_agents import evaluate, solve
from scc_env import Move
from scc_env.policies.unwrapping import table_of
from scc_training.report.data import Entry
from scc_training.report.mistakes import list_mistakes
from scc_training.report.sections.policy_play import strategy
from scc_training.report.strategy_charts import exact_charts, plain_charts

TABLES = [
    ("pot", {"players": 20}),
    ("pot", {"players": 3, "ties": "playoff", "throws": 4}),
    ("pot", {"players": 2, "reroll": "either"}),
    ("match", {"rounds": 2}),
    ("race", {"target": 6}),
    ("night", {"players": 2, "pots": 2}),
    ("match", {"rounds": 2, "seat": 1, "reroll": "either", "throws": 2}),
]


def charted(policy, env):
    result = evaluate(policy, env)
    return exact_charts(result, list_mistakes(result)[1])[0]


def column(obs):
    high = getattr(obs, "high", 0)
    return f"{high}+{obs.cargo - high}" if high else str(obs.cargo)


@pytest.mark.parametrize(("game", "settings"), TABLES, ids=str)
def test_the_costliest_mistakes_are_marked_under_their_own_words(make, game, settings):
    env = make(game, **settings)
    table, result = table_of(env), evaluate(lambda o: o.cargo >= 9, env)
    examples = list_mistakes(result)[1]
    charts = exact_charts(result, examples)[0]
    assert len({chart.title for chart in charts}) == len(charts)
    # A position that differs from a costlier one only in a counter has no chart of its own.
    for mistake in examples[: 6 if game == "pot" else 1]:
        obs = mistake.observation
        words = table.variant.position(obs, table.players)
        words = re.sub(r", (against[^,]*|after \w+ busts?)", "", words)
        [chart] = (chart for chart in charts if f"with {chart.title.lower()}" == words)
        row, cell = chart.points.index(obs.point), chart.columns.index(column(obs))
        assert chart.marks[row][cell] == 2 and chart.optimal[row][cell] == mistake.best
        assert chart.keep[row][cell] == (obs.cargo >= 9)


def test_a_night_has_one_pair_of_charts_for_each_seat(make):
    result = evaluate(lambda o: o.cargo >= 9, make("night", players=3, pots=4))
    charts, note = exact_charts(result, list_mistakes(result)[1])
    assert [chart.seat for chart in charts] == [0, 0, 1, 1, 2, 2]
    assert "Asked to stay in after a tie, it does" in note


def test_only_a_chart_whose_rows_are_all_alike_is_drawn_as_one_row(make):
    [*_, chart] = charted("bar", make(players=2))
    rows = len(chart.points)
    same = replace(
        chart, **{n: getattr(chart, n)[3:4] * rows for n in ("keep", "optimal", "marks")}
    )
    unlike = replace(same, marks=[[2] * 11, *same.marks[1:]])
    *_, drawn = strategy(Entry("", "policy", strategy=[same, unlike]), 2)
    assert drawn.charts[0].keep == [chart.keep[3]] and drawn.charts[1] == unlike
    assert drawn.charts[0].title.endswith("whatever the point")


@pytest.mark.parametrize(("game", "settings"), TABLES[1:], ids=str)
def test_optimal_play_has_charts_and_no_marks(make, game, settings):
    env = make(game, **settings)
    charts = charted(solve(env).policy, env)
    assert charts and not any(np.any(chart.marks) for chart in charts)


def test_a_mistake_at_a_shared_point_alone_is_a_dot(make):
    env = make(players=3)
    best = solve(env).policy
    charts = charted(lambda o: o == (3, 1, 2, 9, 2, 2, 0) or best(o), env)
    [chart] = (chart for chart in charts if np.any(chart.marks))
    assert chart.title == "One throw left and no players to come"
    assert chart.marks[chart.points.index(9)][0] == np.sum(chart.marks) == 1


def test_the_third_move_is_charted_by_the_dice(make):
    table = table_of(make("match", players=3, reroll="either"))
    charts, _ = plain_charts(lambda o: Move.ROLL_LOW if o.high == 6 > o.cargo - 6 else 0, table)
    for chart in charts:
        for row in chart.other_moves["ROLL_LOW"]:
            lows = [name for name, chance in zip(chart.columns, row, strict=True) if chance]
            assert lows == ["6+1", "6+2", "6+3", "6+4", "6+5"]


def test_sitting_out_has_a_chart_at_the_pot_where_it_costs_most(make):
    def play(o):
        if o.cargo:
            return best(o)
        return Move.SIT_OUT if (o.rides, o.after, o.pots_left) == (2, 0, 1) else Move.ROLL

    env = make("night", players=3, pots=3)
    best = solve(env).policy
    chart = charted(play, env)[-1]
    assert chart.title == "Asked to stay in, with one pot to follow"
    here = [[chart.points.index(2), chart.columns.index("0")]]
    assert np.argwhere(chart.other_moves["SIT_OUT"]).tolist() == here
    assert np.argwhere(chart.marks).tolist() == here
