import pytest

from scc_agents import equilibrium, evaluate, solve
from scc_agents.evaluation.fixes import Fix
from scc_agents.io.display import Rows
from scc_env import tabular


@pytest.fixture(scope="module")
def result(make):
    return evaluate("bar", make(players=2, reroll="either"))


def test_mistakes_go_into_a_frame_with_a_column_for_each_field(result):
    frame, first = result.mistakes.to_frame(), result.mistakes[0]
    assert list(frame)[:10] == [*first.observation._fields, "visits", "cost"]
    assert frame.cost.sum() == pytest.approx(result.regret)
    assert (frame.high[0], frame.best[0]) == (first.observation.high, first.best.name)
    assert result.seats.to_frame().value.mean() == pytest.approx(result.value)


def test_results_print_briefly_and_show_as_small_tables(make, result):
    env = make(players=2)
    assert len(result.mistakes) > 100
    assert len(repr(tabular(env))) < 100
    for shown, figure in [
        (result, result.regret),
        (result.mistakes, result.mistakes[0].cost),
        (result.mistakes[50:], result.mistakes[50].cost),
        (result.seats, result.seats[1].value),
        (solve(env), solve(env).value),
        (nash := equilibrium(2), nash.seat_values[0]),
    ]:
        assert len(repr(shown)) < 1000
        assert shown._repr_html_().count("<tr>") <= 11
        assert f"{figure:.6f}" in shown._repr_html_()


def test_text_stays_text():
    assert "<b>" not in Rows([Fix("<b>", 0.0, None)])._repr_html_()
