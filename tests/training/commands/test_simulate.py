import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from scc_agents import evaluate, load
from scc_agents.io.output import check_marked_file
from scc_env import bots
from scc_env.engine.computer import Computer
from scc_env.engine.dealer import Seated
from scc_env.game.money import Stakes
from scc_env.game.rules import House
from scc_env.observations.layout import Layout
from scc_env.variants.night import NIGHT
from scc_env.variants.pot import POT
from scc_play.nights.summary import simulate_nights
from scc_training.commands.simulate import main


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
        simulate_nights(*table, bankroll=50, nights=20, pots=2, seed=seed).players[0].wins
        for seed in range(200)
    ]
    assert 180 <= sum(each.low <= 0.5 <= each.high for each in wins) <= 198
    words = "bar bar --nights 20 --pots 2 --start rotate --json --seed 7"
    assert json.loads(command(main, *words.split()).out)["players"][0]["wins"] == wins[7]._asdict()


def test_house_rules(command, make):
    words = "picky bar --throws 2 --reroll either --start rotate --pots 10 --nights 3000"
    wins = json.loads(command(main, *words.split(), "--json").out)["players"][0]["wins"]
    exact = evaluate("picky", make(players=2, throws=2, reroll="either")).value
    assert abs(wins["value"] - exact) < wins["high"] - wins["low"] < 0.012
    out = command(main, *words.split()[:-1], 2).out
    assert "2 throws, one cargo die may be held" in " ".join(out.split())


def test_a_function_with_memory_plays_one_night_after_another(command):
    Path("me.py").write_text(
        "last = [()]\n"
        "def play(o):  # it keeps only when asked twice running in one turn\n"
        "    last[0], before = o, last[0]\n"
        "    return before[3:] == o[3:] and before.rolls_left > o.rolls_left\n"
    )
    words = "me.py:play bar --nights 40 --pots 3 --json"
    wins = json.loads(command(main, *words.split()).out)["players"][0]["wins"]
    seats = [Seated(Computer(each, Layout(House()))) for each in (load("me.py:play"), bots.bar)]
    live, batch = (
        simulate_nights("ab", seats, Stakes(), 50, 40, 3, 0, live).players[0].wins.value
        for live in (True, False)
    )
    assert wins["value"] == live != batch


def model_file(name, rule, variant, **settings):
    """A file with a model that has an observation space, as a trained one does."""
    Path(f"{name}.py").write_text(
        "import gymnasium, numpy as np\n"
        f"env = gymnasium.make({variant.env_id!r}, **{settings})\n"
        "class Model:\n"
        "    observation_space = env.observation_space\n"
        f"    def predict(self, o, deterministic): return {rule}, None\n"
        "play = Model()"
    )
    return f"{name}.py:play"


def test_a_model_plays_at_its_own_rules_and_no_others(command):
    model = model_file("four", "o[:, 2] >= 8", POT, throws=4)
    own, bot = (command(main, each, "bar", "--throws", 4, "--json") for each in (model, "steady"))
    assert own.out.replace(model, "steady") == bot.out
    assert command(main, model, "bar").refused("throws=4, not 3")


def test_a_model_from_the_night_env_chooses_whether_to_sit_out(command):
    leaves = model_file("leaves", "np.where(o[:, 2], o[:, 2] >= 8, 3)", NIGHT, pots=2)
    stays = model_file("stays", "o[:, 2] >= 8", NIGHT, pots=2)
    left, stayed, bot = (
        json.loads(command(main, each, "bar", "bar", "--pots", 2, "--json").out)["pot_sizes"]
        for each in (leaves, stays, "steady")
    )
    assert stayed == bot and [size["chips"] for size in left[:3]] == [3, 5, 7]
    assert command(main, leaves, "bar").refused("nights of 2 pots", "--pots 2")
    assert command(main, leaves, "bar", "--ties", "split").refused("ties ride")


def test_the_table_and_the_plot(command):
    Path("[b]$x^.py").write_text("play = lambda o: o.cargo > 6")
    words = ["[b]$x^.py:play", "NASH", "--players", 5, "--nights", 20, "--bankroll", 3]
    code, out, _ = command(main, *words, "--plot", "pictures/nights.png")
    assert code == 0 and "1. [b]$x^.py:play" in out and "5. bar" in out and "95%" in out
    picture = Image.open("pictures/nights.png").convert("RGB")
    assert picture.width > 1000
    assert (np.ptp(np.asarray(picture), axis=2) > 50).mean() > 0.005  # axes alone are all grey
    assert out == command(main, *words).out


@pytest.mark.parametrize("name", ["a.png", "a.svg", "a.pdf"])
def test_a_plot_replaces_only_an_earlier_plot(command, name):
    Path(name).write_text("my holiday")
    assert command(main, "--plot", name).refused("not a file that scc-env wrote")
    assert Path(name).read_text() == "my holiday"
    Path(name).unlink()
    assert command(main, "--nights", 2, "--plot", name).code == 0
    check_marked_file(Path(name))


def test_a_player_who_never_won_may_yet(command):
    words = "--players 30 --nights 5 --pots 1 --bankroll 1 --ties split --json"
    players = json.loads(command(main, *words.split()).out)["players"]
    loser = next(player for player in players if not player["wins"]["value"])
    assert loser["wins"]["high"] > 1 / 30 and loser["chips"]["high"] > 0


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
        ("--throws 6", "2 to 5"),
        ("--reroll one", "both, either"),
        ("--plot nights.bmp", ".png"),
    ],
)
def test_bad_input(command, words, reason):
    assert command(main, *words.split()).refused(reason)
