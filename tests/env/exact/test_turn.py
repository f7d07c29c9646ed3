from itertools import product

import numpy as np
import pytest

from scc_env.exact.turn import move_matrices, throws_of, turn_distribution
from scc_env.game.rules import FACES, House, Move
from scc_env.observations.layout import Layout

THROWS = throws_of(Layout(House()), luck=0)


def always(move):
    """The probabilities of one move in every state of a turn of three throws."""
    return np.tile(np.eye(2)[move], (1, 2, len(THROWS.first), 1))


def test_the_first_throw_has_a_crew_as_often_as_five_dice_show_six_five_and_four():
    crews = [{6, 5, 4} <= set(faces) for faces in product(FACES, repeat=5)]
    assert THROWS.first @ THROWS.keeps[:, Move.KEEP] == pytest.approx(np.mean(crews))


@pytest.mark.parametrize("move", [Move.ROLL, Move.KEEP])
def test_a_turn_busts_46_times_in_100_however_it_is_played(move):
    [scores] = turn_distribution(THROWS, always(move)).scores
    assert (scores[0], scores.sum()) == pytest.approx((0.46, 1), abs=5e-5)


def test_a_cargo_that_is_thrown_again_falls_as_two_dice_do():
    two_dice = np.convolve(np.ones(6), np.ones(6)) / 36
    for following in THROWS.after[Move.ROLL, THROWS.scores > 0]:
        assert np.bincount(THROWS.scores, following) == pytest.approx([0, *two_dice])


def test_each_step_of_a_turn_is_discounted_once_more():
    visits, scores = turn_distribution(THROWS, always(Move.ROLL), gamma=0.5)
    assert visits.sum(axis=2).tolist() == [pytest.approx([1, 0.5])]
    assert scores.sum() == pytest.approx(0.5)


@pytest.mark.parametrize("house", [House(), House(2), House(5, "either")])
@pytest.mark.parametrize("luck", [-1, 0.3])
def test_every_move_leads_somewhere(house, luck):
    matrices = move_matrices(throws_of(Layout(house), luck), house)
    np.testing.assert_allclose(matrices.sum(axis=2), 1)
