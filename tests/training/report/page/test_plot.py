import pytest

from scc_env.words import SHARES
from scc_training.report.blocks import Chart, Series
from scc_training.report.page.plot import BOTTOM, LABEL_HEIGHT, LEFT, RIGHT, TOP, plot, spread


def drawn(x, y, **settings):
    return plot(Chart("", "", "", [Series("run", x, y)], **settings))


def test_guides_neither_clash_nor_stretch_a_log_scale():
    guides = {"bar": 0.6, "sharp": 0.6, "steady": 1e-15, "bold": 0.1}
    chart = drawn([0, 1], [1, 0], log=True, guides=guides)
    (bar, bar_label), (sharp, sharp_label) = chart.guides["bar"], chart.guides["sharp"]
    assert bar == sharp == sharp_label == bar_label + LABEL_HEIGHT and "steady" not in chart.guides
    assert list(chart.y_ticks) == ["0.0001", "0.001", "0.01", "0.1", "1"]
    assert all(x < chart.right < drawn([0, 1], [1, 0]).right for x, _ in chart.lines[0].points)
    assert chart.guides["bold"] == (chart.y_ticks["0.1"],) * 2


def test_crowded_labels_stay_in_order_and_inside_the_picture():
    labels = spread({"a": 11, "b": 10, "c": 12, "d": 90}, gap=10, top=5)
    assert labels == {"b": (10, 5), "a": (11, 15), "c": (12, 25), "d": (90, 90)}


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


@pytest.mark.parametrize(("lines", "sizes"), [(5, [5]), (6, [3, 3]), (10, [4, 3, 3])])
def test_a_crowded_chart_is_split_evenly_on_one_scale(lines, sizes):
    series = [Series(str(number), [0], [number]) for number in range(lines)]
    parts = Chart("", "", "", series).parts()
    assert [len(part.series) for part in parts] == sizes
    assert all(plot(part).y_ticks == plot(parts[0]).y_ticks for part in parts)


def test_a_small_cost_is_not_shown_as_none():
    shown = [SHARES.gap(gap) for gap in (0, 1e-16, 1e-7, 2e-5, 0.005)]
    assert shown == ["0.000 pp", "0.000 pp", "under 0.0001 pp", "0.0020 pp", "0.500 pp"]
