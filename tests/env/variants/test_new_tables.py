"""House rules, the race and the night: reference values, and three routes to the same numbers."""

import pickle
import warnings

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3.common import env_checker

import scc_env
from scc_agents import NoExactModel, PolicyError, equilibrium, evaluate, exploitability, solve
from scc_agents.evaluation.monte_carlo import play_common_dice
from scc_env import Move, bots
from scc_env.engine.table_setup import prepare
from scc_env.exact.finishes import finishes_without_agent
from scc_env.variants.spaces import layout_of
from scc_training.report.mistakes import describe_mistake

UNLIKE = {"opponents": ["bold", "random"], "opponent_luck": [0.8, -0.5]}
TABLES = [
    {"throws": 2, "ties": "playoff"},
    {"throws": 5, "reroll": "either", "opponents": "picky", "players": 3},
    {"game": "race", "target": 8, "luck": 0.3},
    {"game": "race", "target": 6, "reroll": "either", "opponents": lambda o: o.total + o.cargo > 8},
    {"game": "night", "pots": 2, "throws": 2, "luck": -0.5, **UNLIKE},
    {"game": "night", "pots": 3, "throws": 2, "players": 2, "start": "rotate", "reroll": "either"},
]


def close(samples, exact):
    """Within four standard errors."""
    return abs(np.mean(samples) - exact) <= 4 * np.std(samples) / len(samples) ** 0.5 + 1e-12


def policy(o):
    """It makes every move that a table has, on one observation or on arrays of them."""
    move = 1 * (o.cargo >= np.maximum(o.point, 8))
    if hasattr(o, "high"):
        move = np.where((o.high >= 5) & (o.cargo < 9), Move.ROLL_LOW, move)
    if hasattr(o, "rides"):
        move = np.where((o.cargo == 0) & (o.rides + o.before >= 2), Move.SIT_OUT, move)
    return move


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


@pytest.mark.parametrize("settings", TABLES)
def test_monte_carlo_and_the_vector_env_meet_the_exact_value(make, make_vec, settings):
    env = make(**settings)
    exact, layout = evaluate(policy, env), env.unwrapped.table.layout
    played = prepare(env.unwrapped.table, policy)
    totals, finals = [], []
    env.reset(seed=0)
    for _ in range(2500):
        (observation, _), over, total = env.reset(), False, 0
        while not over:
            observation, reward, over, *_ = env.step(int(played(observation)))
            total += reward
        totals.append(total)
        finals.append(observation)
    assert close(totals, exact.value)

    envs = make_vec(100_000, **settings)
    observations, _ = envs.reset(seed=0)
    sums, playing, last = np.zeros(envs.num_envs), np.ones(envs.num_envs, bool), observations.copy()
    while playing.any():
        observations, rewards, over, *_ = envs.step(policy(layout.named(list(observations.T))))
        sums += rewards * playing
        last[playing & over] = observations[playing & over]
        playing &= ~over
    assert close(sums, exact.value)
    for field, mean in zip(np.transpose(finals), last.mean(axis=0), strict=True):
        assert close(field, mean) or abs(field.mean() - mean) < 2e-3  # too rare to have been met

    [record] = play_common_dice([played], env.unwrapped.table, 2500, seed=0)
    for seat in exact.seats:
        here = record.seats == seat.seat
        assert close(record.rewards[here], seat.value)
        for counted, rate in ((record.wins[here], seat.win), (record.ties[here], seat.tie)):
            assert abs(counted.mean() - rate) <= 4 * (rate * (1 - rate) / len(counted)) ** 0.5


@pytest.mark.parametrize("settings", TABLES)
def test_value_iteration_on_the_tabular_form_and_the_mistakes(make, settings):
    env = make(**settings)
    mdp, best = scc_env.tabular(env), solve(env)
    values, before = np.zeros(len(mdp.observations)), 1
    while abs(values - before).max() > 1e-13:
        q = mdp.rewards + np.stack([matrix @ values for matrix in mdp.transitions], axis=1)
        values, before = q.max(axis=1), values
    np.testing.assert_allclose(q, best.q(mdp.observations), atol=1e-10)
    assert mdp.start @ values == pytest.approx(best.value, abs=1e-10)

    moves = env.action_space.n
    result = evaluate(lambda o: [1 / moves] * moves if moves > 2 else 0.5, env)
    assert sum(m.cost for m in result.mistakes) == pytest.approx(result.regret, abs=1e-12)
    texts = [describe_mistake(m, env.unwrapped.table) for m in result.mistakes]
    assert len(set(texts)) == len(texts)
    assert any("the lower" in text for text in texts) == ("reroll" in settings)
    assert any("sits out" in text for text in texts) == (moves == 4)


@pytest.mark.parametrize("settings", TABLES[1:])
def test_both_checkers_and_the_named_form(make, settings):
    env = make(**settings)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env.unwrapped)
        env_checker.check_env(env.unwrapped)
    observation, _ = env.reset(seed=0)
    seen = scc_env.decode(observation, env.observation_space)
    assert (scc_env.encode(seen, env.observation_space) == observation).all()
    assert repr(pickle.loads(pickle.dumps(seen))) == repr(seen)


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


def crew(*cargo):
    return [6, 5, 4, *cargo]


def test_one_die_is_held_and_the_other_thrown(make):
    env = make("solo", reroll="either", throws=4)
    observation, info = env.reset(options={"dice": [*crew(2, 5), 6, 3]})
    assert (observation[[1, 2, -1]].tolist(), info["action_mask"].tolist()) == ([3, 7, 5], [1] * 3)
    assert env.step(Move.ROLL_LOW)[0][[2, -1]].tolist() == [11, 6]
    assert env.step(Move.ROLL_LOW)[0][[2, -1]].tolist() == [9, 6]


def test_a_race_ends_with_the_round_in_which_the_target_is_reached(make):
    env = make("race", target=10, seat=1, render_mode="ansi")
    observation, _ = env.reset(options={"dice": crew(5, 5) + crew(6, 4)})
    seen = scc_env.decode(observation, env.observation_space)
    assert (seen.total, seen.totals) == (0, (10,)) and "race to 10" in env.render()
    assert env.step(Move.KEEP)[1:3] == (0.5, True)


def test_when_all_the_others_bust_the_earliest_of_them_is_first_among_the_best(make):
    table = make("night", pots=1).unwrapped.table
    [probs] = finishes_without_agent(table, (1, 2, 3), np.array([[9, 0]]))
    assert probs.sum() == pytest.approx(1) and probs[0, 3] > 0.46**3
    assert not probs[1:, 3].any()


def test_a_night_step_by_step(make):
    env = make("night", pots=2, players=3, seat=0, render_mode="ansi")
    tie, last_wins = crew(4, 4) * 3, crew(1, 1) + crew(6, 6)
    env.reset(options={"dice": tie + tie + last_wins + crew(1, 1) + crew(6, 6) + [1] * 15})
    for rides in (1, 2):
        observation, reward, _, _, info = env.step(Move.KEEP)
        assert (observation.tolist(), reward) == ([0, 3, 0, 0, 0, 0, 2, rides, 1], -1)
        assert info["action_mask"].tolist() == [1, 0, 0, 1] and "asked to stay in" in env.render()
        observation, reward, *_ = env.step(Move.ROLL if rides == 1 else Move.SIT_OUT)
        assert reward == 0
    assert observation.tolist() == [3, 2, 12, 2, 1, 1, 1, 0, 0]  # the winner has started
    assert env.step(Move.KEEP)[1:3] == (2.0, True)


def test_those_tied_in_the_tenth_round_share_the_pot(make):
    env = make("night", pots=1, players=3, seat=0)
    env.reset(options={"dice": crew(4, 4) * 29 + [1] * 15})
    rewards = [env.step(Move.KEEP)[1] for _ in range(19)]
    assert rewards == [-1, 0] * 9 + [30 / 2 - 1]


def test_the_unluckiest_player_sits_out_after_a_first_tie_from_every_seat(make):
    best = solve(make("night", pots=1, luck=-1)).policy
    assert [best([0, 3, 0, 0, 0, seat, 3 - seat, 1, 0]) for seat in range(4)] == [Move.SIT_OUT] * 4


def test_the_released_bots_play_as_before_and_picky_throws_one_die_well(make):
    plain, either = make(), make(reroll="either")
    for bot in bots.CHARACTERS:
        assert evaluate(bot, either).value == pytest.approx(evaluate(bot, plain).value, abs=1e-12)
    assert evaluate("picky", either).regret < 0.1 * evaluate("sharp", either).regret
    assert evaluate("picky", plain).value == evaluate("sharp", plain).value


@pytest.mark.parametrize("house", [{"reroll": "either"}, {"throws": 2}])
def test_the_equilibrium_under_house_rules(house):
    result = equilibrium(3, **house)
    assert result.converged and exploitability(result.policy, 3, **house) < 1e-9
    assert result.seat_values != pytest.approx(equilibrium(3).seat_values, abs=1e-4)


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


def test_a_policy_solved_for_other_observations_is_refused(make):
    for settings in ({"throws": 4}, {"reroll": "either"}, {"game": "night", "pots": 1}):
        with pytest.raises(PolicyError, match="another table"):
            evaluate(solve(make()).policy, make(**settings))
