import pytest

from scc_agents import PolicyError, evaluate, solve
from scc_env.variants.spaces import layout_of


def test_no_two_tables_with_other_fields_share_a_space(make):
    for house in ({}, {"throws": 4}, {"reroll": "either"}):
        for game, name, sizes in [
            ("match", "rounds", (1, 7, 10)),
            ("race", "target", (1, 13, 229)),
            ("night", "pots", (1, 7, 10, 100)),
        ]:
            for size, players in zip(sizes * 2, [2] * len(sizes) + [3] * len(sizes), strict=True):
                layout = make(game, players=players, **{name: size}, **house).unwrapped.table.layout
                assert layout_of(layout.sizes) == layout


def test_a_policy_solved_for_other_observations_is_refused(make):
    for settings in ({"throws": 4}, {"reroll": "either"}, {"game": "night", "pots": 1}):
        with pytest.raises(PolicyError, match="another table"):
            evaluate(solve(make()).policy, make(**settings))
