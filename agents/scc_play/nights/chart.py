"""The picture that scc-simulate draws."""

from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, MaxNLocator

from scc_agents.io.images import COLOURS, plain
from scc_play.nights.summary import NightsSummary


def nights_figure(result: NightsSummary) -> Figure:
    players = result.players
    figure = Figure(figsize=(11, max(3.6, 1.2 + 0.24 * len(players))), layout="constrained")
    wins, chips, pots = figure.subplots(1, 3)
    rows = range(len(players))
    for axes, estimates, scale, even in (
        (wins, [player.wins for player in players], 100, 100 / len(players)),
        (chips, [player.chips for player in players], 1, 0),
    ):
        below = [scale * (each.value - each.low) for each in estimates]
        above = [scale * (each.high - each.value) for each in estimates]
        values = [scale * each.value for each in estimates]
        axes.errorbar(values, rows, xerr=[below, above], fmt="o", color=COLOURS[0], capsize=3)
        axes.axvline(even, color="#666666", linewidth=0.8, linestyle="--")
        axes.set_ylim(len(players) - 0.5, -0.5)
    labels = [plain(p.name + (f", luck {p.luck:g}" if p.luck else "")) for p in players]
    wins.set_yticks(rows, labels)
    wins.set(title="Pots won", xlabel="% of pots, with 95% intervals")
    chips.set_yticks(rows, [""] * len(players))
    chips.set(title="Net chips", xlabel="chips per night, with 95% intervals")
    sizes = [size.chips for size in result.pot_sizes]
    shares = [100 * size.share.value for size in result.pot_sizes]
    pots.vlines(sizes, min(shares) / 2, shares, color=COLOURS[0])
    pots.plot(sizes, shares, "o", color=COLOURS[0], markersize=4)
    pots.set(title="Pot sizes", xlabel="chips", ylabel="% of pots", yscale="log")
    pots.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    pots.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    for axes in (wins, chips, pots):
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#eeeeee")
    return figure
