from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from scc_env.game.money import Night, Stakes
from scc_env.settings import START_RULES, TIE_RULES


def opened(bankrolls=(5, 5, 5), pots=99, **stakes):
    everyone = tuple(range(len(bankrolls)))
    night = Night((), stakes=Stakes(**stakes), bankrolls=bankrolls, pots_left=pots)
    return replace(night, choosers=everyone).resumed()


def riding(bankrolls=(5, 5, 5), scores=(8, 3, 8), **stakes):
    return opened(bankrolls, **stakes).settled(scores)


def ride(night, staying):
    while night.asking is not None:
        night = night.answered(night.asking in staying)
    return night.ridden()


@given(
    st.lists(st.integers(0, 9), min_size=2, max_size=7).map(tuple),
    st.builds(Stakes, st.integers(1, 3), st.sampled_from(TIE_RULES), st.sampled_from(START_RULES)),
    st.randoms(use_true_random=True),
)
def test_chips_are_never_made_or_lost(bankrolls, stakes, random):
    night = opened(bankrolls, **stakes._asdict())
    for _ in range(random.randrange(60)):
        if night.winners:
            break
        if night.asking is not None:
            night = night.after_answer(random.random() < 0.7)
        else:
            night = night.after_round(tuple(random.choices([0, 7, 8], k=len(night.order))))
        assert sum(night.bankrolls) + night.chips == sum(bankrolls)
        assert all(type(chips) is int and chips >= 0 for chips in night.bankrolls)
        assert len(night.order) != 1
    assert sum(night.closed().bankrolls) == sum(bankrolls)


def test_a_riding_pot_takes_another_ante_from_those_who_stay():
    night = ride(riding(), {1, 2})
    assert (night.chips, night.bankrolls, night.order) == (5, (4, 3, 3), (1, 2))


def test_whoever_sat_out_stays_out_until_the_pot_is_won():
    night = ride(ride(riding(), {1, 2}).settled((0, 0)), {0, 1, 2})
    assert night.order == (1, 2)
    assert night.after_round((2, 9)).order == (2, 0, 1)


def test_the_only_one_to_stay_takes_the_pot():
    assert ride(riding(), {1}).bankrolls == (4, 7, 4)


def test_the_tied_share_a_pot_that_all_leave_or_that_outlasts_the_night():
    assert ride(riding(), ()).bankrolls == (6, 4, 5)
    assert riding().closed().bankrolls == (6, 4, 5)


def test_the_tied_share_a_pot_that_has_ridden_as_often_as_it_may():
    night = ride(replace(opened(), most_rides=1).settled((8, 3, 8)), {0, 1, 2}).settled((2, 9, 9))
    assert (night.bankrolls, night.starter) == ((3, 6, 6), 1)


def test_a_player_who_cannot_pay_sits_out():
    assert ride(riding((1, 5, 5)), {0, 1, 2}).order == (1, 2)
    assert opened((1, 5, 5), ante=2).order == (1, 2)


def test_a_playoff_is_free():
    night = riding(ties="playoff")
    assert (night.order, night.chips, night.tied) == ((0, 2), 3, ())


def test_who_starts_the_next_pot():
    assert riding(scores=(2, 3, 9)).starter == 2
    assert riding(scores=(2, 3, 9), start="rotate").starter == 1


def test_a_night_ends_after_its_pots_or_when_one_player_has_all_the_chips():
    assert opened(pots=2).after_round((2, 3, 9)).winners == ()
    assert opened(pots=1).after_round((2, 3, 9)).winners == (2,)
    assert opened((1, 1, 1)).after_round((2, 9, 3)).bankrolls == (0, 3, 0)
    assert opened((1, 1, 9), ante=2).winners == (2,)
