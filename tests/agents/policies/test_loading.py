import json
import pickle
import zipfile

import cloudpickle
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from scc_agents import evaluate, load, solve
from scc_agents.features import ThermometerExtractor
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
    ],
)
def test_a_zip_is_graded_as_its_own_predict_without_unpickling(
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


def test_sampled_play_has_the_networks_own_chances(make):
    model, seen = saved(PPO, make()), Observation(3, 2, 8, 7, 1, 1, 2)
    chances = model.policy.get_distribution(torch.tensor([seen])).distribution.probs
    assert load("model").sampled(seen) == pytest.approx(chances[0, 1].item(), abs=1e-5)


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


@pytest.mark.parametrize("algorithm", [PPO, DQN])
@pytest.mark.parametrize("normalised", [True, False])
def test_vecnormalize_is_refused_by_name(make, tmp_path, algorithm, normalised):
    env = VecNormalize(DummyVecEnv([make]), norm_obs=False) if normalised else make()
    options = {"n_steps": 64} if algorithm is PPO else {}
    algorithm("MlpPolicy", env, **options).learn(8).save("model.zip")
    if not normalised:
        assert load("model.zip")
        return
    if algorithm is DQN:  # its zip does not tell, so the statistics beside it must
        env.save("vecnormalize.pkl")
    with pytest.raises(ValueError, match="VecNormalize"):
        load("model.zip")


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


@pytest.mark.parametrize(
    ("source", "code", "message"),
    [
        ("stedy", "", "unknown policy 'stedy'.*steady"),
        ("optimal", "", "env"),
        ("gone.zip", "", "no such file"),
        ("gone.py:play", "", "no such file"),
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
