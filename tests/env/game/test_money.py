import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from scc_env import bots
from scc_env.dice import Dice
from scc_env.game import money, rules
from scc_env.game.money import House, Night
from scc_env.night import Regular, play_night


def riding(bankrolls=(5, 5, 5), scores=(8, 3, 8), **house):
    return money.after_round(money.open_pot(Night(House(**house), bankrolls)), scores)


@given(
    st.lists(st.integers(0, 9), min_size=2, max_size=7).map(tuple),
    st.builds(
        House,
        st.integers(1, 3),
        st.sampled_from(rules.TIE_RULES),
        st.sampled_from(money.START_RULES),
    ),
    st.randoms(use_true_random=True),
)
def test_chips_are_never_made_or_lost(bankrolls, house, random):
    night = Night(house, bankrolls)
    for _ in range(random.randrange(60)):
        if night.over:
            break
        if night.tied:
            night = money.ride(night, [p for p in range(len(bankrolls)) if random.random() < 0.7])
        elif night.order:
            night = money.after_round(night, tuple(random.choices([0, 7, 8], k=len(night.order))))
        else:
            night = money.open_pot(night)
        assert sum(night.bankrolls) + night.pot == sum(bankrolls)
        assert all(type(chips) is int and chips >= 0 for chips in night.bankrolls)
        assert len(night.order) != 1
    assert sum(money.close(night).bankrolls) == sum(bankrolls)


def test_a_riding_pot_takes_another_ante_from_those_who_stay():
    night = money.ride(riding(), {1, 2})
    assert (night.pot, night.bankrolls, night.order) == (5, (4, 3, 3), (1, 2))


def test_whoever_sat_out_stays_out_until_the_pot_is_won():
    night = money.after_round(money.ride(riding(), {1, 2}), (0, 0))
    night = money.ride(night, {0, 1, 2})
    assert night.order == (1, 2)
    assert money.open_pot(money.after_round(night, (2, 9))).order == (2, 0, 1)


def test_the_only_one_to_stay_takes_the_pot():
    assert money.ride(riding(), {1}).bankrolls == (4, 7, 4)


def test_the_tied_share_a_pot_that_all_leave_or_that_outlasts_the_night():
    assert money.ride(riding(), ()).bankrolls == (6, 4, 5)
    assert money.close(riding()).bankrolls == (6, 4, 5)


def test_a_player_who_cannot_pay_sits_out():
    assert money.ride(riding((1, 5, 5)), {0, 1, 2}).order == (1, 2)
    assert money.open_pot(Night(House(ante=2), (1, 5, 5))).order == (1, 2)
    assert Night(House(ante=2), (1, 1, 9)).over


def test_a_playoff_is_free():
    night = riding(ties="playoff")
    assert (night.order, night.pot, night.tied) == ((0, 2), 3, ())


def test_who_starts_the_next_pot():
    assert riding(scores=(2, 3, 9)).starter == 2
    assert riding(scores=(2, 3, 9), start="rotate").starter == 1


def test_a_night_ends_when_one_player_has_all_the_chips():
    dice = Dice(np.random.default_rng(0))
    pots = list(play_night(Night(House(), (2, 2, 2)), [Regular(bots.bar)] * 3, 1000, dice))
    assert sorted(pots[-1].night.bankrolls) == [0, 0, 6]
