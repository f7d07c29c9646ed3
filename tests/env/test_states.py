"""Starting from a given state, and going on with a new generator."""

import copy

import numpy as np
import pytest

from scc_agents import values
from scc_env import MatchObservation, NoExactModel, Observation
from scc_env.observations.encodings import ENCODINGS
from scc_env.variants.night import NightObservation

STATE = Observation(captured=3, rolls_left=2, cargo=9, point=7, leaders=1, before=1, after=2)
TABLES = {
    "solo": {"game": "solo", "reroll": "either"},
    "split": {"opponents": ["bold", "bar", "random", "sharp"], "ties": "split", "throws": 2},
    "playoff": {"ties": "playoff", "players": 3, "luck": 0.5},
    "match": {"game": "match", "rounds": 2, "throws": 2},
    "race": {"game": "race", "target": 5, "throws": 2},
    "night": {"game": "night", "pots": 2, "opponents": ["bold", "bar"], "throws": 2},
}


def returns_from(envs, states, first):
    """Each game's return, for these first actions and then ROLL."""
    shown, _ = envs.reset(options={"state": states})
    assert np.array_equal(shown, states)
    returns, playing, actions = np.zeros(len(first)), np.ones(len(first), dtype=bool), first
    while playing.any():
        _, rewards, over, _, _ = envs.step(actions)
        returns, playing, actions = returns + playing * rewards, playing & ~over, 0 * first
    return returns


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(
    ("observation", "render_mode"), [*((each, None) for each in ENCODINGS), ("fields", "ansi")]
)
def test_the_mean_return_from_a_state_is_its_value(make_vec, table, observation, render_mode):
    """With a render mode, the vector env steps single envs."""
    count, generator = (
        200 if render_mode or observation == "text" else 2000,
        np.random.default_rng(1),
    )
    envs = make_vec(count, **TABLES[table], observation=observation, render_mode=render_mode)
    envs.reset(seed=0)
    exact = values(lambda o: o.cargo > 12, envs)
    rows = generator.choice(np.flatnonzero(exact.is_choice | (exact.visits > 0)), count)
    actions = generator.integers(exact.q.shape[1], size=count)
    q = exact.q[rows, actions]
    errors = returns_from(envs, np.asarray(exact.observations)[rows], actions) - q
    for weights in 1, q - q.mean():  # The second notices states that are mixed up.
        assert abs((errors * weights).mean()) < 4 * (errors * weights).std() / count**0.5


@pytest.mark.parametrize("render_mode", [None, "ansi"])
def test_a_nights_questions_have_their_values(make_vec, render_mode):
    envs = make_vec(300, "night", pots=1, players=3, render_mode=render_mode, opponent_luck=1)
    envs.reset(seed=0)
    exact = values(lambda o: o.cargo > 12, envs)
    [row] = np.flatnonzero((exact.observations == (0, 3, 0, 0, 0, 1, 1, 8, 0)).all(axis=1))
    actions = np.arange(300) // 250 * 3
    returns = returns_from(envs, exact.observations[[row] * 300], actions)
    assert not returns[250:].any() and {*returns[:250]} <= {-2, -1, 8, 13, 26, 28}
    assert abs(returns[:250].mean() - exact.q[row, 0]) < 4 * returns[:250].std() / 250**0.5


def test_who_holds_the_point_is_drawn_as_it_is_in_play(make):
    """The lucky player holds a high point more often, and so starts the next pot."""
    env = make("night", pots=2, opponents=["bold", "bar"], opponent_luck=[1, -1], seat=2).unwrapped
    state = NightObservation(3, 1, 2, 6, 1, 2, 0, 0, 1)
    env.reset(seed=0)
    seats = []
    for _ in range(400):
        env.reset(options={"state": state})
        seats.append(env.step(1)[0][5])
    model = env.table.exact_model
    ending = model.endings[[model.states.number(state) // len(model.states.turns) * 12 + 1]]
    faced = (ending @ model.onward).toarray()[0, : model.openings.shape[0]] @ model.openings
    exact = faced @ model.states.situations[:, 2]
    assert 1.7 < exact < 1.8 and np.mean(seats) == pytest.approx(exact, abs=4 * np.std(seats) / 20)


def test_what_features_hide_is_drawn_as_it_is_in_play(make, make_vec):
    """Features show three leaders and more alike, and the number decides the share."""
    settings = {"players": 6, "seat": 5, "ties": "split", "throws": 2}
    fields, envs = make(**settings), make_vec(4000, **settings, observation="features")
    exact = values("bar", fields)
    alike = (exact.observations[:, :4] == (3, 1, 7, 7)).all(axis=1) & (exact.observations[:, 4] > 2)
    envs.reset(seed=0, options={"state": envs.encoding(exact.observations[alike])[-1]})
    rewards = envs.step(np.ones(4000, dtype=int))[1]
    mean = np.average(exact.v[alike], weights=exact.visits[alike])
    assert 0.24 < mean < 0.25 and rewards.mean() == pytest.approx(mean, abs=4 * rewards.std() / 63)


@pytest.mark.parametrize("render_mode", [None, "ansi"])
def test_a_mask_picks_the_games_and_their_states(make_vec, render_mode):
    envs = make_vec(6, render_mode=render_mode, autoreset_mode="Disabled", observation="index")
    first, _ = envs.reset(seed=0, options={"state": STATE})
    assert len(set(first)) == 1
    finals, _, over, *_ = envs.step(np.array([1, 1, 1, 0, 0, 0]))
    mask, named = np.arange(6) < 3, [STATE._replace(cargo=cargo) for cargo in range(7, 13)]
    after, _ = envs.reset(options={"state": np.where(mask, first, -1), "reset_mask": mask})
    assert over.any() and np.array_equal(after, np.where(mask, first, finals))
    envs.step(np.zeros(6, dtype=int))
    after, _ = envs.reset(options={"state": named})
    assert list(map(envs.table.index.decode, after)) == named


def test_a_seed_repeats_a_game_from_a_state_and_a_script_follows_it(make):
    env = make(render_mode="ansi")
    games = [(env.reset(seed=s, options={"state": STATE}), env.step(0)) for s in (1, 1, 2, 3)]
    assert str(games[0]) == str(games[1]) and len(set(map(str, games))) > 1
    _, info = env.reset(options={"state": STATE, "dice": [1, 2]})
    assert sum(info["dice"]) == 6 + 5 + 4 + 9 and "Point 7" in env.render()
    assert env.step(0)[0].tolist() == list(STATE._replace(rolls_left=1, cargo=3))


@pytest.mark.parametrize(
    ("settings", "state", "cause"),
    [
        ({}, STATE._replace(after=5), "`after` is 2, and never 5"),
        ({}, STATE._replace(captured=2), "`cargo` is 0, and never 9"),
        ({}, STATE._replace(rolls_left=0), "no rolls left"),
        ({"seat": 0}, STATE, "`point` is 0, and never 7"),
        (
            {"game": "night", "seat": 0, "pots": 2},
            NightObservation(*STATE, 0, 1),
            "is 0, and never 1",
        ),
        ({"game": "night", "pots": 1}, MatchObservation(*STATE, 0, (1,)), "not MatchObservations"),
        ({}, [*STATE[:6], 2.5], "whole numbers, not 2.5"),
        ({}, [STATE] * 3, "one state.* not 3"),
        ({}, None, "not None"),
        ({"observation": "index"}, 2712, "0 to 2711, not 2712"),
        ({"observation": "features"}, np.full(41, 0.3), "no game at this table"),
        ({"observation": "features"}, np.array(STATE), r"features, of shape \(41,\)"),
    ],
)
def test_a_state_that_the_table_cannot_give_leaves_the_games_as_they_were(
    make, make_vec, settings, state, cause
):
    for env, action in (make(**settings), 0), (make_vec(2, **settings), [0, 0]):
        env.reset(seed=0)
        twin = copy.deepcopy(env)
        with pytest.raises(ValueError, match=cause):
            env.reset(seed=1, options={"state": state})
        assert str(env.step(action)) == str(twin.step(action))


def test_a_state_needs_an_exact_model_and_an_unknown_option_is_remarked_on(make, make_vec):
    for env in make("match", players=3), make_vec(2, "match", players=3):
        with pytest.raises(NoExactModel, match=r"setting a state .* too large"):
            env.reset(options={"state": STATE})
        with pytest.warns(UserWarning, match="ignores the option 'start'"):
            env.reset(options={"start": STATE})


def test_a_new_generator_takes_effect_in_mid_game(make):
    env = make()
    env.reset(seed=3)

    def step_with(seed):
        twin = copy.deepcopy(env)
        twin.np_random = np.random.default_rng(seed)
        return str(twin.step(0))

    assert step_with(0) == step_with(0) and len(set(map(step_with, range(10)))) > 5


def test_equal_seeds_give_equal_games_or_are_refused(make_vec):
    with pytest.raises(ValueError, match=r"equal seeds .* options=\{'state'"):
        make_vec(4).reset(seed=[5, 6, 7, 5])
    observations, _ = make_vec(4, render_mode="ansi").reset(seed=[5] * 4)
    assert (observations == observations[0]).all()
