import inspect

import pytest
import torch
from stable_baselines3 import A2C, PPO

from scc_agents import check_loss
from scc_env.checks import InputError
from tests.agents.checking.planted.losses import a2c, ppo

CHECKUP = "ShipCaptainCrewCheckup-v0"
FAST_PPO = {"batch_size": 32, "n_epochs": 3, "learning_rate": 0.01, "clip_range_vf": 0.1}


@pytest.mark.parametrize("env_id", [CHECKUP, "Pendulum-v1"])
@pytest.mark.parametrize(("algorithm", "settings"), [(PPO, FAST_PPO), (A2C, {})])
def test_stable_baselines3_is_sound_as_it_is(monkeypatch, algorithm, settings, env_id):
    results, backward = [], torch.Tensor.backward

    def checking(loss):
        local = inspect.currentframe().f_back.f_locals
        data, given = (
            local["rollout_data"],
            {n: local[n] for n in ("advantages", "entropy", "values")},
        )
        if algorithm is PPO:
            given |= {"old_log_probs": data.old_log_prob, "clip": local["clip_range"]}
            given["old_values"] = data.old_values
        results.append(check_loss(loss, log_probs=local["log_prob"], returns=data.returns, **given))
        backward(loss)

    monkeypatch.setattr(torch.Tensor, "backward", checking)
    algorithm("MlpPolicy", env_id, n_steps=32, ent_coef=0.01, seed=0, **settings).learn(32)
    assert {result.verdict for result in results} == {"sound"}
    assert any("clip-missing" not in result.hidden for result in results)
    assert ("clip-missing" in results[0].hidden) == (algorithm is PPO)


def test_the_graph_is_left_whole_and_no_gradient_is_stored():
    logits = torch.zeros(8, requires_grad=True)
    log_probs, advantages = logits.sigmoid().log(), torch.arange(8.0)
    loss = -(log_probs * advantages).sum()
    assert check_loss(loss, log_probs=log_probs, advantages=advantages).verdict == "sound"
    assert logits.grad is None
    loss.backward()
    assert torch.allclose(logits.grad, -advantages / 2)
    with pytest.raises(InputError, match=r"before loss\.backward"):
        check_loss(loss, log_probs=log_probs, advantages=advantages)


def test_clipping_is_hidden_until_a_ratio_is_out_of_range():
    result = check_loss(**ppo(0, ["no clip", "first minibatch"]))
    assert result.verdict == "sound" and "clip-missing" in result.hidden


@pytest.fixture
def rows():
    """Log-probabilities and values of two networks, and returns."""
    with torch.random.fork_rng():
        torch.manual_seed(0)
        obs, returns = torch.randn(32, 4), torch.randn(32)
        actor, critic = torch.nn.Linear(4, 1), torch.nn.Linear(4, 1)
    return actor(obs).sigmoid().log().squeeze(1), critic(obs).squeeze(1), returns


def test_a_critics_loss_may_be_written_in_the_advantages(rows):
    log_probs, values, returns = rows
    advantages = returns - values
    given = {"log_probs": log_probs, "advantages": advantages, "values": values, "returns": returns}
    critic_loss = advantages.pow(2).mean()
    right, wrong = (-(log_probs * each).mean() for each in (advantages.detach(), advantages))
    assert check_loss(right + critic_loss, **given).verdict == "sound"
    assert check_loss(wrong + critic_loss, **given).faults == ("target-attached",)
    given["advantages"] = advantages.detach()
    assert check_loss(wrong + critic_loss, **given).faults == ("target-attached",)


def test_a_target_network_need_not_be_detached(rows):
    log_probs, values, returns = rows
    targets = returns + torch.nn.Parameter(torch.ones(1))
    loss = (values - targets).pow(2).mean() - (log_probs * returns).mean()
    result = check_loss(
        loss, log_probs=log_probs, advantages=returns, values=values, returns=targets
    )
    assert result.verdict == "sound"


@pytest.mark.parametrize("weights", [torch.arange(32) % 3 > 0, 0.9 ** torch.arange(32)])
def test_weighted_rows_are_not_accused(rows, weights):
    log_probs, _, returns = rows
    loss, given = (
        -(weights * log_probs * returns).sum(),
        {"log_probs": log_probs, "advantages": returns},
    )
    assert check_loss(loss, **given).verdict == "inconclusive"
    assert check_loss(loss, **given, mask=weights).verdict == "sound"


@pytest.mark.parametrize(("sign", "verdict"), [(-1, "sound"), (1, "advantage-sign")])
def test_what_the_loss_computes_inline_may_be_computed_again(rows, sign, verdict):
    log_probs, values, returns = rows
    probs, steps = log_probs.exp(), list(values[:, None])
    loss = sign * (probs.log() * returns).mean() + (sum(map(torch.square, steps))).sum()
    given = {"advantages": returns, "values": torch.cat(steps), "returns": 1e-9 * returns}
    assert check_loss(loss, log_probs=probs.log()[:, None], **given).verdict == verdict


def test_the_same_network_on_other_rows_is_another_tensor():
    obs = torch.linspace(-1, 1, 32).reshape(16, 2)
    weights, advantages = torch.ones(2, requires_grad=True), obs[:, 0]
    loss = -((obs @ weights) * advantages).mean()
    for rows, verdict in (obs, "sound"), (-obs, "inconclusive"):
        assert check_loss(loss, log_probs=rows @ weights, advantages=advantages).verdict == verdict


def test_a_loss_in_the_advantages_must_not_train_the_next_values(rows):
    log_probs, values, rewards = rows
    for next_values, faults in (values.detach(), ()), (values, ("target-attached",)):
        advantages = rewards + 0.8 * next_values.roll(-1) - values
        loss = advantages.pow(2).mean() - (log_probs * advantages.detach()).mean()
        given = {"advantages": advantages, "values": values, "returns": advantages + values}
        assert check_loss(loss, log_probs=log_probs, **given).faults == faults


def test_an_attached_baseline_is_named_under_a_huber_loss():
    arguments = a2c(0, ["baseline attached", "huber"])
    arguments["advantages"] = arguments["advantages"].detach()
    assert check_loss(**arguments).faults == ("target-attached",)


@pytest.mark.parametrize(
    ("old", "updates", "verdict"),
    [
        (torch.Tensor.detach, None, "inconclusive"),
        (torch.Tensor.detach, 0, "sound"),
        (torch.Tensor.detach, 1, "ratio-always-one"),
        (lambda new: new.detach().clone(), None, "sound"),
        (lambda new: new.detach().clone(), 1, "ratio-always-one"),
    ],
)
def test_a_ratio_of_1_is_right_in_the_first_update_alone(rows, old, updates, verdict):
    log_probs, _, advantages = rows
    loss = -((log_probs - old(log_probs)).exp() * advantages).mean()
    given = {"log_probs": log_probs, "old_log_probs": old(log_probs), "advantages": advantages}
    assert check_loss(loss, **given, clip=0.2, updates=updates).verdict == verdict


@pytest.mark.parametrize(
    ("switch", "name"),
    [
        ("reference", "ref_log_probs"),
        ("clipped value", "old_values"),
        ("smaller value loss", "old_values"),
    ],
)
def test_an_argument_that_is_missing_is_asked_for(switch, name):
    result = check_loss(**ppo(0, [switch]) | {name: None})
    assert result.verdict == "inconclusive" and f"{name}=" in str(result)


@pytest.mark.parametrize("by_sequence", [False, True])
def test_a_sequence_may_share_one_advantage_among_its_tokens(rows, by_sequence):
    new, advantages = rows[0].view(4, 8), rows[2][:4, None]
    old, mask = (
        new.detach() + 0.3 * rows[2].view(4, 8),
        torch.arange(8) < torch.arange(4, 8)[:, None],
    )
    ratio = (new - old).exp()
    terms = -torch.min(ratio * advantages, ratio.clamp(0.8, 1.28) * advantages) * mask
    loss = (terms.sum(1) / mask.sum(1)).mean() if by_sequence else terms.sum() / mask.sum()
    given = {"old_log_probs": old, "advantages": advantages, "mask": mask, "clip": (0.2, 0.28)}
    assert check_loss(loss, log_probs=new, **given).verdict == "sound"


@pytest.mark.parametrize("passed", [torch.Tensor.detach, lambda q: q])
def test_an_actor_loss_that_differentiates_q_is_not_accused(rows, passed):
    log_probs, q, _ = rows
    q = q - 1
    result = check_loss((0.2 * log_probs - q).mean(), log_probs=log_probs, advantages=passed(q))
    assert result.verdict == "inconclusive" and "SAC" in str(result)


def test_two_outputs_of_one_node_cannot_be_checked(rows):
    class Compiled(torch.autograd.Function):
        forward = staticmethod(lambda _, x: (-(x * rows[2]).mean(), x.clone()))
        backward = staticmethod(lambda _, loss, x: x - loss * rows[2] / 32)

    loss, log_probs = Compiled.apply(rows[0])
    assert "torch.compile" in str(check_loss(loss, log_probs=log_probs, advantages=rows[2]))


def test_another_clip_range_is_not_accused():
    for clip in None, 0.1:
        assert check_loss(**ppo(0) | {"clip": clip}).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda a: {"loss": 0.5}, "loss must be a torch tensor of one number"),
        (lambda a: {"loss": a["values"]}, r"not of shape \(64,\)"),
        (lambda a: {"loss": a["loss"] * torch.nan}, "loss is NaN"),
        (lambda a: {"advantages": a["advantages"] * torch.nan}, "advantages holds NaN"),
        (lambda a: {"advantages": a["advantages"][1:]}, "each needs one number for each row"),
        (lambda a: {"returns": a["returns"][1:]}, r"returns has shape \(63,\)"),
        (lambda a: {"loss": a["loss"] * torch.nan, "advantages": a["advantages"][:1]}, "one row"),
        (lambda a: {"returns": None}, "both values= and returns="),
        (lambda a: {"old_log_probs": None}, "needs old_log_probs="),
        (lambda a: {"log_probs": a["log_probs"].detach()}, "log_probs has no gradient"),
    ],
)
def test_bad_input_is_refused(change, words):
    arguments = ppo(0)
    with pytest.raises(InputError, match=words):
        check_loss(**arguments | change(arguments))
