"""Settings that a variant refuses, and tables that are too large to solve."""

import pytest

from scc_agents import NoExactModel, solve
from scc_env import Move


@pytest.mark.parametrize(
    "settings",
    [
        {"game": "race", "target": 101},
        {"game": "race", "players": 3},
        {"game": "night", "players": 7},
        {"game": "night", "pots": 21},
    ],
)
def test_past_the_limits_there_is_no_exact_model(make, settings):
    with pytest.raises(NoExactModel, match="too large to solve: the limit is"):
        solve(make(**settings))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"throws": 1}, "from 2 to 5, not 1"),
        ({"throws": 6}, "from 2 to 5, not 6"),
        ({"reroll": "one"}, "both, either"),
        ({"game": "race", "target": 0}, "from 1 to 1000"),
        ({"game": "night", "pots": 101}, "from 1 to 100"),
        ({"game": "night", "start": "loser"}, "winner, rotate"),
        ({"game": "night", "ties": "split"}, "ties"),
        ({"opponents": lambda o: Move.ROLL_LOW}, "returned <Move.ROLL_LOW"),
        ({"reroll": "either", "opponents": lambda o: Move.SIT_OUT}, r"2 \(ROLL_LOW\)"),
        ({"reroll": "either", "opponents": lambda o: (0.5, 0.6, 0)}, "a probability for each"),
    ],
)
def test_bad_values_and_combinations(make, settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make(**settings)
