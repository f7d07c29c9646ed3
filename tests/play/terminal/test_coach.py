import io
from dataclasses import replace

import pytest

from scc_agents import solve
from scc_env import Move, Observation, bots
from scc_env.game.rules import Turn
from scc_env.game.state import new_game
from scc_play.terminal.advice import WINS, Advice, MoveValue
from scc_play.terminal.coach import Coach, Decision
from scc_play.terminal.last_round import last_round
from scc_play.terminal.modes import MODES, Setup
from scc_play.terminal.players import Player
from scc_training.commands.play import main

ANN, BO = Player("Ann", luck=0.2), Player("Bo")
BOLD = Player("Bosun", -0.3, "bold", bots.bold)


def coach(players, mode="night", **given):
    return Coach(Setup(players, MODES[mode], given))


def facing(adviser, dice, rolls_left=1, scores=(), **contest):
    """The decision of whoever throws after these scores, and holds these cargo dice."""
    contest = replace(adviser.setup.new_scoreboard().contest, **contest)
    game = new_game(adviser.setup.house, contest, scores)._replace(turn=Turn(rolls_left, 3, dice))
    return Decision(game.player, "Pot 1", contest, game)


def values(advice):
    return [option.value for option in advice.options.values()]


def test_it_solves_the_table_as_it_is_seated(make):
    adviser, obs = coach((ANN, BO, BOLD)), Observation(3, 1, 8, 7, 1, 1, 1)
    advice = adviser.advise(facing(adviser, (4, 4), scores=(7,), order=(2, 0, 1)))
    roll, keep = solve(make(opponents=["bar", "bold"], opponent_luck=[0, -0.3], luck=0.2)).q(obs)
    assert values(advice) == pytest.approx([roll, keep])
    assert (
        str(advice)
        == f"KEEP. Keeping wins {100 * keep:.0f} times in 100, rolling {100 * roll:.0f}."
    )


def test_it_knows_the_house_rules(make):
    house = {"throws": 4, "reroll": "either"}
    adviser = coach((BO, BO), **house)
    advice = adviser.advise(facing(adviser, (1, 6), rolls_left=3))
    best = solve(make(players=2, **house))
    assert values(advice) == pytest.approx(best.q([3, 3, 7, 0, 0, 0, 1, 6]))
    assert str(advice).startswith("ROLL THE 1. Rolling the 1 wins ")


@pytest.mark.parametrize("earlier", [(8,), (8, 0), (0, 0, 0, 8)])
@pytest.mark.parametrize(
    ("mode", "given"),
    [("match", {"rounds": 1}), ("match", {"rounds": 2}), ("race", {"target": 15})],
)
def test_the_last_throw_of_a_match_or_a_race(mode, given, earlier):
    adviser = coach((BOLD,) * len(earlier) + (BO,), mode, **given)
    lead = given != {"rounds": 1}  # then the thrower needs a 12 to win, and otherwise a 9
    totals = (12 * lead,) * len(earlier) + (9 * lead,)
    last = {"rounds_left": 0} if mode == "match" else {}
    advice = adviser.advise(facing(adviser, (3, 4), scores=earlier, totals=totals, **last))
    assert values(advice) == pytest.approx([(1 + 2 / 2 if lead else 10 + 5 / 2) / 36, 0])
    assert not advice.caveat


@pytest.mark.parametrize("reroll", ["both", "either"])
@pytest.mark.parametrize("scores", [(), (9,), (0, 7)])
def test_a_last_round_from_level_totals_is_a_pot_that_splits(make, scores, reroll):
    players = (BO,) * len(scores) + (ANN, BOLD, Player("Rigger", 0.5, "random", bots.random), BO)
    adviser, seat = coach(players, "match", rounds=3, reroll=reroll), len(scores)
    decision = facing(adviser, (6, 3), 2, scores, totals=(5,) * len(players), rounds_left=0)
    others = players[seat + 1 :] + players[:seat]
    pot = make(
        opponents=[each.policy or "bar" for each in others],
        opponent_luck=[each.luck for each in others],
        luck=ANN.luck,
        seat=seat,
        ties="split",
        reroll=reroll,
    )
    row = [3, 2, 9, *decision.game.situation[:4], *[6] * (reroll == "either")]
    assert values(adviser.advise(decision)) == pytest.approx(solve(pot).q(row))
    assert not adviser.advise(decision).caveat


@pytest.mark.parametrize(
    ("mode", "given", "contest", "dice", "is_exact"),
    [
        ("match", {"rounds": 2}, {"totals": (4, 7), "rounds_left": 0}, (5, 3), True),
        ("race", {"target": 14}, {"totals": (12, 9)}, (5, 3), True),  # any cargo ends it
        ("race", {"target": 14}, {"totals": (7, 5)}, (5, 3), False),
    ],
)
def test_a_last_round_of_two_agrees_with_the_solver(mode, given, contest, dice, is_exact):
    adviser = coach((ANN, BOLD), mode, **given)
    decision = facing(adviser, dice, 2, **contest)
    found, (roll, keep) = last_round(decision.game, (ANN, BOLD)), values(adviser.advise(decision))
    assert found.is_exact == is_exact
    assert found.values[Move.KEEP] == pytest.approx(keep)
    assert found.values[Move.ROLL] == pytest.approx(roll, abs=1e-9 if is_exact else 0.05)


def test_a_certain_win_is_kept_and_throwing_it_away_is_a_mistake():
    adviser = coach((BO,) * 3, "race", target=8)
    decision = facing(adviser, (2, 2), 2, scores=(0, 0), totals=(5, 0, 4))
    assert adviser.on(decision) == "KEEP. Keeping wins outright."
    adviser.note(decision, Move.ROLL)
    assert adviser.review()[0] == "Bo: 1 mistake in 1 choice."


def test_the_game_in_which_it_once_called_a_certain_win_a_mistake(command, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("c\nx\nz\n\n" * 100))
    out = command(
        main, *["--plain", "--names", "A", "B", "C", "--target", "8", "--even-dice", "--seed", "18"]
    ).out
    assert "C wins with" in out and "C: no mistakes in 1 choice" in out
    assert out.rpartition("Coach: ")[2].startswith("KEEP. Keeping wins")


@pytest.mark.parametrize(("luck", "order"), [(0, "STAY IN"), (-1, "SIT OUT")])
def test_staying_in_is_worth_what_the_night_env_says(make, luck, order):
    adviser = coach((Player("Cy", luck), BO, BO, BO), ante=2)
    night = replace(adviser.setup.new_scoreboard().contest, order=(1, 0, 2, 3), chips=16)
    advice = adviser.advise(Decision(0, "", night))
    antes = solve(make("night", pots=1, luck=luck)).q([0, 3, 0, 0, 0, 1, 2, 1, 0])[Move.ROLL]
    assert values(advice) == pytest.approx([2 * antes, 0], abs=1e-3)
    assert str(advice).startswith(order)


@pytest.mark.parametrize(
    ("chips", "roll", "keep"),
    [((5, 0), 3 / 36, 0), ((0, 5), 6 / 36, 1), ((0, 0), 4.5 / 36, 0.5)],
    ids=["only the other can pay", "only the thrower can", "neither can"],
)
def test_on_the_last_chip_a_tie_is_worth_what_the_money_rules_pay(chips, roll, keep):
    adviser = coach((BO, BO))
    decision = facing(adviser, (5, 5), scores=(10,), bankrolls=chips)
    assert values(adviser.advise(decision)) == pytest.approx([roll, keep])
    adviser.note(decision, Move.ROLL)
    assert ("no mistakes" in adviser.review()[0]) == (roll > keep)


def test_a_tie_leads_to_a_round_among_those_who_can_pay(make):
    adviser = coach((BOLD, ANN, BO))
    advice = adviser.advise(facing(adviser, (5, 5), scores=(0, 10), bankrolls=(1, 0, 1)))
    last_round = make(players=2, seat=1, opponents="bold", opponent_luck=-0.3, ties="split")
    assert advice.options[Move.KEEP].value == pytest.approx(solve(last_round).value)


def test_staying_in_with_the_last_chip(make):
    adviser = coach((BO, BO))
    night = replace(adviser.setup.new_scoreboard().contest, bankrolls=(0, 0), chips=4)
    share = solve(make(players=2, seat=0, ties="split")).value
    assert values(adviser.advise(Decision(0, "", night))) == pytest.approx([4 * share - 1, 0])


@pytest.mark.parametrize(
    ("adviser", "caveat"),
    [
        (coach((ANN, BO, BOLD), ties="playoff"), "fair dice"),
        (coach((BO, BO, BOLD), "match", rounds=2), "Rolling scores 7.0 on average, keeping 3.0."),
        (coach((BO, BO, BOLD), "race", target=9), "estimates"),
        (coach((BO,) * 21), "more than 20"),
    ],
)
def test_it_says_when_it_must_simplify_and_then_finds_no_mistake(adviser, caveat):
    decision = facing(adviser, (1, 2))
    assert caveat in adviser.on(decision)
    adviser.note(decision, Move.KEEP)
    [line] = adviser.review()
    assert line.endswith(": 1 choice that the coach cannot judge exactly.")


def test_a_close_call_gets_the_decimals_that_it_needs():
    options = {
        Move.ROLL: MoveValue("ROLL", "rolling", "", 0.3112),
        Move.KEEP: MoveValue("KEEP", "keeping", "", 0.3109),
    }
    assert str(Advice(options, WINS)) == "ROLL. Rolling wins 31.12 times in 100, keeping 31.09."
    options[Move.ROLL_LOW] = MoveValue("ROLL THE 2", "rolling the 2", "", 0.3112)
    assert str(Advice(options, WINS)).endswith("rolling the 2 31.12, keeping 31.09.")


def test_the_review_prices_each_mistake_and_passes_over_those_who_had_no_choice(make):
    adviser = coach((BO, ANN))
    assert adviser.review() == []
    for dice in (1, 2), (6, 6):
        adviser.note(facing(adviser, dice, rolls_left=2), Move.KEEP)
    roll, keep = solve(make(players=2, opponent_luck=0.2)).q(Observation(3, 2, 3, 0, 0, 0, 1))
    assert adviser.review() == [
        "Bo: 1 mistake in 2 choices.",
        "  Pot 1: kept 3 with two throws left and one player to come. "
        f"Rolling wins {100 * roll:.0f} times in 100, keeping {100 * keep:.0f}.",
    ]
