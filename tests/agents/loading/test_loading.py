import json
import pickle
import subprocess
import sys
import zipfile

import cloudpickle
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Discrete, MultiBinary
from gymnasium.wrappers import FlattenObservation, TransformObservation
from sb3_contrib import QRDQN, MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from scc_agents import evaluate, load, solve
from scc_agents.features import ThermometerExtractor
from scc_agents.loading.loading import split_sources
from scc_env import Observation, bots


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(algorithm, env, **policy_kwargs):
    """A model with weights large enough that its choices vary, and depend on the activation."""
    model = algorithm("MlpPolicy", env, seed=0, policy_kwargs=policy_kwargs)
    for weights in model.policy.parameters():
        torch.nn.init.normal_(weights, std=0.5 if weights.ndim > 1 else 0.01)
    model.save("model.zip")
    return model


def rewrite(**changes):
    with zipfile.ZipFile("model.zip") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile("model.zip", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, changes.get(name.removesuffix(".pth"), content))


@pytest.mark.parametrize(
    ("algorithm", "game", "policy_kwargs"),
    [
        (PPO, "pot", {}),
        (PPO, "pot", {"activation_fn": torch.nn.ReLU}),
        (PPO, "pot", {"net_arch": []}),
        (PPO, "pot", {"net_arch": {"pi": [16] * 6, "vf": [4]}, "activation_fn": torch.nn.ELU}),
        (PPO, "match", {"features_extractor_class": ThermometerExtractor}),
        (A2C, "match", {}),
        (DQN, "pot", {}),
        (DQN, "pot", {"activation_fn": torch.nn.Tanh}),
        (MaskablePPO, "pot", {}),
        (QRDQN, "pot", {"n_quantiles": 5}),
    ],
)
def test_a_zip_is_evaluated_as_its_own_predict_without_unpickling(
    make, monkeypatch, algorithm, game, policy_kwargs
):
    env = make(game, **({"rounds": 2} if game == "match" else {}))
    model = saved(algorithm, env, **policy_kwargs)
    for module in (cloudpickle, pickle):
        monkeypatch.setattr(module, "loads", lambda *_: pytest.fail("unpickled"))
    state = pickle.dumps(np.random.get_state())  # noqa: NPY002
    result = evaluate(load("model.zip", env), env)
    assert result.value == evaluate(model, env).value
    assert result.value not in [evaluate(lambda o, keep=keep: keep, env).value for keep in (0, 1)]
    assert pickle.dumps(np.random.get_state()) == state  # noqa: NPY002


def test_sampled_play_has_the_networks_own_probabilities(make):
    model, seen = saved(PPO, make()), Observation(3, 2, 8, 7, 1, 1, 2)
    probs = model.policy.get_distribution(torch.tensor([seen])).distribution.probs
    assert load("model").sampled(seen) == pytest.approx(probs[0, 1].item(), abs=1e-5)


class Homemade(FlattenExtractor):
    pass


@pytest.mark.parametrize(
    ("policy_kwargs", "name"),
    [
        ({"features_extractor_class": Homemade}, "Homemade"),
        ({"activation_fn": torch.nn.PReLU}, "PReLU"),
    ],
)
def test_unknown_parts_are_refused_by_name(make, policy_kwargs, name):
    saved(PPO, make(), **policy_kwargs)
    with pytest.raises(ValueError, match=name):
        load("model.zip")


@pytest.mark.parametrize("form", ["features", "index", "flattened", "scaled"])
def test_a_zip_of_other_observations_is_evaluated_as_its_own_predict(make, form):
    env = bare = make(players=2, observation=form if form in ("features", "index") else "fields")
    if form == "flattened":
        env = FlattenObservation(bare)
    if form == "scaled":
        sizes = bare.observation_space.nvec
        env = TransformObservation(
            bare, lambda x: x - sizes / 2, Box(-sizes / 2, sizes / 2, dtype=float)
        )
    expected = evaluate(saved(PPO, env, net_arch=[16]), env).value
    assert expected not in [evaluate(lambda o, keep=keep: keep, env).value for keep in (0, 1)]
    assert evaluate("model.zip", env).value == expected
    if form == "scaled":
        with pytest.raises(ValueError, match="under wrappers"):
            evaluate("model.zip", bare)
    else:
        assert evaluate(load("model.zip"), make(players=2)).value == expected
        assert evaluate(load("model.zip", env).sampled, env).value != expected


@pytest.mark.parametrize("algorithm", [PPO, DQN])
@pytest.mark.parametrize("beside", [True, False])
def test_vecnormalize_is_refused_only_if_it_scaled_observations(make, algorithm, beside):
    options = {"n_steps": 8, "batch_size": 8, "n_epochs": 1} if algorithm is PPO else {}
    for form, scaled in [("fields", False), ("features", False), ("features", True)]:
        bare = make("solo", observation=form)
        env = VecNormalize(DummyVecEnv([lambda bare=bare: bare]), norm_obs=scaled)
        model = algorithm("MlpPolicy", env, seed=0, **options).learn(8)
        model.save("model.zip", exclude=["_last_obs"] * beside)
        if beside:
            env.save("vecnormalize.pkl")
        assert evaluate("model.zip", env if scaled else bare).value == evaluate(model, env).value
    with pytest.raises(ValueError, match="VecNormalize"):
        evaluate("model.zip", bare)


def test_a_model_that_was_zipped_again_or_lies_beside_a_folder(make, tmp_path):
    env = make("solo")
    expected = evaluate(saved(PPO, env, net_arch=[]), env).value
    with zipfile.ZipFile("model.zip") as old, zipfile.ZipFile("agent.zip", "w") as new:
        new.mkdir("agent")
        new.writestr("agent/.DS_Store", "")
        for name in old.namelist():
            new.writestr(f"agent/{name}", old.read(name))
            new.writestr(f"__MACOSX/agent/._{name}", "")
        old.extractall("agent")
    assert evaluate("agent", env).value == expected
    (tmp_path / "model.zip").rename("agent/model.zip")
    with pytest.raises(ValueError, match=r"two models: give agent.model\.zip or agent\.zip"):
        load("agent")


@pytest.mark.parametrize("actions", [MultiBinary(2), Discrete(2, start=1), Discrete(3)], ids=str)
def test_a_model_with_other_actions_is_refused(make, actions):
    env = make("solo")
    model = PPO("MlpPolicy", env, policy_kwargs={"net_arch": []})
    model.action_space = actions
    model.save("model.zip")
    for attempt in (lambda: load("model.zip"), lambda: evaluate(model, env)):
        with pytest.raises(ValueError, match="another env"):
            attempt()


def test_a_model_of_another_env(make):
    saved(PPO, "CartPole-v1")
    with pytest.raises(ValueError, match=r"another env.*Box"):
        load("model.zip")
    saved(PPO, make("match"))
    for attempt in (lambda: load("model.zip", make()), lambda: evaluate(load("model.zip"), make())):
        with pytest.raises(ValueError, match="another env"):
            attempt()


def test_damaged_and_foreign_files(make, tmp_path):
    saved(PPO, make())
    whole = (tmp_path / "model.zip").read_bytes()
    with zipfile.ZipFile("photos.zip", "w") as archive:
        archive.writestr("cat.txt", "")
    for content, cause in [
        (whole[: len(whole) // 2], "truncated"),
        (b"", "empty"),
        (b"hello", "not a zip"),
        ((tmp_path / "photos.zip").read_bytes(), "not a Stable-Baselines3"),
    ]:
        (tmp_path / "bad.zip").write_bytes(content)
        with pytest.raises(ValueError, match=f"bad.zip.*{cause}"):
            load("bad.zip")
    rewrite(data=json.dumps({"nothing": 1}))
    with pytest.raises(ValueError, match="damaged"):
        load("model.zip")


def test_a_pickle_among_the_weights_is_not_run(make, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    saved(PPO, make())
    torch.save(Trap(), "trap.pth")
    rewrite(policy=(tmp_path / "trap.pth").read_bytes())
    with pytest.raises(ValueError, match="more than weights"):
        load("model.zip")
    assert not (tmp_path / "ran").exists()


def test_names(make, tmp_path):
    (tmp_path / "bold").mkdir()  # a bot comes before a path
    assert load("Bold") is bots.bold
    assert load("scc_env.bots:steady") is bots.steady
    env = make()
    assert load("optimal", env) is solve(env).policy


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["my bot.py", "BOT.PY"])
def test_a_students_file(tmp_path, name, encoding):
    source = "# Zoë\r\ndef play(o):\r\n\treturn o.cargo >= 9\r\n"
    (tmp_path / name).write_bytes(source.encode(encoding))
    assert load(f"{name}:play")(Observation(3, 2, 9, 0, 0, 0, 3)) is True


def test_students_with_like_file_names_do_not_mix(tmp_path):
    for number, student in enumerate("ab"):
        (tmp_path / student).mkdir()
        (tmp_path / student / "helper.py").write_text(f"ANSWER = {number}")
        (tmp_path / student / "bot.py").write_text("import helper\nplay = lambda o: helper.ANSWER")
    policies = [load(f"{student}/bot.py:play") for student in "ab"]
    assert [policy(None) for policy in policies] == [0, 1]


def test_code_goes_to_a_process_that_has_never_seen_it(make, tmp_path):
    (tmp_path / "helper.py").write_text("LEAST = 8")
    (tmp_path / "bot.py").write_text(
        "import helper, scc_agents\n"
        "def play(o): return o.cargo >= helper.LEAST\n"
        "def rule(x): return x[:, 2] >= helper.LEAST\n"
        "bulk = scc_agents.batched(rule, 'actions')"
    )
    sent = [pickle.dumps(load(source)) for source in ("bot.py:play", "bot:play")]
    sent.append(cloudpickle.dumps(load("bot.py:bulk")))  # as vector envs send their arguments
    worker = subprocess.run(
        [sys.executable, "-c", WORKER],
        input=pickle.dumps(sent),
        capture_output=True,
        cwd=tmp_path.parent,
    )
    expected = solve(make(players=2, opponents="steady")).value
    assert worker.stdout.decode().split() == [str(expected)] * 3, worker.stderr


WORKER = """
import pickle, sys, gymnasium, scc_agents
for bot in map(pickle.loads, pickle.load(sys.stdin.buffer)):
    print(scc_agents.solve(gymnasium.make("ShipCaptainCrew-v0", players=2, opponents=bot)).value)
"""


def test_commas_part_sources_but_not_the_path_of_a_file(tmp_path):
    (tmp_path / "Lee, Al").mkdir()
    (tmp_path / "Lee, Al" / "bot.py").touch()
    (tmp_path / "lr=1,n=2.zip").touch()
    words = ["bar,Lee, Al/bot.py:play,lr=1,n=2, bold,", "gone,too"]
    assert split_sources(words) == ["bar", "Lee, Al/bot.py:play", "lr=1,n=2", "bold", "gone", "too"]


@pytest.mark.parametrize(
    ("source", "code", "message"),
    [
        ("stedy", "", "unknown policy 'stedy'.*steady"),
        ("optimal", "", "env"),
        ("gone.zip", "", "does not exist"),
        ("gone.py:play", "", "does not exist"),
        ("gone:play", "", "No module named 'gone'"),
        (".", "", "no model.zip"),
        ("bot.py", "", "bot.py:play"),
        ("bot.py:play", "def go(o): ...", "no 'play'.*go"),
        ("bot.py:play", "play = 3", "not a function"),
        ("bot.py:play", "def play(", "SyntaxError"),
        ("bot.py:play", "raise SystemExit(0)", "SystemExit"),
    ],
)
def test_what_cannot_be_loaded_says_why(tmp_path, source, code, message):
    (tmp_path / "bot.py").write_text(code)
    with pytest.raises(ValueError, match=message):
        load(source)
