import copy
import pickle
import random
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

import scc_env
from scc_env import Action, MatchObservation, Observation, PolicyError, bots

GAMES = ["pot", "solo", "match"]
BUST = [1] * 15


def crew(cargo):
    return [6, 5, 4, cargo // 2, cargo - cargo // 2]


def play(env, steps):
    seen = []
    for step in range(steps):
        observation, reward, over, _, info = env.step(step % 2)
        seen.append((observation.tolist(), reward, info["dice"]))
        if over:
            env.reset()
    return seen


@pytest.mark.parametrize("game", GAMES)
def test_gymnasiums_checker_has_no_warning(make, game, unpaced_window):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(make(game).unwrapped)


def test_spaces_and_registration(make):
    for players in (2, 20):
        assert make(players=players).observation_space.nvec.tolist() == [4, 3, 13, 13, 21, 20, 20]
    assert make("match", players=3).observation_space.nvec[7:].tolist() == [5, 121, 121]
    assert gymnasium.make("scc_env:ShipCaptainCrew-v0").spec.max_episode_steps is None
    assert (Action.ROLL, Action.KEEP) == (0, 1)


def test_reset_plays_the_earlier_seats_and_the_first_throw(make):
    env = make(seat=3)
    observation, info = env.reset(options={"dice": crew(8) + BUST + crew(8) + [3, 6, 1, 5, 1]})
    assert Observation(*observation) == (2, 2, 0, 8, 2, 3, 0)
    assert info["dice"] == (6, 5, 3, 1, 1)
    assert info["action_mask"].tolist() == env.unwrapped.action_masks().tolist() == [1, 0]


def test_keep_without_a_crew_is_a_roll(make):
    env = make("solo")
    env.reset(options={"dice": [1, 1, 1, 1, 1, *crew(7)]})
    assert env.step(Action.KEEP)[0].tolist() == [3, 1, 7, 0, 0, 0, 0]


def test_the_final_observation_is_the_finished_turn_and_what_it_faced(make):
    env = make(players=3, seat=1)
    env.reset(options={"dice": crew(5) + crew(9) + crew(11)})
    observation, *rest, _ = env.step(Action.KEEP)
    assert (observation.tolist(), rest) == ([3, 0, 9, 5, 1, 1, 1], [0.0, True, False])


@pytest.mark.parametrize(
    ("ties", "after_tie", "observation", "reward"),
    [
        ("split", [], [3, 0, 9, 0, 0, 1, 1], 0.5),
        ("ride", crew(4) + crew(6), [3, 2, 6, 4, 1, 1, 1], 0),
        ("playoff", crew(4), [3, 2, 4, 0, 0, 0, 1], 0),
    ],
)
def test_a_tie(make, ties, after_tie, observation, reward):
    env = make(players=3, seat=1, ties=ties)
    env.reset(options={"dice": BUST + crew(9) + crew(9) + after_tie})
    seen, paid, over, *_ = env.step(Action.KEEP)
    assert (seen.tolist(), paid, over) == (observation, reward, ties == "split")


def test_opponents_follow_the_agent_round_the_table(make):
    never, always = (lambda o: False), (lambda o: True)
    env = make(opponents=[never, always], seat=1)  # so `always` throws first
    assert env.reset(options={"dice": crew(2) + crew(12)})[0].tolist() == [3, 2, 12, 2, 1, 1, 1]


def test_a_match_shows_leads_over_finished_turns(make):
    seen = []
    env = make("match", rounds=2, seat=1, opponents=["steady", lambda o: seen.append(o) or True])
    first, _ = env.reset(options={"dice": crew(5) + crew(9) + crew(12) + crew(3) + crew(7)})
    assert first.tolist() == [3, 2, 9, 5, 1, 1, 1, 1, 24, 19]
    second = scc_env.decode(env.step(Action.KEEP)[0], env.observation_space)
    assert second == MatchObservation(3, 2, 7, 3, 1, 1, 1, rounds_left=0, leads=(-3, 1))
    assert seen[-1] == MatchObservation(3, 2, 3, 0, 0, 0, 2, rounds_left=0, leads=(-4, -7))


def test_a_script_runs_out_into_the_generator_and_ends_with_its_episode(make):
    env = make("solo")
    assert env.reset(seed=0, options={"dice": [6, 5, 4]})[0][0] == 3
    env.reset(options={"dice": crew(12) * 50})
    assert {env.reset()[0][2] for _ in range(20)} != {12}


@pytest.mark.parametrize("action", [1, True, np.True_, np.int8(1), np.array(1), Action.KEEP])
def test_actions_of_every_integer_kind(make, action):
    env = make("solo")
    env.reset(options={"dice": crew(7)})
    assert env.step(action)[1:3] == (7.0, True)


@pytest.mark.parametrize("action", [2, -1, 0.5, float("nan"), None, "1", np.array([0, 1])])
def test_a_refused_action_leaves_the_game_as_it_was(make, action):
    env, twin = make(), make()
    env.reset(seed=1), twin.reset(seed=1)
    with pytest.raises(ValueError, match=r"0 \(ROLL\) or 1 \(KEEP\)"):
        env.unwrapped.step(action)
    assert play(env, 20) == play(twin, 20)


def test_a_step_outside_a_game_raises(make):
    env = make("solo").unwrapped
    with pytest.raises(ResetNeeded):
        env.step(0)
    env.reset(options={"dice": crew(7)})
    env.step(1)
    with pytest.raises(ResetNeeded, match="over"):
        env.step(0)


@pytest.mark.parametrize("game", GAMES)
def test_nothing_is_shared_between_calls_and_types_hold(make, game):
    env = make(game)
    results = [env.reset(seed=0)]
    for _ in range(30):
        observation, reward, over, _, info = env.step(1)
        assert type(reward) is float and type(over) is bool
        results += [(observation, info), env.reset()] if over else [(observation, info)]
    arrays = [array for seen, info in results for array in (seen, info["action_mask"])]
    assert not any(np.shares_memory(a, b) for i, a in enumerate(arrays) for b in arrays[:i])
    assert len({id(info) for _, info in results}) == len(results)
    kinds = {(i["action_mask"].dtype.name, type(i["dice"]), len(i["dice"])) for _, i in results}
    assert kinds == {("int8", tuple, 5)}


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("game", ["pot", "match"])
def test_a_copy_made_midway_goes_on_identically(make, game, clone):
    env = make(game, opponents=["random", bots.threshold(9)], luck=0.3)
    env.reset(seed=2)
    play(env, 7)
    twin = clone(env)
    assert play(twin, 300) == play(env, 300)


def test_seeds_repeat_and_no_global_generator_is_touched(make):
    def run(seed):
        env = make(opponents="random")
        env.reset(seed=seed)
        return play(env, 50)

    def global_states():
        return random.getstate(), pickle.dumps(np.random.get_state())  # noqa: NPY002

    before = global_states()
    assert run(0) == run(0) != run(1)
    assert global_states() == before


def test_names_in_any_letter_case(make):
    settings = make(opponents=["BAR", "Threshold-7"], ties="PlayOff").unwrapped.table.settings()
    assert (settings["opponents"], settings["ties"]) == (["bar", "threshold-7"], "playoff")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"players": 1}, "from 2 to 20, not 1"),
        ({"players": 21}, "from 2 to 20, not 21"),
        ({"players": 2.5}, "not 2.5"),
        ({"seat": 4}, "from 0 to 3, not 4"),
        ({"seat": -1}, "not -1"),
        ({"ties": "duel"}, "ride, playoff, split, not 'duel'"),
        ({"opponents": "barr"}, "'barr'.*steady"),
        ({"opponents": "threshold-13"}, "threshold-2 to threshold-12"),
        ({"opponents": "Optimal"}, "nash"),
        ({"opponents": []}, "from 1 to 19, not 0"),
        ({"opponents": 7}, "not 7"),
        ({"opponents": ["bar"] * 2, "players": 4}, "lists 2.*3 opponents"),
        ({"opponent_luck": [0, 0]}, "lists 2.*3 opponents"),
        ({"opponent_luck": [0, 0, -2]}, "not -2"),
        ({"luck": 2}, "from -1 to 1, not 2"),
        ({"luck": float("nan")}, "not nan"),
        ({"game": "match", "rounds": 0}, "from 1 to 100, not 0"),
    ],
)
def test_bad_arguments_are_named(make, settings, message):
    with pytest.raises(ValueError, match=message):
        make(**settings)


@pytest.mark.parametrize("settings", [{}, {"game": "match"}, {"game": "match", "players": 5}])
@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (lambda o: 7, "returned 7.*0 to 1"),
        (lambda o: None, "returned None"),
        (lambda o: "yes", "returned 'yes'"),
        (lambda o: float("nan"), "returned nan"),
        (lambda o: 1 / (o.cargo - 11) > 0, "ZeroDivisionError.*cargo=11"),
    ],
)
def test_a_broken_opponent_fails_when_the_env_is_made(make, settings, policy, message):
    with pytest.raises(PolicyError, match=message):
        make(opponents=policy, **settings)


@pytest.mark.parametrize("dice", [[7], [0], [1.5], "654", 6])
def test_bad_scripted_dice(make, dice):
    with pytest.raises(ValueError, match="1 to 6"):
        make().reset(options={"dice": dice})
