import gymnasium
import numpy as np
import pytest

from scc_agents import check_transitions
from scc_env.checks import InputError

CHECKUP, POT = "ShipCaptainCrewCheckup-v0", "ShipCaptainCrew-v0"
TABLES = [
    (CHECKUP, {"observation": "index"}),
    (CHECKUP, {"observation": "features"}),
    (POT, {"players": 2}),
]


def check(env, steps, **changes):
    return check_transitions(env, *steps._replace(**changes)[:5])


@pytest.mark.parametrize(
    ("env_id", "settings"),
    [
        *TABLES,
        (CHECKUP, {"reroll": "either"}),
        ("ShipCaptainCrewMatch-v0", {"rounds": 2, "throws": 2, "observation": "features"}),
        ("ShipCaptainCrewNight-v0", {"players": 2, "pots": 2}),
    ],
)
def test_real_steps_are_possible(play, env_id, settings):
    steps = play(env_id, length=10, **settings)
    result = check(gymnasium.make(env_id, **settings), steps, rewards=steps.rewards.astype("f2"))
    assert result.cause is None and not result.impossible.any()
    assert result.verdict == "sound" and "The game can produce all 2,560 rows." in str(result)


@pytest.mark.parametrize(("env_id", "settings"), TABLES)
def test_exactly_the_filler_is_found(play, env_id, settings):
    steps = play(env_id, "NextStep", length=10, **settings)
    result = check(gymnasium.make(env_id, **settings), steps)
    assert result.cause == "autoreset-filler" and "NEXT_STEP" in str(result)
    assert (result.impossible[1:] == (steps.terminated | steps.truncated)[:-1]).all()


@pytest.mark.parametrize(("env_id", "settings"), TABLES)
@pytest.mark.parametrize(
    ("cause", "plant"),
    [
        ("done-shifted", lambda s: {"terminated": np.roll(s.terminated, 1, axis=0)}),
        ("done-shifted", lambda s: {"terminated": np.roll(s.terminated, -1, axis=0)}),
        ("aliased-array", lambda s: {"observations": s.following}),
        ("aliased-array", lambda s: {"observations": 0 * s.observations + s.observations[-1, -1]}),
        ("bootstraps-past-end", lambda s: {"terminated": 0 * s.terminated}),
        ("wrong-rewards", lambda s: {"rewards": 10 * s.rewards}),
        ("unexplained", lambda s: {"actions": 1 - s.actions}),
    ],
)
def test_a_planted_fault_is_named(play, env_id, settings, cause, plant):
    steps = play(env_id, length=10, **settings)
    assert check(gymnasium.make(env_id, **settings), steps, **plant(steps)).cause == cause


@pytest.mark.parametrize(("env_id", "settings"), TABLES)
def test_the_reset_observation_may_follow_a_termination(play, env_id, settings):
    steps = play(env_id, length=10, **settings)
    following = steps.following.copy()
    following[steps.terminated] = steps.returned[steps.terminated]
    assert check(gymnasium.make(env_id, **settings), steps, following=following).cause is None


@pytest.mark.parametrize(("env_id", "settings"), TABLES[:2])
def test_the_reset_observation_may_not_follow_a_truncation(play, env_id, settings):
    steps = play(env_id, length=10, **settings)
    result = check(gymnasium.make(env_id, **settings), steps, following=steps.returned)
    assert result.faults == ("reset-as-next",) and not result.impossible[~steps.truncated].any()
    with pytest.raises(AssertionError, match="final_obs"):
        result.raise_on_fault()


def test_faults_that_hide_behind_a_masked_observation_are_found(env, play):
    steps = play(CHECKUP, length=10, observation="index")
    done = steps.terminated | steps.truncated
    result = check(env, steps, following=steps.returned, terminated=done)
    assert result.cause == "truncation-as-end"


def test_truncations_stored_as_ends_are_found(env, play):
    steps = play(CHECKUP, length=10, observation="index")
    result = check(env, steps, terminated=steps.terminated | steps.truncated)
    assert result.cause == "truncation-as-end" and (result.impossible == steps.truncated).all()


def test_rows_may_be_lists_or_columns(env, play):
    columns = [each.reshape(-1, 1)[:50] for each in play(CHECKUP, length=10, observation="index")]
    columns[2] = columns[2].ravel().tolist()
    columns[2][7] = 3.0
    assert np.flatnonzero(check_transitions(env, *columns[:5]).impossible).tolist() == [7]


@pytest.mark.parametrize(
    ("plant", "words"),
    [
        (lambda s: {"rewards": s.rewards[1:]}, r"rewards has shape \(9, 256\)"),
        (lambda s: {"following": s.following[1:]}, "next_observations has shape"),
        (lambda s: {"rewards": s.rewards * np.nan}, "rewards holds NaN"),
        (lambda s: {"actions": s.actions + 1}, r"actions must be 0 \(ROLL\) or 1 \(KEEP\), not 2"),
        (lambda s: {"terminated": s.rewards}, "terminated must be true or false"),
        (lambda s: {"observations": s.observations + 0.5}, "never gives most of the observations"),
        (lambda s: {"terminated": []}, "no transitions"),
    ],
)
def test_bad_input_is_refused(env, play, plant, words):
    steps = play(CHECKUP, length=10, observation="index")
    with pytest.raises(InputError, match=words):
        check(env, steps, **plant(steps))


@pytest.mark.parametrize(("error", "cause"), [(3e-4, None), (0.02, "wrong-rewards")])
def test_a_reward_may_be_off_by_half_precisions_rounding_alone(env, play, error, cause):
    steps = play(CHECKUP, length=10, observation="index")
    assert check(env, steps, rewards=steps.rewards * (1 + error)).cause == cause


def test_a_cause_of_only_a_few_impossible_rows_is_not_named(env, play):
    steps = play(CHECKUP, length=10, observation="index")
    late = np.arange(10)[:, None] >= 7
    following = np.where(late, steps.following, 0)  # The other rows have two things wrong.
    assert check(env, steps, rewards=steps.rewards + 9, following=following).cause == "unexplained"
