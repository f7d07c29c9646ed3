import hashlib

import numpy as np
import pytest

from scc_env.observations.features import thermometer


@pytest.mark.parametrize(
    ("settings", "digest"),
    [
        ({}, "30583fad8f8b2016"),
        ({"game": "match"}, "9e3c4f039677936d"),
        ({"game": "match", "rounds": 2, "players": 4}, "fd192daee5ce800e"),
        ({"reroll": "either", "throws": 5}, "0cfd849246072620"),
        ({"game": "race"}, "ce711d8e718fb9d6"),
        ({"game": "night"}, "c2273aed7bd38cf7"),
    ],
)
def test_the_features_never_change(make, settings, digest):
    """Saved models depend on them."""
    weights, offsets = thermometer(make(**settings).unwrapped.table.layout)
    numbers = (np.vstack([weights, offsets]) + 0).astype("<f4")  # adding 0 turns -0 into 0
    assert hashlib.sha256(numbers.tobytes()).hexdigest().startswith(digest)


@pytest.mark.parametrize(
    "settings",
    [
        {"players": 2, "throws": 5, "reroll": "either"},
        {"game": "match", "rounds": 2, "reroll": "either"},
        {"game": "race", "target": 6},
        {"game": "night", "players": 2, "pots": 4, "throws": 2, "reroll": "either"},
    ],
)
def test_no_two_choices_look_alike(make, settings):
    table = make(**settings).unwrapped.table
    states = table.exact_model.states
    choices = table.layout.encode(states.rows()[states.legal().sum(axis=1) > 1])
    weights, offsets = thermometer(table.layout)
    features = (choices @ weights + offsets).clip(0, 1)
    assert len({each.tobytes() for each in features}) == len(choices) > 100
