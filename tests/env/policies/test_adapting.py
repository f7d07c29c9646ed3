"""An agent of any kind gets the grade of the plain function that plays as it does."""

import copy
from collections import defaultdict
from functools import partial

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import spaces, wrappers
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecNormalize

from scc_agents import PolicyError, batched, evaluate, exploitability, simulate, solve
from scc_env import Move, bots, decode
from scc_env.policies.adapting import adapt
from scc_env.policies.tabulated import probs_of

CARGO, EIGHT_OR_MORE = 2, 9  # a field, and a feature
NOISE = np.random.default_rng(0)
UNBOUNDED = spaces.Box(-np.inf, np.inf, (7,))


@pytest.fixture(scope="module")
def small(make):
    return partial(make, players=2)


@pytest.fixture(scope="module")
def steady(small):
    return pytest.approx(evaluate("steady", small()).value, abs=1e-12)


def keeps_above(column, mark, width=7):
    """A network whose logits are 0 for ROLL, and the column less the mark for KEEP."""
    net = torch.nn.Linear(width, 2)
    with torch.no_grad():
        net.weight.zero_()[1, column] = 1
        net.bias.copy_(torch.tensor([0, -mark]))
    return net


def eight(fields):
    return fields[:, CARGO] >= 8


@pytest.mark.parametrize(
    "agent",
    [
        batched(eight, "actions"),
        batched(lambda x: eight(x)[:, None].tolist(), "actions"),
        batched(lambda x: torch.tensor(1.0 * eight(x), requires_grad=True), "probs"),
        batched(lambda x: np.column_stack([~eight(x), eight(x)]), "probs"),
        batched(lambda x: np.where(np.eye(2)[1 * eight(x)], 0, -np.inf), "logits"),
        batched(keeps_above(CARGO, 7.5), "logits", greedy=True),
        batched(keeps_above(CARGO, 7.5).double().forward, "values"),
        batched(keeps_above(CARGO, 7.5).bfloat16(), "values"),
        keeps_above(CARGO, 7.5),
        lambda seen: torch.tensor([1.0 * (seen.cargo >= 8)], requires_grad=True),
    ],
)
def test_answers_of_every_kind(small, steady, agent):
    assert evaluate(agent, small()).value == steady


def test_logits_are_evaluated_as_the_mix_that_they_describe(small):
    env = small()
    mixed = evaluate(lambda o: 1 / (1 + np.exp(7.5 - o.cargo)), env).value
    assert evaluate(batched(keeps_above(CARGO, 7.5), "logits"), env).value == pytest.approx(mixed)


def test_a_module_in_training_is_asked_at_rest_and_left_as_it_was(small, steady):
    net = torch.nn.Sequential(
        torch.nn.BatchNorm1d(7), torch.nn.Dropout(0.5), keeps_above(CARGO, 7.5)
    )
    assert evaluate(batched(net, "values"), small()).value == steady
    assert net[1].training
    assert not net[0].running_mean.any()


@pytest.mark.parametrize(
    ("function", "output", "words"),
    [
        (lambda x: x[:, CARGO], "actions", r"actions 2: .*0 \(ROLL\) or 1"),
        (lambda x: x[:, :2], "probs", "add up to 1"),
        (lambda x: x[:, :3], "logits", r"shape \(\d+, 3\).*2 actions"),
        (lambda x: x[:, 0], "values", r"needs \(\d+, 2\)"),
        (lambda x: x[:, :2] * np.nan, "values", "finite"),
        (lambda x: (x[:, :2], x), "logits", "tuple"),
        (lambda x: NOISE.random((len(x), 2)), "values", "random"),
    ],
)
def test_bad_answers_are_named(small, function, output, words):
    with pytest.raises(PolicyError, match=words):
        evaluate(batched(function, output), small())


@pytest.mark.parametrize("settings", [{}, {"reroll": "either"}])
def test_tables_of_every_kind_play_as_the_optimum_that_they_hold(small, settings):
    env, fields = small(**settings, observation="index"), small(**settings)
    best, seen = solve(env), list(map(env.unwrapped.decode, range(env.observation_space.n)))
    moves = env.action_space.n
    q = np.array([best.q(each) if each.rolls_left else [0] * moves for each in seen])
    by_pair = {(s, a): q[s, a] for s, a in np.ndindex(q.shape)}
    for agent, where in [
        (q, env),
        (q, fields),  # its length says that it is by index
        (q.argmax(axis=1), env),
        (q.tolist(), env),
        (torch.tensor(q, requires_grad=True), env),
        (torch.nn.Embedding.from_pretrained(torch.tensor(q)), env),
        (dict(enumerate(q)), env),
        (by_pair, env),
        ({s: dict(enumerate(row)) for s, row in enumerate(q)}, env),
        ({tuple(x): Move(row.argmax()) for x, row in zip(seen, q, strict=True) if x.cargo}, fields),
    ]:
        assert evaluate(agent, where).regret < 1e-12


def test_a_dict_with_gaps_and_an_array_of_probabilities(small):
    env = small(observation="index")
    unlearned = defaultdict(lambda: np.zeros(2), {0: np.ones(2)})
    assert evaluate(unlearned, env).value == evaluate(lambda o: 0, env).value
    assert len(unlearned) == 1
    for agent, where, words in [
        (dict(unlearned), env, "no entry for .*defaultdict"),
        (unlearned, small(), "keys such as 0"),
        (np.zeros((16, 4)), env, "16 states"),
        ([[0], [0, 1]], env, "not one array of numbers"),
        (np.full(env.observation_space.n, 0.3), env, "actions 0.3"),
    ]:
        with pytest.raises(PolicyError, match=words):
            evaluate(agent, where)
    with pytest.raises(PolicyError, match="probabilities or Q values"):
        evaluate(np.full((env.observation_space.n, 2), 0.5), env)


class Coarse(gymnasium.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.observation_space = spaces.Tuple([spaces.Discrete(3), spaces.Discrete(13)])
        self.calls = []

    def observation(self, fields):
        self.calls.append(1)
        return int(fields[1]), int(fields[CARGO])


def test_evaluation_sees_through_what_only_maps_observations(small, make_vec, steady):
    def halved(env):
        return wrappers.TransformObservation(env, lambda x: x // 2, env.observation_space)

    def as_dict(env):
        return wrappers.TransformObservation(env, lambda x: {"x": x}, spaces.Dict(x=UNBOUNDED))

    four = batched(lambda x: x[:, CARGO] >= 4, "actions")
    one_hot = batched(lambda x: x[:, 7 + 8 : 7 + 13].any(axis=1), "actions")
    games, coarse = make_vec(3, players=2), Coarse(small())
    for agent, env in [
        (keeps_above(EIGHT_OR_MORE, 0.5, width=41), small(observation="features")),
        (one_hot, wrappers.NormalizeReward(wrappers.FlattenObservation(small()))),
        (one_hot, wrappers.vector.FlattenObservation(games)),
        (four, halved(small())),
        (lambda seen: seen.cargo >= 8, halved(small())),
        (four, DummyVecEnv([lambda: halved(small())] * 2)),
        (batched(lambda x: eight(x["x"]), "actions"), as_dict(small())),
        (batched(lambda x: eight(x).long(), "actions"), wrappers.vector.NumpyToTorch(games)),
        (np.tile(np.arange(13) >= 8, (3, 1)), coarse),
    ]:
        assert evaluate(agent, env).value == steady
    assert not coarse.calls
    assert simulate(four, halved(small()), 50) == simulate("steady", small(), 50)


def test_running_statistics_are_used_and_left_as_they_are(small, make_vec, steady):
    def floats():
        return wrappers.TransformObservation(small(), lambda x: x.astype(np.float32), UNBOUNDED)

    for env in (
        wrappers.NormalizeObservation(floats()),
        wrappers.vector.NormalizeObservation(make_vec(4, players=2)),
        VecNormalize(DummyVecEnv([floats]), clip_obs=1e9),
    ):
        env.obs_rms.update(np.arange(70.0).reshape(10, 7))
        before = copy.deepcopy(env.obs_rms)
        mark = (7.5 - before.mean[CARGO]) / before.var[CARGO] ** 0.5
        assert evaluate(keeps_above(CARGO, float(mark)), env).value == steady
        assert (env.obs_rms.count, *env.obs_rms.mean) == (before.count, *before.mean)
        assert getattr(env, "update_running_mean", True)


def test_wrappers_that_do_more_are_refused_by_name(small, make_vec):
    def mapped(function):
        env = small()
        env.reset(seed=0)
        return wrappers.TransformObservation(env, partial(function, env.unwrapped), UNBOUNDED)

    for env, words in [
        (mapped(lambda _, x: x + NOISE.random(7)), "TransformObservation is random"),
        (mapped(lambda env, x: x * env.action_masks()[1]), "looks at the game"),
        (DummyVecEnv([lambda k=k: mapped(lambda _, x: x * k) for k in (1, 2)]), "different ways"),
        (wrappers.FrameStackObservation(small(), 2), "FrameStackObservation"),
        (wrappers.DelayObservation(small(), 1), "DelayObservation"),
        (small(max_episode_steps=2), "TimeLimit"),
        (make_vec(2, max_episode_steps=2), "max_episode_steps"),
    ]:
        with pytest.raises(ValueError, match=words):
            evaluate(batched(eight, "actions"), env)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    "vector",
    [
        partial(SubprocVecEnv, start_method="fork"),
        partial(gymnasium.vector.AsyncVectorEnv, context="fork"),
    ],
)
def test_envs_in_other_processes(small, steady, vector):
    def doubled():
        return wrappers.TransformObservation(small(), lambda x: 2 * x, small().observation_space)

    envs, cut = vector([doubled] * 2), vector([partial(small, max_episode_steps=2)])
    try:
        assert evaluate(batched(lambda x: x[:, CARGO] >= 16, "actions"), envs).value == steady
        with pytest.raises(ValueError, match="TimeLimit"):
            evaluate("steady", cut)
        cut.reset()  # the workers live on
    finally:
        envs.close()
        cut.close()


def test_a_model_is_shown_the_form_that_it_was_trained_on(small):
    flat = wrappers.FlattenObservation(small())
    model = PPO("MlpPolicy", flat, seed=0, policy_kwargs={"net_arch": []})
    assert evaluate(model, small()).value == evaluate(model, flat).value
    scaled = VecNormalize(DummyVecEnv([partial(small, observation="features")]))
    model = PPO("MlpPolicy", scaled, policy_kwargs={"net_arch": []})
    assert evaluate(model, scaled).regret > 0
    with pytest.raises(PolicyError, match="VecNormalize"):
        evaluate(model, small(observation="features"))


def test_a_maskable_model_is_given_the_masks(small):
    env = small()
    model = MaskablePPO("MlpPolicy", env, policy_kwargs={"net_arch": []})
    model.policy.action_net.bias.data[Move.KEEP] = 99
    seen = np.array([[2, 1, 0, 0, 0, 0, 1], [3, 1, 2, 0, 0, 0, 1]])
    assert adapt(model, env).probs(seen).argmax(axis=1).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("trained", "evaluated", "cause"),
    [
        ({"reroll": "either"}, {}, "reroll='either', not 'both'"),
        ({}, {"throws": 4}, "throws=3, not 4"),
        ({}, {"game": "match", "rounds": 1}, "Observations, not MatchObservations"),
        ({"game": "match", "rounds": 2}, {"game": "match", "rounds": 1}, "another length"),
        ({"observation": "index"}, {"observation": "index", "players": 3}, "states"),
    ],
)
def test_a_model_from_another_table_is_refused_with_the_cause(small, trained, evaluated, cause):
    model = PPO("MlpPolicy", small(**trained), policy_kwargs={"net_arch": []})
    for measure in (evaluate, simulate):
        with pytest.raises(PolicyError, match=f"another env.*{cause}"):
            measure(model, small(**evaluated))


def test_opponents_are_shown_the_envs_form_too(small, make_vec):
    expected = solve(small(opponents="steady")).value
    net = keeps_above(EIGHT_OR_MORE, 0.5, width=41)
    assert solve(small(opponents=net, observation="features")).value == expected
    assert solve(make_vec(2, opponents=[net], observation="features")).value == expected
    env = small(observation="index").unwrapped
    actions = np.array([env.decode(state).cargo >= 8 for state in env.P], dtype=int)
    assert solve(small(opponents=actions, observation="index")).value == expected


def test_exploitability_takes_them_too():
    assert exploitability(batched(eight, "actions"), players=2) == exploitability("steady", 2)


def test_names_and_bots(small, make):
    env = small()
    assert evaluate("optimal", env).regret == 0
    assert evaluate("nash", env).regret < 0.05
    for table in (env, make("match"), small(reroll="either")):
        for seed in range(30):
            fields = table.reset(seed=seed)[0]
            assert bots.picky(fields) == bots.picky(decode(fields, table.observation_space))
    fields = make("match", reroll="either").reset(seed=0)[0]
    assert bots.steady(fields) == (fields[CARGO] >= 8)
    with pytest.raises(ValueError, match="decode"):
        bots.picky(fields)
    for form in ("features", "index"):
        with pytest.raises(ValueError, match="array of fields"):
            bots.steady(small(observation=form).reset(seed=0)[0])


def test_bots_read_no_more_than_their_short_cut_shows_them(make):
    states = make(players=4, reroll="either", throws=2).unwrapped.table.exact_model.states
    for bot in bots.CHARACTERS:
        assert np.array_equal(probs_of(bot, states), probs_of(bot.rule, states))
