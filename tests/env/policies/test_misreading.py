"""Agents that are easy to misread. Each gets its right value, or a refusal."""

import pickle
import threading
import warnings
from collections import defaultdict
from dataclasses import replace
from functools import partial

import gymnasium
import numpy as np
import pandas as pd
import pytest
import torch
from gymnasium import spaces, wrappers
from sb3_contrib import MaskablePPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from scc_agents import (
    PolicyError,
    PolicyWarning,
    batched,
    checkup,
    evaluate,
    load,
    simulate,
    single,
    solve,
)

pytestmark = pytest.mark.filterwarnings("error::scc_agents.PolicyWarning")
CARGO = 2
TINY = {"policy_kwargs": {"net_arch": []}, "seed": 0}


@pytest.fixture
def untrained():
    """Such a network may well make one move everywhere."""
    warnings.filterwarnings("ignore", ".*at every choice")


@pytest.fixture(scope="module")
def small(make):
    return partial(make, players=2)


@pytest.fixture(scope="module")
def steady(small):
    return pytest.approx(evaluate("steady", small()).value, abs=1e-12)


def steady_layer(inputs=7, outputs=2, scale=1):
    layer = torch.nn.Linear(inputs, outputs)
    layer.weight.data.zero_()[1, CARGO] = scale
    layer.bias.data[:] = torch.tensor([0, -7.5, -20][:outputs])
    return layer


def steady_q(env):
    q = np.zeros((env.observation_space.n, 2))
    q[:, 1] = [env.unwrapped.decode(s).cargo - 7.5 for s in range(len(q))]
    return q


def twelfths(env):
    space = spaces.Box(0, 2, env.observation_space.shape)
    return wrappers.TransformObservation(env, lambda x: (x / 12).astype(np.float32), space)


@pytest.mark.parametrize("name", ["chances", "probs", "relay"])
def test_an_attribute_does_not_change_what_an_agent_is(small, steady, name):
    members = {name: lambda _, rows: np.ones((len(rows), 2)), "__call__": lambda _, o: o.cargo >= 8}
    assert evaluate(type("Agent", (), members)(), small()).value == steady


def test_a_value_above_the_optimum_is_an_error(small):
    best = solve(env := small()).policy
    with pytest.raises(PolicyError, match="optimum"):
        evaluate(replace(best, array=1.1 * best.array), env)


def test_optimal_is_the_best_at_the_discount(small):
    assert evaluate("optimal", small(), gamma=0.8).regret < 1e-12


@pytest.mark.parametrize("score", [evaluate, simulate])
@pytest.mark.parametrize(
    "agent",
    [
        batched(torch.nn.Sequential(steady_layer(), torch.nn.Softmax(dim=0)), "values"),
        batched(lambda x: x[:, CARGO] > x[:, CARGO].mean(), "actions"),
    ],
)
def test_a_batch_must_change_no_answer(small, score, agent):
    with pytest.raises(PolicyError, match="one at a time"):
        score(agent, small())


class Bare:
    def predict(self, x, deterministic=True):
        return (x[:, CARGO] >= 8).astype(int)


class LikeKeras:
    def predict(self, x, batch_size=None):
        return np.column_stack([np.full(len(x), 7.5), x[:, CARGO]])


class OnNamedFields(torch.nn.Module):
    def forward(self, o):
        return torch.tensor(float(o.cargo >= 8))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_models_of_other_kinds(small, steady):
    net = torch.nn.Sequential(steady_layer())
    any_batch = ({0: torch.export.Dim("n")},)
    for agent, words in [
        (Bare(), "Bare's predict(), deterministic, on fields"),
        (LikeKeras(), "LikeKeras's predictions, greedy, on fields"),
        (OnNamedFields(), "a function, on the named observation"),
        (torch.jit.freeze(torch.jit.script(net).eval()), "a torch module, greedy, on fields"),
        (torch.export.export(net, (torch.zeros(2, 7),), dynamic_shapes=any_batch).module(), ""),
        (batched(lambda x: np.eye(2)[1 * (x[:, CARGO] >= 8)].squeeze(), "probs"), "drawing from"),
    ]:
        result = evaluate(agent, small())
        assert result.value == steady and words in result.read_as
    estimate = simulate(Bare(), small(), 50)
    assert estimate == simulate("steady", small(), 50) and estimate.read_as.startswith("Bare's")


def test_a_module_that_converts_its_input_is_still_a_module(small):
    class Converting(torch.nn.Sequential):
        def forward(self, x):
            return super().forward(torch.as_tensor(x, dtype=torch.float32)).softmax(-1)

    env = twelfths(small(reroll="either"))
    result = evaluate(Converting(steady_layer(8, 3, scale=12)), env)
    assert result.value == pytest.approx(evaluate("steady", env).value)
    assert result.read_as == "a torch module, greedy, on fields through TransformObservation"


def test_pandas_goes_by_its_labels(small, steady):
    q = steady_q(env := small(observation="index"))
    order = np.random.default_rng(0).permutation(len(q))
    shuffled = pd.DataFrame(q[order], index=order)
    swapped = pd.DataFrame({"keep": q[:, 1], "roll": q[:, 0]})
    for agent in shuffled, shuffled.idxmax(axis=1), shuffled.stack(), shuffled[[1, 0]], swapped:
        assert evaluate(agent, env).value == steady
    with pytest.raises(PolicyError, match=r"DataFrame' has no entry for \d+"):
        evaluate(shuffled.iloc[:100], env)


def test_a_dict_from_another_table(make):
    def by_index(players):
        q = steady_q(make(players=players, observation="index"))
        return defaultdict(lambda: np.zeros(2), enumerate(q))

    three = make(players=3, observation="index")
    with pytest.raises(PolicyError, match="table that it was learned at"):
        evaluate(dict(by_index(4)), three)
    for smaller, larger in (3, 4), (9, 10):
        with pytest.raises(PolicyError, match="table that it was learned at"):
            evaluate(by_index(smaller), make(players=larger, observation="index"))
    rows = make().unwrapped.table.index.rows.tolist()
    by_fields = defaultdict(int, {tuple(row): int(row[CARGO] >= 8) for row in rows})
    with pytest.raises(PolicyError, match="no entry for a choice"):
        evaluate(by_fields, make(players=3))
    assert evaluate(by_fields, make(seat=1)).value == evaluate("steady", make(seat=1)).value


def test_a_function_that_reads_no_field_by_name(small, make, steady):
    index, match = small(observation="index"), make("match", rounds=1)
    moves = steady_q(index).argmax(axis=1)
    kept, learned = np.flatnonzero(moves).tolist(), defaultdict(int, enumerate(moves))
    rows = match.unwrapped.table.index.rows
    by_text = {str(x): int(x[CARGO] >= 8) for x in match.unwrapped.table.layout.encode(rows)}
    for function, env in [
        (lambda s: s in kept, index),
        (lambda s: learned[s], index),
        (moves.tolist().__getitem__, index),
        (lambda o: o[CARGO] > 7, index),
        (lambda o: o[CARGO] > 7, small()),
        (lambda o: o[CARGO] > 7.5 / 12, twelfths(small())),
        (lambda o: by_text.get(str(o), 0), match),
    ]:
        assert evaluate(function, env).value == pytest.approx(evaluate("steady", env).value)
        assert simulate(function, env, 20) == simulate("steady", env, 20)
    assert len(learned) == len(moves)
    seated = small(observation="index", opponents=lambda s: s in kept)
    assert solve(seated).value == solve(small(opponents="steady")).value


def test_a_function_with_two_readings_is_refused(small, steady):
    env = wrappers.TransformObservation(small(), lambda x: x // 2, small().observation_space)

    def agent(o):
        return o[CARGO] >= 4

    with pytest.raises(PolicyError, match=r"write single\(agent, 'probs'\)"):
        evaluate(agent, env)
    assert evaluate(single(agent, "probs"), env).value == steady


def test_an_agent_is_what_it_does_with_one_observation(small, steady):
    class Trains(torch.nn.Sequential):
        def train(self):
            raise AssertionError("this is an update")

    net = Trains(steady_layer(), torch.nn.Dropout(), torch.nn.Softmax(dim=0))
    assert evaluate(net, small()).value == steady
    assert net[1].training


def test_evaluating_leaves_a_model_in_its_mode(small, untrained):
    model = PPO("MlpPolicy", small(), **TINY)
    model.policy.train()
    evaluate(model, small())
    assert all(part.training for part in model.policy.modules())


def test_a_tie_that_is_broken_at_random_at_one_choice_is_noticed(small):
    for seed in range(5):
        generator = np.random.default_rng(seed)

        def agent(o, generator=generator):
            return generator.integers(2) if o == (3, 1, 8, 0, 0, 0, 1) else o.cargo >= 8

        with pytest.raises(PolicyError, match="random"):
            evaluate(agent, small())


def test_a_value_for_an_illegal_move_needs_masked(make):
    env = make("night", players=2, pots=1, observation="index")
    q = np.tile([-2.0, -1.0, 0.0, -3.0], (env.observation_space.n, 1))
    with pytest.raises(PolicyError, match=r"illegal move.*masked=True.*masked=False"):
        evaluate(q, env)
    keeps, rolls = evaluate(lambda o: 1, env).value, evaluate(lambda o: 0, env).value
    with warnings.catch_warnings(action="ignore"):
        assert evaluate(single(q, "values", masked=True), env).value == keeps
        assert evaluate(single(q, "values", masked=False), env).value == rolls


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda frame: frame.set_axis(["a", "b"], axis=1), "label 'a'"),
        (lambda frame: frame.reset_index(), "label 'index'.*index_col"),
        (lambda frame: frame.set_axis([1, "keep"], axis=1), "one for each move"),
        (lambda frame: frame.rename(index="s{}".format), "keys such as 's0'"),
        (lambda frame: {**dict(enumerate(frame.to_numpy())), "7": [0, 1]}, "two keys"),
    ],
)
def test_labels_that_fit_nothing_are_refused(small, change, words):
    env = small(observation="index")
    with pytest.raises(PolicyError, match=words):
        evaluate(change(pd.DataFrame(steady_q(env))), env)


def test_the_checks_refuse_rewards_that_evaluation_ignores(small, steady):
    env = wrappers.ClipReward(small(), 0, 0.5)
    assert evaluate("steady", env).value == steady
    with pytest.raises(ValueError, match="ClipReward changes the rewards"):
        checkup(env, "steady", gamma=1)


@pytest.mark.parametrize("score", [evaluate, simulate])
def test_a_learned_policy_that_makes_one_move_everywhere(small, score):
    env = small(observation="index")
    with pytest.warns(PolicyWarning, match="ROLL at every choice"):
        score(np.zeros((env.observation_space.n, 2)), env)
    score(lambda o: 0, env)


@pytest.mark.usefixtures("untrained")
def test_masks_that_are_not_the_games(small):
    def stricter(env):
        return np.array([True, env.unwrapped.dealer.view(0)[0][CARGO] >= 8])

    model = MaskablePPO("MlpPolicy", small(), **TINY)
    for mask in stricter, lambda env: np.array([True, False]):
        env = ActionMasker(small(), mask)
        env.reset(seed=0)
        for where in env, DummyVecEnv([lambda env=env: env]):
            with pytest.raises(PolicyError, match="ActionMasker are not the game's"):
                evaluate(model, where)
        assert evaluate("steady", env).regret > 0
    passed_on = ActionMasker(small(), lambda env: env.unwrapped.action_masks())
    assert evaluate(model, passed_on).value == evaluate(model, small()).value


def test_another_thread_can_step_the_env_meanwhile(small):
    stepped = []

    class Pausing(wrappers.NormalizeObservation):
        def observation(self, observation):
            if self is not env and not stepped:
                thread = threading.Thread(target=lambda: stepped.append(env.step(0)))
                thread.start()
                thread.join()
            return super().observation(observation)

    env = Pausing(twelfths(small()))
    env.reset(seed=0)
    count = env.obs_rms.count
    evaluate(batched(lambda x: x[:, CARGO] > x[:, 3], "actions"), env)
    assert stepped and env.update_running_mean and env.obs_rms.count == count + 1


def test_a_closure_over_the_game_and_broken_statistics_are_refused(small):
    bare = small()
    bare.reset(seed=0)
    peeking = wrappers.TransformObservation(
        bare, lambda x: x * bare.unwrapped.action_masks()[1], bare.observation_space
    )
    broken = wrappers.NormalizeObservation(twelfths(small()))
    broken.obs_rms.var[:] = np.nan
    for env, words in (peeking, "looks at the game"), (broken, "NaN"):
        with pytest.raises(PolicyError, match=words):
            evaluate(steady_layer(), env)


@pytest.mark.usefixtures("untrained")
def test_a_model_that_has_lost_its_normaliser(small, tmp_path):
    plain = partial(small, observation="features")
    scaled = VecNormalize(DummyVecEnv([plain]))
    model = PPO("MlpPolicy", scaled, n_steps=8, batch_size=8, n_epochs=1, **TINY).learn(8)
    model.save(tmp_path / "first")
    PPO.load(tmp_path / "first", env=scaled).save(tmp_path / "again")
    for agent in PPO.load(tmp_path / "first", env=plain()), tmp_path / "again.zip":
        with pytest.raises(PolicyError, match=r"may have scaled.*single\(agent, 'actions'\)"):
            evaluate(agent, plain())
    unscaled = evaluate(batched(lambda x: model.predict(x, deterministic=True), "actions"), plain())
    for agent in PPO.load(tmp_path / "first", env=plain()), load(tmp_path / "again.zip"):
        assert evaluate(single(agent, "actions"), plain()).value == unscaled.value
    scaled.save(tmp_path / "my_statistics.pkl")
    with pytest.raises(PolicyError, match="VecNormalize"):
        evaluate(tmp_path / "again.zip", plain())
    assert evaluate(tmp_path / "again.zip", scaled).value == evaluate(model, scaled).value


@pytest.mark.usefixtures("untrained")
def test_a_model_saved_under_short_print_options(small, tmp_path):
    uneven = spaces.Box(0, np.arange(1, 8, dtype=np.float32) + 20)
    for env in small(), wrappers.TransformObservation(small(), np.float32, uneven):
        model = PPO("MlpPolicy", env, **TINY)
        with np.printoptions(threshold=5):
            model.save(tmp_path / "short")
        assert evaluate(tmp_path / "short.zip", env).value == evaluate(model, env).value


def test_arrays_and_pickles_on_disk(small, steady, tmp_path):
    np.save(tmp_path / "q.npy", steady_q(small(observation="index")))
    assert evaluate(tmp_path / "q.npy", small()).value == steady
    np.save(tmp_path / "dict.npy", {0: 1})
    (tmp_path / "q.pkl").write_bytes(pickle.dumps({0: 1}))
    torch.save(steady_layer(), tmp_path / "net.pt")
    for name in "dict.npy", "q.pkl", "net.pt":
        with pytest.raises(ValueError, match=r"a pickle.*my_agent\.py:play"):
            load(tmp_path / name)


def test_an_old_torch_opens_no_model(small, tmp_path, monkeypatch):
    PPO("MlpPolicy", small(), **TINY).save(tmp_path / "model")
    monkeypatch.setattr(torch, "__version__", type(torch.__version__)("2.9.1"))
    with pytest.raises(ValueError, match=r"torch 2\.10 or later"):
        load(tmp_path / "model.zip")


def test_a_step_after_a_truncation_says_so():
    env, truncated = gymnasium.make("ShipCaptainCrewCheckup-v0").unwrapped, False
    env.reset(seed=0)
    while not truncated:
        env.reset()
        truncated = env.step(0)[3]
    with pytest.raises(gymnasium.error.ResetNeeded, match="truncated"):
        env.step(0)
