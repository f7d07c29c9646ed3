import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from scc_agents import evaluate
from scc_env import bots
from scc_env.dealer import Seated
from scc_env.game.money import Stakes
from scc_env.game.rules import House
from scc_env.observation import Layout
from scc_env.players import Computer
from scc_training.commands.simulate import main
from scc_training.report.nights import simulate_nights


def test_nights_agree_with_the_exact_model(command, make):
    words = "steady bar bold --luck 0.5 0 -0.5 --start rotate --pots 12 --bankroll 1000 --json"
    result = json.loads(command(main, *words.split()).out)
    exact = evaluate("steady", make(opponents=["bar", "bold"], luck=0.5, opponent_luck=[0, -0.5]))
    players, first = result["players"], result["players"][0]
    chips = np.mean([seat.chips for seat in exact.seats])
    for figure, value in ((first["wins"], exact.value), (first["chips_per_pot"], chips)):
        assert abs(figure["value"] - value) < figure["high"] - figure["low"] < 0.08
    assert sum(player["wins"]["value"] for player in players) == pytest.approx(1)
    assert sum(player["chips"]["value"] for player in players) == pytest.approx(0, abs=1e-9)
    assert sum(size["count"] for size in result["pot_sizes"]) == result["pots_played"] == 12_000
    assert all(size["chips"] % 3 == 0 for size in result["pot_sizes"])


def test_the_intervals_hold_the_truth_about_95_times_in_100(command):
    table = (["bar"] * 2, [Seated(Computer(bots.bar, Layout(House())))] * 2, Stakes(start="rotate"))
    wins = [
        simulate_nights(*table, bankroll=50, nights=20, pots=6, seed=seed).players[0].wins
        for seed in range(200)
    ]
    assert 180 <= sum(each.low <= 0.5 <= each.high for each in wins) <= 198
    words = "bar bar --nights 20 --pots 6 --start rotate --json --seed 7"
    assert json.loads(command(main, *words.split()).out)["players"][0]["wins"] == wins[7]._asdict()


def test_the_table_and_the_plot(command):
    Path("[b]$x^.py").write_text("play = lambda o: o.cargo > 6")
    words = ["[b]$x^.py:play", "NASH", "--players", 5, "--nights", 20, "--bankroll", 3]
    code, out, _ = command(main, *words, "--plot", "pictures/nights.png")
    assert code == 0 and "1. [b]$x^.py:play" in out and "5. bar" in out and "95%" in out
    picture = Image.open("pictures/nights.png").convert("RGB")
    assert picture.width > 1000
    assert (np.ptp(np.asarray(picture), axis=2) > 50).mean() > 0.005  # axes alone are all grey
    assert out == command(main, *words).out


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("nobody bar", "nobody"),
        ("optimal bar", "nash"),
        ("bar bar --luck 0 0 0", "lists 3"),
        ("bar bar --luck 2", "-1 to 1"),
        ("--players 101", "2 to 100"),
        ("bar bar bar --players 2", "3 policies"),
        ("--nights 1", "not 1"),
        ("--ante 5 --bankroll 4", "not 4"),
        ("--start loser", "winner, rotate"),
        ("--plot nights.bmp", ".png"),
    ],
)
def test_bad_input(command, words, reason):
    assert command(main, *words.split()).refused(reason)
