import re

import pytest

from scc_agents import evaluate, solve
from scc_agents.commands.advise import main
from scc_env import Observation


def test_the_move_comes_first_with_both_chances_and_the_table(command, make):
    out = command(main, *["--cargo", "8", "--rolls-left", "1", "--point", "8", "--after", "2"]).out
    roll, keep = solve(make()).q(Observation(3, 1, 8, 8, 1, 1, 2))
    assert out.startswith(f"ROLL wins {roll:.2%} of the pot; KEEP wins {keep:.2%}")
    assert "Assumed: 4 players, seat 1, against bar, ties ride" in out


@pytest.mark.parametrize("dice", [["66654"], ["6 6 6 5 4"], ["4,5,6,6,6"], list("65466")])
def test_dice_however_they_are_typed(command, dice):
    assert command(main, "--dice", *dice).out == command(main, "--cargo", 12).out
    assert command(main, "--dice", *dice).out.split()[0] == "KEEP"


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
        ("--dice 65437", "five faces"),
        ("--card --cargo 8", "no position"),
        ("--card --players 21", "not 21"),
    ],
)
def test_impossible_positions(command, words, reason):
    assert command(main, *words.split()).refused(reason)


@pytest.mark.parametrize("players", [2, 6, 20])
def test_the_card_as_printed_has_the_regret_that_it_states(command, make, players):
    out = command(main, "--card", "--players", players).out
    rows = [line.split() for line in out.splitlines() if re.match(r" +\d+ ", line)]
    least = {int(row[0]): [int(c) if c.isdigit() else 0 for c in row[1:]] for row in rows}

    def by_the_card(o):
        return o.cargo >= max(o.point, least[o.after][2 * (o.cargo == o.point) + 2 - o.rolls_left])

    regret = evaluate(by_the_card, make(players=players)).regret
    assert float(re.search(r"regret is (\S+) pp", out)[1]) == pytest.approx(100 * regret, abs=5e-4)
    assert regret < 0.001
    assert len(out.splitlines()) <= 40 and max(map(len, out.splitlines())) <= 80
