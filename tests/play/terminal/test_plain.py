"""The command, and the line-by-line game."""

import io
import re

import pytest

from scc_training.commands.play import main

ANY_GAME = "z\nx\n\n" * 3000


class Keyboard(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def play(command, monkeypatch):
    def run(typed, words="", stream=io.StringIO):
        monkeypatch.setattr("sys.stdin", stream(typed))
        return command(main, "--seed", 1, *(words.split() if isinstance(words, str) else words))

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
        "--people 1 --mode race --throws 2",
        "--people 1 --computers 1 --target 12 --reroll either --throws 5",
        "--people 1 --computers 0 --target 12",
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
        ("--names Ann,Ann", "taken"),
        ("--rounds 3 --target 20", "--rounds is for a match and --target for a race"),
        ("--mode race --ties split", "choose one"),
        ("--target 0", "1 to 1000, not 0"),
        ("--throws 6", "2 to 5, not 6"),
        ("--reroll one", "both, either"),
        ("--even-dice --opponent-luck 0.1", "--even-dice"),
        ("--people 1 --computers 0 --pots 2", "takes two players"),
        ("--people 1 --mode race --opponents nash", "not for a race"),
    ],
)
def test_bad_flags(play, words, reason):
    assert play("", words).refused(reason)


@pytest.mark.parametrize(
    ("answers", "words", "result", "unread"),
    [
        ("2,1,Ann,Bo,0.3,,n,r,w,9", "--bankroll 2", "Bosun wins with 6 chips.", 907),
        ("1,0,Cy,,2", "", "Cy scores 0 points.", 982),
        (",,,,m,3", "", "Gunner wins with 14 points.", 957),
    ],
)
def test_a_script_plays_the_game_that_it_did_in_1_0_0(play, answers, words, result, unread):
    script = io.StringIO(answers.replace(",", "\n") + "\n" + "z\nz\n\nx\nn\n" * 200)
    assert result in play("", words, lambda _: script).out
    assert script.read().count("\n") == unread


def test_at_a_terminal_it_also_asks_for_luck_the_ante_and_the_house_rules(play):
    out = play("\n\n\neven\n\n\n\n\n5\n2\neither\nh\nq\n", stream=Keyboard).out
    assert "a six falls 18.3% of the time, not 16.7%" in out and "Luck for" not in out
    assert "Bosun (picky, luck 0), Cookie (bar, luck 0), Gunner (steady, luck 0)." in out
    assert "holds 20 chips" in out and "You have two throws" in out and "L: holds" in out


def test_the_ante_fits_a_bankroll_that_was_given(play):
    out = play("\n" * 8 + "4\n3\n\n\n", "--bankroll 3", Keyboard).out
    assert "from 1 to 3, not 4" in out and "holds 12 chips" in out


def test_at_a_terminal_one_line_plays_a_turn_and_there_is_a_rematch(play):
    words = "--people 1 --computers 0 --rounds 1"
    out = play("\n\nr\nq\n", words, Keyboard).out
    first, second = out.split("R plays again")
    assert (first.count("1 to roll."), first.count(" throws ")) == (1, 3)
    assert "Round 1 of 1." in second and "review" not in out


def test_a_broke_player_can_finish_at_once(play, monkeypatch):
    def answer(prompt):
        prompts.append(prompt)
        return "f" if "buy" in prompt else "x" if "keep" in prompt else ""

    prompts = []
    monkeypatch.setattr("builtins.input", answer)
    out = play("", "--people 1 --luck -1 --bankroll 2 --pots 50", Keyboard).out
    assert "buy 2 chips more" in prompts[-2] and "R plays again" in prompts[-1]
    assert re.search(r"Player 1 +person +-1 +\d+ +2 +0 +-2", out) and " wins with " in out


@pytest.mark.parametrize(
    ("words", "seated"),
    [
        (["--names", "Player 2", "--people", "2"], "Player 2 (luck 0), Player 3 (luck 0)."),
        (["--names", "Ann,Bo"], "Ann (luck 0), Bo (luck 0)."),
        (["--names", "Ann,", "Bo"], "Ann (luck 0), Bo (luck 0)."),
        (["--names", "Lee, Jo", "--people", "1"], "Lee, Jo (luck 0), Bosun"),
        (["--names", "Bosun"], "Bosun (luck 0), Cookie"),
    ],
)
def test_names(play, words, seated):
    assert f"At the table: {seated}" in play("", words).out


def test_luck_is_explained_unless_the_dice_are_even(play):
    assert "at -0.4 a six falls 13.3% of the time" in play("", "--people 1 --luck -0.4").out
    out = play("", "--people 1 --even-dice").out
    assert out.count("luck 0)") == 4 and "a six falls" not in out
