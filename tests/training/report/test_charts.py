from scc_env.words import SHARES
from scc_training.report.blocks import Chart, Series
from scc_training.report.charts import line_chart


def test_guides_neither_clash_nor_stretch_a_log_scale():
    guides = {"bar": 0.6, "sharp": 0.6, "steady": 1e-15, "bold": 0.1}
    chart = Chart("", "", "", [Series("run", [0, 1], [1, 0])], log=True, guides=guides)
    [axes] = line_chart(chart).axes
    assert [text.get_text() for text in axes.texts] == ["bar", "bold"]
    assert axes.get_ylim()[0] > 1e-5


def test_a_small_cost_is_not_shown_as_none():
    shown = [SHARES.gap(gap) for gap in (0, 1e-16, 1e-7, 2e-5, 0.005)]
    assert shown == ["0.000 pp", "0.000 pp", "under 0.0001 pp", "0.0020 pp", "0.500 pp"]
