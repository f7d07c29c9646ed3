"""The engine, the coach and the line-by-line game."""

import io

import numpy as np
import pytest

from scc_agents import solve
from scc_agents.commands.play import main
from scc_agents.play import coach
from scc_agents.play.narrator import Kind, Narrator, advance
from scc_agents.play.setup import Player, Setup
from scc_env import MatchObservation, Observation, bots
from scc_env.dice import Dice
from scc_env.game.money import Stakes
from scc_env.settings import TIE_RULES

ANN, BO = Player("Ann", luck=0.2), Player("Bo")
BOLD = Player("Bosun", -0.3, "bold", bots.bold)
ANY_GAME = "z\nx\n\n" * 3000


@pytest.fixture
def play(command, monkeypatch):
    def run(typed, words=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        return command(main, "--seed", 1, *words.split())

    return run


def test_it_asks_until_it_understands(play):
    code, out, _ = play("abc\n0\n-1\n 3 \n\n[red]Zoë\n[red]Zoë\n\n\n2\n0,5\n\n\nM\n1\n" + ANY_GAME)
    assert code == 0 and out.startswith("How many people want to play?")
    assert out.count("Sorry") == 5
    assert "At the table: [red]Zoë (luck 0.5), Player 2 (luck 0), Player 3 (luck 0)." in out
    assert "wins with" in out or "share the win" in out


@pytest.mark.parametrize("typed", ["", "2\n", "\n" * 12, "\n" * 8 + "q\n"])
def test_the_end_of_input_leaves_cleanly(play, typed):
    code, out, err = play(typed)
    assert (code, err) == (0, "")
    assert ("No game, then." in out) == ("At the table" not in out) == (len(typed) < 8)


def test_ctrl_c_leaves_cleanly(play, monkeypatch):
    def interrupted(prompt):
        raise KeyboardInterrupt

    monkeypatch.setattr("builtins.input", interrupted)
    assert play("")[::2] == (130, "")


@pytest.mark.parametrize(
    "words",
    [
        "--people 1 --computers 0",
        "--names Ann Bo --rounds 2",
        "--people 1 --players 4 --ties playoff --start rotate",
        "--people 1 --players 100 --pots 1",
        "--people 1 --opponents nash,random --ties split --ante 3 --bankroll 4",
        "--people 0 --computers 5 --mode match",
    ],
)
def test_flags_skip_the_questions_and_a_game_ends(play, words):
    code, out, _ = play("c\n" + ANY_GAME, words)
    assert code == 0 and "How many" not in out
    assert any(verb in out for verb in (" wins with ", " share the win with ", " points.\n"))
    assert out == play("c\n" + ANY_GAME, words).out


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("--people 101", "0 to 100, not 101"),
        ("--people 60 --computers 60", "not 120"),
        ("--people 0 --computers 0", "not 0"),
        ("--people 3 --players 2", "--players is 2"),
        ("--computers 3 --players 2", "--players is 2"),
        ("--opponents nobody", "nobody"),
        ("--opponents optimal", "nash"),
        ("--people 1 --players 21 --opponents nash", "up to 20"),
        ("--luck 2", "-1 to 1"),
        ("--people 2 --luck 0 0 0", "lists 3"),
        ("--rounds 3 --ante 2", "choose one"),
        ("--ante 5 --bankroll 2", "one ante"),
        ("--names Ann Ann", "taken"),
    ],
)
def test_bad_flags(play, words, reason):
    assert play("", words).refused(reason)


@pytest.mark.parametrize("ties", TIE_RULES)
@pytest.mark.parametrize("seed", range(8))
def test_chips_are_conserved_wherever_the_game_is_left(seed, ties):
    generator = np.random.default_rng(seed)
    game = Narrator(Setup((ANN, BO, BOLD), Stakes(ties=ties), pots=30, bankroll=3), Dice(generator))
    moments, answer = game.play(), None
    for _ in range(40 * seed + 5):
        if not (moment := advance(moments, answer)):
            break
        answer = bool(generator.integers(2)) if moment.kind in (Kind.CHOOSE, Kind.STAY) else None
        assert sum(game.tallies) + game.night.chips == 9
    game.ending()
    assert sum(game.tallies) == 9


def test_the_coach_solves_the_table_as_it_is_seated(make):
    seen = Observation(3, 1, 8, 7, 1, 1, 1)
    advice = coach.advise(Setup((ANN, BO, BOLD), Stakes()), (2, 0, 1), seen)
    env = make(opponents=["bar", "bold"], opponent_luck=[0, -0.3], luck=0.2)
    assert advice.worth == pytest.approx(solve(env).q(seen))
    assert "like the bar bot" in str(advice) and "everyone stays in" in str(advice)


def test_the_coach_in_a_match(make):
    seen = MatchObservation(3, 1, 9, 5, 1, 1, 0, 0, (-11,))
    advice = coach.advise(Setup((BOLD, BO), Stakes(), rounds=2), (0, 1), seen)
    assert advice.worth == pytest.approx((1 / 36 + 0.5 * 2 / 36, 0))


def test_the_coach_says_when_it_must_simplify():
    playoff = Setup((ANN, BO, BOLD), Stakes(ties="playoff"))
    assert "fair dice" in str(coach.advise(playoff, (0, 1, 2), Observation(3, 1, 8, 0, 0, 0, 2)))
    seen = MatchObservation(3, 1, 8, 0, 0, 0, 2, 1, (0, 0))
    assert "plays for points" in str(
        coach.advise(Setup((ANN, BO, BOLD), Stakes(), 2), (0, 1, 2), seen)
    )
    crowd = Setup((BO,) * 21, Stakes())
    assert coach.advise(crowd, tuple(range(21)), Observation(3, 1, 8, 0, 0, 0, 20)) is None


def test_the_review_prices_each_mistake(make):
    wrong, right = Observation(3, 2, 3, 0, 0, 0, 1), Observation(3, 2, 12, 0, 0, 0, 1)
    decisions = [coach.Decision(0, "Pot 1", (0, 1), seen, kept=True) for seen in (wrong, right)]
    roll, keep = solve(make(players=2, opponents="bold", opponent_luck=-0.3)).q(wrong)
    tally, line = coach.review(Setup((BO, BOLD), Stakes()), decisions)
    assert tally == "Bo: 1 mistake in 2 choices."
    assert "kept 3" in line and f"{100 * (roll - keep):.3f} pp" in line
