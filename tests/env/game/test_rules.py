import pytest
from hypothesis import given
from hypothesis import strategies as st

from scc_env.game import rules
from scc_env.game.rules import House, Move, Pot, Round, Turn
from scc_env.variants.match import new_match

WORKED_TURNS = [
    ("66311 6543", "K", 9),
    ("65432 11 65", "RR", 11),
    ("44352 41623 1353", "", 0),
    ("12345 24353 34556", "", 8),
    ("55432 64433 5435", "", 8),
    ("66654", "K", 12),
]
faces = st.integers(1, 6)
five = st.tuples(*[faces] * 5)
scores = st.lists(st.sampled_from(rules.SCORES), min_size=1, max_size=100).map(tuple)


@pytest.mark.parametrize(("throws", "choices", "score"), WORKED_TURNS)
def test_worked_turn(throws, choices, score):
    turn, made = Turn(rolls_left=3), ""
    for throw in throws.split():
        made += "R" * (Move.KEEP in turn.moves(House()))
        turn = turn.after_move(Move.ROLL, House()) if turn.faces else turn
        turn = turn.after_throw(tuple(map(int, throw)))
    if turn.rolls_left:
        turn, made = turn.after_move(Move.KEEP, House()), made + "K"
    assert (made, turn.cargo, turn.rolls_left) == (choices, score, 0)


@pytest.mark.parametrize(("throws", "choices", "score"), WORKED_TURNS)
def test_worked_turn_in_the_solo_env(make, throws, choices, score):
    env = make("solo")
    _, info = env.reset(options={"dice": [int(face) for face in throws.replace(" ", "")]})
    left, over = list(choices), False
    while not over:
        keep = info["action_mask"][1] and left.pop(0) == "K"
        _, reward, over, _, info = env.step(int(keep))
    assert (reward, left) == (score, [])


@given(st.lists(five, min_size=3, max_size=3))
def test_a_turn_only_gains_dice_and_scores_only_with_a_crew(throws):
    turn = Turn(rolls_left=3)
    for throw in throws:
        turn = turn.after_move(Move.ROLL, House()) if turn.faces else turn
        throw = throw[: turn.dice_in_hand]
        after = turn.after_throw(throw)
        shown, other_order = after.faces, turn.after_throw(tuple(sorted(throw)))
        assert after.captured >= turn.captured
        assert after.rolls_left == turn.rolls_left - 1
        assert (after.captured, after.cargo) == (other_order.captured, other_order.cargo)
        assert sorted(shown) == sorted(rules.CREW[: turn.captured] + throw)
        assert shown[: after.captured] == rules.CREW[: after.captured]
        if after.captured == 3:
            assert after.cargo == sum(shown) - 15
        else:
            assert after.cargo == 0
            assert rules.CREW[after.captured] not in shown[after.captured :]
        turn = after


@pytest.mark.parametrize(
    ("scores", "ties", "shares", "next_order", "standing"),
    [  # scores are in throwing order, which is players 2, 3, 0, 1; shares are by player
        ((7, 9, 0, 8), "ride", [0, 0, 0, 1], None, (9, 1)),
        ((0, 0, 0, 2), "playoff", [0, 1, 0, 0], None, (2, 1)),
        ((8, 8, 12, 3), "split", [1, 0, 0, 0], None, (12, 1)),
        ((9, 4, 9, 9), "split", [1 / 3, 1 / 3, 1 / 3, 0], None, (9, 3)),
        ((0, 0, 0, 0), "split", [1 / 4] * 4, None, (0, 0)),
        ((9, 4, 9, 0), "ride", [0] * 4, (2, 3, 0, 1), (9, 2)),
        ((9, 4, 9, 0), "playoff", [0] * 4, (2, 0), (9, 2)),
        ((0, 0, 0, 0), "playoff", [0] * 4, (2, 3, 0, 1), (0, 0)),
    ],
)
def test_a_round_is_settled_by_its_best_score(scores, ties, shares, next_order, standing):
    order = rules.ring(4, 2)
    pot = Pot(order, ties).after_round(scores)
    assert [pot.payoff(player) for player in range(4)] == shares
    assert (None if pot.winners else pot.order) == next_order
    assert Round(order, scores).standing == standing


@given(scores)
def test_leaders_beat_all_the_others_and_busts_lead_nothing(scores):
    leaders = Round(tuple(range(len(scores))), scores).leaders
    assert bool(leaders) == any(scores)
    for leader in leaders:
        assert all(
            (s == scores[leader]) if p in leaders else (s < scores[leader])
            for p, s in enumerate(scores)
        )


@given(st.floats(-1, 1))
def test_luck_tilts_the_die_but_leaves_every_face_possible(luck):
    probs = rules.face_probs(luck)
    assert sum(probs) == pytest.approx(1)
    assert min(probs) > 0
    assert probs[5] - probs[0] == pytest.approx(luck / 6)


def test_a_match_goes_to_the_best_total():
    match = new_match((1, 2, 0), rounds=2).after_round((12, 0, 5))
    assert not match.winners
    assert match.after_round((0, 11, 7)).winners == (1, 0)


@pytest.mark.parametrize(
    ("move", "message"),
    [
        (lambda: Turn(1, 2, (1, 2, 3)).after_move(Move.KEEP, House()), "KEEP.*not legal"),
        (lambda: Turn(1, 3, (2, 6)).after_move(Move.ROLL_LOW, House()), "not legal"),
        (lambda: Turn(0, 3, (2, 6)).after_move(Move.ROLL, House()), "not legal"),
        (lambda: Turn(0, 3).after_throw((1, 1)), "cannot be thrown"),
        (lambda: Turn(1, 3).after_throw((1,)), "cannot be thrown"),
        (lambda: Turn(1, 3).after_throw((1, 7)), "cannot be thrown"),
    ],
)
def test_illegal_moves_raise(move, message):
    with pytest.raises(ValueError, match=message):
        move()


def test_a_held_die_stays_and_may_be_thrown_later():
    either = House(reroll="either")
    held = Turn(2, 3, (2, 4)).after_move(Move.ROLL_LOW, either)
    assert (held.dice_in_hand, held.loose) == (1, (4,))
    again = held.after_throw((6,)).after_move(Move.ROLL_LOW, either)
    assert again.after_throw((1,)).cargo == 7
