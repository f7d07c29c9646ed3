import pytest

from scc_agents import solve
from scc_agents.play.coach import WINS, Advice, Coach, Decision, MoveValue
from scc_agents.play.modes import MODES, Setup
from scc_agents.play.players import Player
from scc_env import MatchObservation, Move, Observation, bots

ANN, BO = Player("Ann", luck=0.2), Player("Bo")
BOLD = Player("Bosun", -0.3, "bold", bots.bold)


def coach(players, mode="night", **given):
    return Coach(Setup(players, MODES[mode], given))


def value(advice):
    return [option.value for option in advice.options.values()]


def test_it_solves_the_table_as_it_is_seated(make):
    seen = Observation(3, 1, 8, 7, 1, 1, 1)
    advice = coach((ANN, BO, BOLD)).advise(Decision(0, "", (2, 0, 1), seen))
    roll, keep = solve(make(opponents=["bar", "bold"], opponent_luck=[0, -0.3], luck=0.2)).q(seen)
    assert value(advice) == pytest.approx([roll, keep])
    assert (
        str(advice)
        == f"KEEP. Keeping wins {100 * keep:.0f} times in 100, rolling {100 * roll:.0f}."
    )


def test_it_knows_the_house_rules(make):
    house = {"throws": 4, "reroll": "either"}
    best = solve(make(players=2, **house))
    seen = best.policy.states.layout.named((3, 3, 7, 0, 0, 0, 1, 6))
    advice = coach((BO, BO), **house).advise(Decision(0, "", (0, 1), seen))
    assert value(advice) == pytest.approx(best.q(seen))
    assert str(advice).startswith("ROLL THE 1. Rolling the 1 wins ")


@pytest.mark.parametrize(
    ("mode", "given", "own"),
    [("match", {"rounds": 2}, (0, -11)), ("race", {"target": 15}, (9, 20))],
)
def test_the_last_throw_of_a_match_or_a_race(mode, given, own):
    adviser = coach((BOLD, BO), mode, **given)
    seen = adviser.setup.layout.named((3, 1, 9, 8, 1, 1, 0, *own))
    advice = adviser.advise(Decision(1, "", (0, 1), seen))
    assert value(advice) == pytest.approx([1 / 36 + 0.5 * 2 / 36, 0])


@pytest.mark.parametrize(("luck", "order"), [(0, "STAY IN"), (-1, "SIT OUT")])
def test_staying_in_is_worth_what_the_night_env_says(make, luck, order):
    adviser = coach((Player("Cy", luck), BO, BO, BO), ante=2)
    advice = adviser.advise(Decision(0, "", (1, 0, 2, 3), chips=8))
    antes = solve(make("night", pots=1, luck=luck)).q([0, 3, 0, 0, 0, 1, 2, 1, 0])[Move.ROLL]
    assert value(advice) == pytest.approx([2 * antes, 0], abs=0.02)  # which plays for chips
    assert str(advice).startswith(order)


def test_a_match_of_one_round_is_solved_at_any_size(make):
    seen = Observation(3, 1, 8, 0, 0, 0, 2)
    choice = Decision(0, "", (0, 1, 2), MatchObservation(*seen, 0, (0, 0)))
    advice = coach((BO,) * 3, "match", rounds=1).advise(choice)
    assert value(advice) == pytest.approx(solve(make(players=3, ties="split")).q(seen))
    assert not advice.caveat


def test_it_says_when_it_must_simplify():
    first = Decision(0, "", (0, 1, 2), Observation(3, 1, 8, 0, 0, 0, 2))
    assert "fair dice" in coach((ANN, BO, BOLD), ties="playoff").on(first)
    first = first._replace(seen=MatchObservation(*first.seen, 1, (0, 0)))
    said = coach((BO, BO, BOLD), "match", rounds=2).on(first)
    assert "Keeping scores 8.0 on average, rolling 7.0." in said and "plays for points" in said
    crowd = Decision(0, "", tuple(range(21)), Observation(3, 1, 8, 0, 0, 0, 20))
    assert "more than 20" in coach((BO,) * 21).on(crowd)


def test_a_close_call_gets_the_decimals_that_it_needs():
    options = {
        Move.ROLL: MoveValue("ROLL", "rolling", "", 0.3112),
        Move.KEEP: MoveValue("KEEP", "keeping", "", 0.3109),
    }
    assert str(Advice(options, WINS)) == "ROLL. Rolling wins 31.12 times in 100, keeping 31.09."


def test_the_review_prices_each_mistake_and_passes_over_those_who_had_no_choice(make):
    adviser, wrong = coach((BO, ANN)), Observation(3, 2, 3, 0, 0, 0, 1)
    assert adviser.review() == []
    for seen in wrong, wrong._replace(cargo=12):
        adviser.note(Decision(0, "Pot 1", (0, 1), seen), Move.KEEP)
    roll, keep = solve(make(players=2, opponent_luck=0.2)).q(wrong)
    assert adviser.review() == [
        "Bo: 1 mistake in 2 choices.",
        "  Pot 1: kept 3 with two throws left and one player to come. "
        f"Rolling wins {100 * roll:.0f} times in 100, keeping {100 * keep:.0f}.",
    ]
