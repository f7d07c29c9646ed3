"""Writing the page, and the data in it."""

import json
import re
from pathlib import Path

import pytest

from scc_agents import evaluate, solve
from scc_env import Move, Observation
from scc_training.commands.play import main

COPY = Path(__file__).parents[3] / "docs/play.html"


def data_of(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text("utf-8"))[1])


def test_the_copy_in_the_docs_is_current(written):
    is_current = COPY.read_text("utf-8") == written().read_text("utf-8")
    assert is_current, "run: scc-play --html docs/play.html"


def test_the_flags_that_say_who_plays_fill_in_the_form_as_text(command):
    flags = ["--names", "</script>", "Bosun", "--players", 4, "--even-dice", "--pots", 7]
    flags += ["--throws", 2]
    assert command(main, "--html", "new/game.html", *flags).code == 0
    assert data_of(Path("new/game.html"))["setup"] == {
        "people": ["</script>", "Bosun"],
        "computers": ["Cookie", "Gunner"],
        "pots": 7,
        "lucky": False,
    }


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("--rounds 3", "leave --rounds out"),
        ("--mode race", "night of pots"),
        ("--opponents nash", "leave --opponents out"),
        ("--opponent-luck 0.1", "leave --opponent-luck out"),
        ("--seed 0", "leave --seed out"),
        ("--plain", "leave --plain out"),
        ("--players 9", "up to 8 players, not 9"),
        ("--people 0 --computers 2", "one person"),
        ("--people 1 --computers 0", "two players"),
        ("--throws 6", "2 to 5"),
    ],
)
def test_what_it_cannot_serve_is_refused(command, words, reason):
    assert command(main, "--html", "game.html", *words.split()).refused(reason)
    assert not Path("game.html").exists()


def test_only_a_page_of_ours_is_written_over(command):
    Path("index.html").write_text("mine")
    assert command(main, "--html", "index.html", "--throws", 2).refused("index.html")
    assert Path("index.html").read_text() == "mine"


def test_a_close_call_weighs_what_getting_it_wrong_costs(written, make):
    data, env = data_of(written()), make(players=3)
    best, weights = solve(env), {}
    for situation, rolls_left, hand, weight in data["closeCalls"]["3"]:
        seen = map(int, data["situations"][situation].split(","))
        weights[Observation(3, rolls_left, data["hands"][hand]["cargo"], *seen)] = weight
    assert all(0 < abs(roll - keep) <= 0.1 for roll, keep in map(best.q, weights))
    assert not any(o.cargo < o.point or (o.cargo > o.point and not o.after) for o in weights)

    def regret_per_weight(wrong):
        def policy(o):
            return o.cargo and (best.policy(o) == Move.KEEP) != (o == wrong)

        return evaluate(policy, env).regret / weights[wrong]

    ranked = sorted(weights, key=weights.get, reverse=True)
    assert regret_per_weight(ranked[0]) == pytest.approx(regret_per_weight(ranked[20]), rel=0.02)
