"""`observation="features"` and `"index"` show the same games as the fields do."""

import hashlib
import pickle
import warnings
from operator import lt

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from scc_agents import solve
from scc_env import decode
from scc_env.observations.features import thermometer
from scc_env.variants.spaces import layout_of

TABLES = {
    "solo": ("solo", {"throws": 4}),
    "pot": ("pot", {"players": 2, "luck": 0.5}),
    "playoff": ("pot", {"players": 3, "seat": 1, "ties": "playoff", "reroll": "either"}),
    "match": ("match", {"rounds": 2, "seat": 0}),
    "race": ("race", {"target": 4, "seat": 1, "throws": 2}),
    "night": ("night", {"pots": 2, "players": 3, "seat": 0, "start": "rotate", "throws": 2}),
}


@pytest.fixture(params=TABLES)
def table(request):
    return TABLES[request.param]


def features_of(fields, space):
    weights, offsets = thermometer(layout_of(tuple(space.nvec.tolist())))
    return np.clip(fields @ weights + offsets, 0, 1)


def test_every_form_shows_the_same_games_and_P_allows_them(make, table):
    game, settings = table
    envs = [make(game, **settings, observation=form) for form in ("fields", "features", "index")]
    space, numbered = envs[0].observation_space, envs[2].unwrapped
    fields, features, state = (env.reset(seed=1)[0] for env in envs)
    for action in np.random.default_rng(0).integers(numbered.action_space.n, size=150):
        assert numbered.decode(state) == decode(fields, space)
        assert features.dtype == np.float32
        assert np.allclose(features, features_of(fields, space), atol=1e-5)
        possible = numbered.P[state][action]
        (fields, *_), (features, *_), (state, reward, over, *_) = (e.step(action) for e in envs)
        assert (state, pytest.approx(reward), over) in [entry[1:] for entry in possible]
        if over:
            assert numbered.decode(state) == decode(fields, space)
            assert numbered.P[state][0] == [(1.0, state, 0.0, True)]
            fields, features, state = (env.reset()[0] for env in envs)
            assert numbered.initial_state_distrib[state] > 0


@pytest.mark.parametrize("render_mode", [None, "ansi"])
def test_vector_envs_show_the_same_games_too(make, make_vec, table, render_mode):
    game, settings = table
    options = {**settings, "render_mode": render_mode, "autoreset_mode": "SameStep"}
    envs = [make_vec(16, game, **options, observation=f) for f in ("fields", "features", "index")]
    space, single = envs[0].single_observation_space, make(game, **settings, observation="index")
    batches = [[env.reset(seed=0)[0] for env in envs]]
    for _ in range(6):
        steps = [env.step(np.ones(16, dtype=int)) for env in envs]
        batches.append([step[0] for step in steps])
        batches += [[step[4]["final_obs"] for step in steps]] if steps[0][2].any() else []
    for fields, features, states in batches:
        assert features in envs[1].observation_space
        assert np.allclose(features, features_of(fields, space), atol=1e-5)
        assert list(map(single.unwrapped.decode, states)) == [decode(x, space) for x in fields]


def test_value_iteration_on_P_finds_the_optimum(make, table):
    env = make(table[0], **table[1], observation="index").unwrapped
    state, move, chance, following, reward, over = env.P.steps(np.flatnonzero(env.table.index.live))
    count, moves = env.observation_space.n, env.action_space.n
    pair, v = state * moves + move, np.zeros(count)
    assert len(np.unique(pair * count + following + 1j * reward)) == len(pair)
    sums = np.bincount(pair, chance, count * moves).reshape(count, moves)
    assert np.allclose(sums, env.table.index.live[:, None])
    for _ in range(80):
        q = np.bincount(pair, chance * (reward + v[following] * ~over), count * moves)
        v = q.reshape(count, moves).max(axis=1)
    assert env.initial_state_distrib @ v == pytest.approx(solve(env).value, abs=1e-9)


def test_the_index_has_only_what_can_be_seen(make, table):
    game, settings = table
    anything = {"luck": 0} | ({} if game == "solo" else {"opponents": "random"})
    env = make(game, **settings | anything, observation="index").unwrapped
    met = {
        *env.P.steps(np.flatnonzero(env.table.index.live)).next.tolist(),
        *env.initial_state_distrib.nonzero()[0].tolist(),
    }
    assert met == set(env.P)


@pytest.mark.parametrize(
    ("game", "settings", "count", "digest"),
    [
        ("pot", {}, 2712, "d349910a0033"),
        ("pot", {"opponents": "bold", "luck": -1}, 2712, "d349910a0033"),
        (
            "pot",
            {"players": 3, "ties": "playoff", "opponents": ["bold", "bar"]},
            2018,
            "384d8cf72d10",
        ),
        ("pot", {"players": 2, "seat": 1, "reroll": "either", "throws": 2}, 552, "b623e2ee463e"),
        ("solo", {}, 42, "7e789d6d372a"),
        ("match", {"rounds": 2}, 14014, "de6338eb257a"),
        ("race", {"target": 5}, 8608, "f90b4c60d41c"),
        ("night", {"pots": 2, "players": 3}, 24236, "705f777db645"),
    ],
)
def test_the_numbering_never_changes(make, game, settings, count, digest):
    """Users' saved Q tables depend on it. Never record these anew."""
    rows = make(game, **settings).unwrapped.table.index.rows.tolist()
    assert all(map(lt, rows, rows[1:]))
    assert (len(rows), hashlib.sha256(str(rows).encode()).hexdigest()[:12]) == (count, digest)


@pytest.mark.parametrize("form", ["features", "index"])
def test_gymnasiums_checker_passes_and_a_pickled_game_goes_on(make, form):
    env = make("solo", observation=form).unwrapped
    with warnings.catch_warnings(action="error"):
        check_env(env, skip_render_check=True)
    env.reset(seed=0)
    assert np.array_equal(pickle.loads(pickle.dumps(env)).step(0)[0], env.step(0)[0])


def test_what_has_no_index_says_why(make):
    env = make("solo", observation="index").unwrapped
    for attempt, error, words in [
        (lambda: make(observation="pixels"), ValueError, "fields, features, index"),
        (lambda: make("match", players=3, observation="index"), ValueError, "smaller table"),
        (lambda: make().unwrapped.P, AttributeError, "observation='index'"),
        (lambda: env.decode(-1), ValueError, "from 0 to 41"),
        (lambda: env.P[42], KeyError, "42"),
    ]:
        with pytest.raises(error, match=words):
            attempt()
    assert len(repr(env.P)) < 80
