import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import DictInfoToList, RecordEpisodeStatistics

from scc_env import bots
from scc_env.policies.tabulated import same_table
from scc_env.sampling import exact_samplers as exact
from scc_env.variants.pot import PotVariant
from scc_env.vector import NativeVectorEnv, SteppedVectorEnv

NO_MODEL = {"ties": "playoff", "opponents": ["bar", "bold"]}
KEEP = np.ones(64, dtype=int)
KINDS = {"direct": {}, "staged": {"players": 5}, "rounds": NO_MODEL, "stepped": NO_MODEL}


@pytest.fixture(params=KINDS)
def games(request, make_vec, monkeypatch):
    monkeypatch.setattr(exact, "MOST_DIRECT_STATES", 3000)
    if request.param == "stepped":  # as a variant with no batched form is
        monkeypatch.setattr(PotVariant, "batched", None)
    return lambda **settings: make_vec(64, **KINDS[request.param], **settings)


def test_which_kind_is_made(make_vec, monkeypatch):
    assert isinstance(make_vec(2), NativeVectorEnv)
    assert isinstance(make_vec(2, **NO_MODEL), NativeVectorEnv)
    assert isinstance(make_vec(2, "match", players=3), NativeVectorEnv)
    calls = iter(range(10**9))
    assert isinstance(make_vec(2, opponents=lambda o: next(calls) % 2), SteppedVectorEnv)
    monkeypatch.setattr(PotVariant, "batched", None)
    assert isinstance(make_vec(2, **NO_MODEL), SteppedVectorEnv)


def test_the_autoreset_mode_belongs_to_the_instance(games):
    usual, same = games(), games(autoreset_mode=AutoresetMode.SAME_STEP)
    assert usual.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    assert same.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP


def test_next_step_spends_a_step_on_the_reset(games):
    env = games()
    env.reset(seed=0)
    ended = np.zeros(64, dtype=bool)
    for _ in range(30):
        observations, rewards, over, truncated, info = env.step(KEEP)
        assert observations in env.observation_space
        assert np.array_equal(over, observations[:, 1] == 0)
        assert (observations[ended, 1] == 2).all()
        assert not rewards[~over].any() and not truncated.any()
        assert np.array_equal(info["action_mask"][:, 1], (observations[:, 0] == 3) & ~over)
        assert info["action_mask"].dtype == np.int8 and info["_action_mask"].all()
        ended = over


def test_same_step_hands_the_final_observation_over(games):
    env = games(autoreset_mode="SameStep")
    env.reset(seed=0)
    env.step(KEEP)
    observations, _, over, _, info = env.step(KEEP)
    assert over.any() and (observations[over, 1] == 2).all()
    assert all(final[1] == 0 for final in info["final_obs"][over])
    for mask in (info["_final_obs"], info["_final_info"], info["final_info"]["_action_mask"]):
        assert np.array_equal(mask, over)


def test_reset_mask_restarts_only_those_games(games):
    env = games()
    env.reset(seed=0)
    before = env.step(KEEP)[0]
    mask = np.arange(64) % 2 == 0
    after, info = env.reset(options={"reset_mask": mask})
    assert np.array_equal(after[~mask], before[~mask])
    assert (after[mask, 1] == 2).all()
    assert np.array_equal(info["_action_mask"], mask)


def test_seeds_repeat_and_neighbouring_seeds_share_no_stream(games):
    def first(seed):
        return games().reset(seed=seed)[0]

    assert np.array_equal(first(0), first(0))
    assert np.array_equal(first(list(range(64))), first(list(range(64))))
    assert (first(0)[1:] == first(1)[:-1]).all(axis=1).mean() < 0.3
    assert np.array_equal(first(np.int64(7)), first(7))
    assert np.array_equal(first(np.arange(64)), first(list(range(64))))


@pytest.mark.parametrize(("seed", "named"), [([1, 2], "64"), (-1, "-1"), (0.5, "0.5")])
def test_bad_seeds_are_named(games, seed, named):
    with pytest.raises(ValueError, match=named):
        games().reset(seed=seed)


def test_gymnasiums_vector_wrappers_work(games):
    env = DictInfoToList(RecordEpisodeStatistics(games()))
    env.reset(seed=0)
    for _ in range(3):
        _, rewards, over, _, infos = env.step(KEEP)
    assert over.any()
    assert [infos[i]["episode"]["r"] for i in np.flatnonzero(over)] == rewards[over].tolist()


def test_changing_what_was_returned_changes_nothing(games):
    env, twin = games(), games()
    env.reset(seed=0), twin.reset(seed=0)
    for _ in range(5):
        *arrays, info = env.step(KEEP)
        assert all(map(np.array_equal, arrays, twin.step(KEEP)))
        for array in (*arrays, info["action_mask"], info["_action_mask"]):
            array.fill(1)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_identically(games, clone):
    env = games()
    env.reset(seed=0)
    twin = clone(env)
    for _ in range(5):
        assert np.array_equal(env.step(KEEP)[0], twin.step(KEEP)[0])


@pytest.mark.parametrize(
    "actions", [KEEP * 2, -KEEP, KEEP / 2, KEEP[:3], [None] * 64, [1] * 63 + [2]]
)
def test_bad_actions_leave_the_games_as_they_were(games, actions):
    env, twin = games(), games()
    env.reset(seed=0), twin.reset(seed=0)
    with pytest.raises(ValueError, match="actions"):
        env.step(actions)
    assert np.array_equal(env.step(KEEP)[0], twin.step(KEEP)[0])


def test_the_native_env_refuses_scripts_and_steps_out_of_order(make_vec):
    env = make_vec(64, autoreset_mode="Disabled")
    with pytest.raises(ResetNeeded):
        env.step(KEEP)
    with pytest.raises(ValueError, match="scripted"):
        env.reset(options={"dice": [6]})
    env.reset(seed=0)
    assert env.step(KEEP)[2].any()
    with pytest.raises(ResetNeeded, match="reset_mask"):
        env.step(KEEP)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("render_mode", [None, "ansi"])
def test_max_episode_steps_truncates(make_vec, mode, render_mode):
    games = make_vec(32, autoreset_mode=mode, render_mode=render_mode, max_episode_steps=2)
    games.reset(seed=0)
    lengths, ended, cuts = np.zeros(32, dtype=int), np.zeros(32, dtype=bool), 0
    for _ in range(9):
        seen, rewards, over, cut, info = games.step(np.zeros(32, dtype=int))
        filler = ended & (mode is AutoresetMode.NEXT_STEP)
        lengths = np.where(ended, 0, lengths) + ~filler
        assert np.array_equal(cut, lengths == 2)
        assert not (rewards[filler].any() or over[filler].any())
        ended, cuts = over | cut, cuts + (cut & ~over).sum()
        if mode is AutoresetMode.SAME_STEP and ended.any():
            assert np.array_equal(info["_final_obs"], ended)
            assert (info["final_obs"][over, 1] == 0).all()
        if mode is AutoresetMode.DISABLED:
            if ended.any():
                with pytest.raises(ResetNeeded):
                    games.step(np.zeros(32, dtype=int))
            seen, _ = games.reset(options={"reset_mask": ended})  # which is all False at first
        assert (seen[filler if mode is AutoresetMode.NEXT_STEP else ended, 1] == 2).all()
    assert cuts > 0


@pytest.mark.parametrize("render_mode", [None, "ansi"])
def test_a_mask_of_no_games_resets_none(make_vec, render_mode):
    games = make_vec(8, render_mode=render_mode, autoreset_mode="SameStep")
    with pytest.raises(ResetNeeded):
        games.reset(options={"reset_mask": [False] * 8})
    first, _ = games.reset(seed=0)
    again, info = games.reset(options={"reset_mask": [False] * 8})
    assert np.array_equal(first, again)
    assert not info["_action_mask"].any()


@pytest.mark.parametrize("render_mode", [None, "ansi"])
def test_infos_become_tensors(make_vec, render_mode):
    games = make_vec(8, render_mode=render_mode, autoreset_mode="SameStep")
    games.reset(seed=0)
    for _ in range(2):
        info = gymnasium.wrappers.vector.NumpyToTorch(games).step(np.ones(8, dtype=int))[4]
    assert info["final_obs"].shape == (8, 7)
    assert render_mode is None or info["dice"].shape == (8, 5)


def test_a_spec_with_bots_is_json_and_makes_the_same_table(make, make_vec):
    settings = {"opponents": [bots.steady, bots.threshold(9)], "opponent_luck": np.array([0.5, 0])}
    for env, again in [
        (make(**settings), gymnasium.make),
        (make_vec(2, **settings), gymnasium.make_vec),
    ]:
        recovered = again(EnvSpec.from_json(env.spec.to_json()))
        assert same_table(recovered.unwrapped.table, env.unwrapped.table)
