"""Writing the page, and the data in it."""

import json
import re
from pathlib import Path

import pytest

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
        ("--players 13", "up to 12 players, not 13"),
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


def test_the_largest_page_is_under_a_megabyte(written):
    settings = {"throws": 5, "reroll": "either", "ties": "playoff", "start": "rotate"}
    assert written(**settings, bankroll=3).stat().st_size < 1_000_000
