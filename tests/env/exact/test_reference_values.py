"""The exact models give the known values of house rules, the race and the night."""

import pytest

from scc_agents import evaluate, solve


@pytest.mark.parametrize(
    ("bot", "settings", "value"),
    [
        (None, {"game": "solo", "reroll": "either"}, 4.316351145),
        (None, {"game": "solo", "throws": 2}, 2.491370845),
        (None, {"game": "solo", "throws": 4}, 5.495733390),
        (None, {"reroll": "either"}, 0.313353333),
        (None, {"throws": 4}, 0.308601392),
        (None, {"game": "race", "target": 21}, 0.505289944),
        (None, {"game": "race"}, 0.503891025),
        ("steady", {"game": "night", "pots": 1}, 0.147497915),
        (None, {"game": "night", "pots": 1}, 0.172032808),
        ("steady", {"game": "night"}, 1.400199764),
        (None, {"game": "night"}, 1.626079100),
        (None, {"game": "night", "pots": 1, "luck": -1}, -0.647854724),
    ],
)
def test_reference_values(make, bot, settings, value):
    env = make(**settings)
    assert (evaluate(bot, env) if bot else solve(env)).value == pytest.approx(value, abs=1e-8)
