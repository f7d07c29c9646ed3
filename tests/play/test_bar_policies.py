from pathlib import Path

import numpy as np
import pytest

from scc_agents import equilibrium, load
from scc_env import MatchObservation, Move, Observation
from scc_env.checks import InputError
from scc_env.observations.layout import this_round
from scc_env.variants.match import MATCH
from scc_env.variants.race import RACE
from scc_play.bar_policies import seat_policy

RUNS = Path(__file__).parents[1] / "fixtures" / "format_1"
POT_MODEL = str(RUNS / "q")


def test_a_model_of_a_pot_plays_each_round_of_a_match_for_itself():
    seated, model = seat_policy(POT_MODEL, 2, MATCH, rounds=2), load(POT_MODEL)
    seen = [MatchObservation(3, 1, cargo, 7, 1, 1, 0, 1, (-7,)) for cargo in range(2, 13)]
    assert list(map(seated, seen)) == [model(this_round(each)) for each in seen]
    assert len(set(map(seated, seen))) == 2


def test_a_model_of_a_night_plays_each_pot_as_the_last(make, monkeypatch):
    class Model:
        observation_space = make("night", pots=3).observation_space

        def predict(self, observations, deterministic):
            assert not observations[:, 7:].any()
            return np.where(observations[:, 2] > 8, Move.KEEP, Move.SIT_OUT), None

    monkeypatch.setattr("scc_agents.loading.loading._from_code", lambda source: Model())
    seated = seat_policy("night:model", 4)
    assert [seated(Observation(3, 1, cargo, 0, 0, 0, 3)) for cargo in (8, 9)] == [0, 1]


def test_nash_knows_the_house_rules_and_the_size_of_the_round(make):
    seated = seat_policy("nash", 4, ties="split", reroll="either")
    policy = equilibrium(2, "split", reroll="either").policy
    seen = list(map(policy.states.layout.named, policy.states.rows().tolist()))
    assert list(map(seated, seen)) == list(map(policy, seen))
    assert np.array_equal(seated.probs(policy.states.rows()), policy.array)


@pytest.mark.parametrize(
    ("source", "players", "settings", "reason"),
    [
        (POT_MODEL, 4, {"reroll": "either"}, "reroll='both', not 'either'"),
        (POT_MODEL, 21, {}, "up to 20"),
        ("nash", 2, {"variant": RACE, "target": 5}, "not for a race"),
    ],
)
def test_what_cannot_sit_down(source, players, settings, reason):
    with pytest.raises(InputError, match=reason):
        seat_policy(source, players, **settings)
