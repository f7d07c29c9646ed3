import pytest

from scc_agents import solve
from scc_env import MatchObservation, Observation
from scc_training.commands.advise import main


def test_the_move_comes_first_with_both_chances_and_the_table(command, make):
    out = command(main, *["--cargo", "8", "--rolls-left", "1", "--point", "8", "--after", "2"]).out
    roll, keep = solve(make()).q(Observation(3, 1, 8, 8, 1, 1, 2))
    assert out.startswith(f"ROLL wins {roll:.2%} of the pot; KEEP wins {keep:.2%}")
    assert "Assumed: 4 players, seat 1, against bar, ties ride" in out


@pytest.mark.parametrize("dice", [["66654"], ["6 6 6 5 4"], ["4,5,6,6,6"], list("65466")])
def test_dice_however_they_are_typed(command, dice):
    assert command(main, "--dice", *dice).out == command(main, "--cargo", 12).out
    assert command(main, *dice, "--point", 8) == command(main, "--point", 8, "--dice", *dice)
    assert command(main, *dice).out.split()[0] == "KEEP"


def test_without_a_crew_the_move_is_to_roll(command):
    out = command(main, "--dice", "66421").out
    assert out.startswith("ROLL") and "Needing a captain" in out


def test_the_table_grows_to_fit_the_position(command):
    assert (
        "9 players, seat 2"
        in command(main, *["--cargo", "9", "--point", "9", "--leaders", "2", "--after", "6"]).out
    )


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("", "--cargo 8 or --dice"),
        ("--cargo 13", "2 to 12, not 13"),
        ("--cargo 8 --rolls-left 0", "turn is over"),
        ("--cargo 8 --rolls-left 3", "1 to 2, not 3"),
        ("--cargo 8 --point 1", "two dice make 2 to 12"),
        ("--cargo 8 --leaders 1", "busts hold nothing"),
        ("--cargo 8 --point 7 --before 0", "cannot hold the point"),
        ("--cargo 8 --point 7 --after 3 --players 4", "takes 5 players"),
        ("--cargo 8 --point 7 --after 19", "not 21"),
        ("--dice 6543", "five faces"),
        ("6543", "five faces"),
        ("65431 --dice 65432", "given twice"),
        ("--dice 65437", "five faces"),
        ("--card --cargo 8", "no position"),
        ("--card --players 21", "not 21"),
        ("--card --env race --total 3", "no position"),
        ("--cargo 8 --throws 2 --rolls-left 2", "of 2 throws"),
        ("--cargo 8 --throws 6", "2 to 5, not 6"),
        ("--cargo 8 --high 5", "add --reroll either"),
        ("--cargo 8 --reroll either", "--high, from 4 to 6"),
        ("--cargo 8 --reroll either --high 3", "4 to 6, not 3"),
        ("--dice 65444 --reroll either --high 4", "leave --high out"),
        ("--cargo 8 --seat 1 --before 2", "give just one"),
        ("--cargo 8 --total 3", "--env race"),
        ("--cargo 8 --target 3", "not 'target'"),
        ("--stay", "--env night"),
        ("--env poker --cargo 8", "'poker'"),
        ("--env solo --cargo 8 --point 5", "has none"),
        ("--env night --pots 1 --stay --cargo 8", "leave --cargo out"),
        ("--env night --pots 1 --stay --rides 0", "it can be 1 to 9"),
        ("--env night --pots 1 --cargo 8 --pots-left 1", "it can be 0"),
        ("--env night --cargo 8 --players 7", "the limit is 6 players"),
        ("--env race --cargo 8 --target 101", "no exact advice"),
        ("--env race --cargo 8 --total 2 --totals 3,4", "the limit is 2 players"),
        ("--env race --target 15 --cargo 8 --total 2", "give --totals as well"),
        ("--env race --target 15 --cargo 8 --total 1 --totals 0", "0 or 2 to 14"),
        ("--env race --target 15 --cargo 8 --total 0 --totals 5 --point 9", "be 9 or 11 to 23"),
        ("--env match --rounds 2 --cargo 8 --rounds-left 1 --leads 3", "it can be 0"),
        ("--env match --rounds 2 --cargo 8 --rounds-left x --leads 3", "cannot be 'x'"),
        ("--card --env match --players 3", "the limit is 2 players"),
    ],
)
def test_impossible_positions(command, words, reason):
    assert command(main, *words.split()).refused(reason)


def test_one_die_may_be_thrown(command, make):
    out = command(main, "--dice", "65461", "--reroll", "either", "--throws", 4).out
    roll, keep, low = solve(make(reroll="either", throws=4)).q([3, 3, 7, 0, 0, 0, 3, 6])
    assert out.startswith(
        f"ROLL_LOW wins {low:.2%} of the pot; ROLL wins {roll:.2%}; KEEP wins {keep:.2%}."
    )
    assert (
        out
        == command(
            main, *["--cargo", "7", "--high", "6", "--reroll", "either", "--throws", "4"]
        ).out
    )


def test_a_match_and_a_race(command, make):
    words = "--env match --rounds 2 --rounds-left 0 --leads -11 --point 5 --cargo 9 --rolls-left 1"
    roll, _ = solve(make("match", rounds=2)).q(MatchObservation(3, 1, 9, 5, 1, 1, 0, 0, (-11,)))
    assert roll == pytest.approx(1 / 36 + 0.5 * 2 / 36)
    assert "ROLL wins 5.56% of matches; KEEP wins 0.00%." in command(main, *words.split()).out
    words = "--env race --target 15 --total 9 --totals 20 --point 8 --cargo 9 --rolls-left 1"
    assert "ROLL wins 5.56% of races; KEEP wins 0.00%." in command(main, *words.split()).out


@pytest.mark.parametrize(("luck", "move"), [(0, "STAY_IN"), (-1, "SIT_OUT")])
def test_whether_to_stay_in(command, make, luck, move):
    out = command(
        main, *["--env", "night", "--pots", "1", "--stay", "--after", "1", "--luck"], luck
    ).out
    worth = solve(make("night", pots=1, luck=luck)).q([0, 3, 0, 0, 0, 2, 1, 1, 0])
    assert out.startswith(move) and "after one tie in the last pot" in out
    assert f"STAY_IN gains {worth[0]:.2f} antes" in out and "SIT_OUT gains 0.00 antes" in out
