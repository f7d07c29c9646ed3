import pytest

from scc_env.words import SHARES
from scc_training.report.blocks import Chart, Series
from scc_training.report.page.plot import BOTTOM, LEFT, RIGHT, TOP, plot


def drawn(x, y, **settings):
    return plot(Chart("", "", "", [Series("run", x, y)], **settings))


def test_guides_neither_clash_nor_stretch_a_log_scale():
    guides = {"bar": 0.6, "sharp": 0.6, "steady": 1e-15, "bold": 0.1}
    chart = drawn([0, 1], [1, 0], log=True, guides=guides)
    assert list(chart.guides) == ["bar", "bold"]
    assert list(chart.y_ticks) == ["0.0001", "0.001", "0.01", "0.1", "1"]
    assert all(x < chart.right < drawn([0, 1], [1, 0]).right for x, _ in chart.lines[0].points)
    assert chart.guides["bold"] == chart.y_ticks["0.1"]


@pytest.mark.parametrize("log", [False, True])
def test_a_point_lies_on_the_ticks_of_its_figures(log):
    chart = drawn([0, 500_000, 3_000_000], [10, 2, 1], log=log)
    assert chart.lines[0].points[1] == (chart.x_ticks["500k"], chart.y_ticks["2"])


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize(
    ("x", "y"), [([0], [0]), ([2, 3], [0.3, 0.3]), ([2, 20], [-3, 40]), ([0, 200], [1e-9, 1e-7])]
)
def test_a_flat_or_tiny_line_still_has_axes(x, y, log):
    chart = drawn(x, y, log=log)
    assert chart.x_ticks and chart.y_ticks
    assert all(LEFT < x < RIGHT and TOP < y < BOTTOM for x, y in chart.lines[0].points)


def test_no_chart_has_more_lines_than_colours():
    series = [Series(str(number), [0], [0]) for number in range(16)]
    assert [len(part.series) for part in Chart("", "", "", series).parts()] == [7, 7, 2]


def test_a_small_cost_is_not_shown_as_none():
    shown = [SHARES.gap(gap) for gap in (0, 1e-16, 1e-7, 2e-5, 0.005)]
    assert shown == ["0.000 pp", "0.000 pp", "under 0.0001 pp", "0.0020 pp", "0.500 pp"]
