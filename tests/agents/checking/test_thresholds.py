"""Inputs on either side of each threshold, so that a test fails if one moves far."""

import numpy as np
import pytest
import torch

from scc_agents import batched, check_loss, check_returns, checkup, values
from scc_agents.checking.bellman import mdp_of
from tests.agents.checking.planted.targets import GAMMA, OWN, gae

TRAINED = {"gamma": GAMMA, "steps": 40_000}


@pytest.mark.parametrize(
    ("discount", "loses_rewards", "share", "noise", "said"),
    [
        (0.8, False, 1, 0.035, "sound"),
        (0.8, False, 1, 0.12, "undertrained"),
        (0.7, False, 1, 0, "unexplained"),
        (0.6, False, 1, 0, "truncation-as-end no-discount"),
        (0.48, False, 1, 0.02, "truncation-as-end"),
        (0.48, False, 0.8, 0, "unexplained"),
        (0.48, False, 0.6, 0.02, "unexplained"),
        (0.48, False, 0.9, 0.06, "undertrained"),
        (0.48, False, 0.8, 0.11, "undertrained"),
        (0.48, True, 0.9, 0.03, "lost-rewards"),
        (0.48, True, 0.9, 0.06, "undertrained"),
        (0.8, True, 1.3, 0.05, "lost-rewards"),
        (1, False, 1, 0.07, "no-discount"),
        (1, True, 0.9, 0.03, "lost-rewards"),
    ],
)
def test_values_that_are_part_of_the_way_to_a_fault(
    env, discount, loses_rewards, share, noise, said
):
    mdp = mdp_of(env.unwrapped.table)
    paid = mdp.final_rewards if loses_rewards else mdp.rewards
    right, faulty = (
        mdp.solve(*each, lambda q: q.max(axis=1))
        for each in ((mdp.rewards, GAMMA), (paid, discount))
    )
    q = right + share * (faulty - right) + noise * np.random.default_rng(0).normal(size=right.shape)
    result = checkup(env, q=q, **TRAINED)
    assert (" ".join(result.faults) or result.verdict) == said


@pytest.mark.parametrize(("offset", "verdict"), [(0.12, "undertrained"), (0.4, "unexplained")])
def test_a_level_that_has_stopped_may_have_wandered_only_so_far(env, offset, verdict):
    exact, rng = values("optimal", env, GAMMA), np.random.default_rng(0)
    q = exact.q + (exact.visits > 0)[:, None] * (offset + rng.normal(0, 0.12, exact.q.shape))
    assert checkup(env, q=q, earlier=q - 1e-3, **TRAINED).verdict == verdict


@pytest.mark.parametrize(
    ("towards_best", "aimless", "verdict"),
    [
        (0.7, 0, "sound"),
        (0.3, 0, "undertrained"),
        (0.01, 0, "undertrained"),
        (0.0001, 0, "policy-ignores-critic"),
        (0.04, 0.3, "policy-ignores-critic"),
        (0.3, 0.6, "undertrained"),
        (-0.3, 0, "policy-ignores-critic"),
        (-0.8, 0, "policy-reversed"),
    ],
)
def test_a_policy_that_is_part_of_the_way_from_random_play(env, towards_best, aimless, verdict):
    best = 2 * values("optimal", env, GAMMA).q.argmax(axis=1) - 1
    keeps = (1 + towards_best * best + aimless * (-1) ** np.arange(70)) / 2
    policy = batched(np.column_stack([1 - keeps, keeps]).__getitem__, "probs")
    assert checkup(env, policy, v=values(policy, env, GAMMA).v, **TRAINED).verdict == verdict


@pytest.mark.parametrize(("error", "verdict"), [(3e-6, "sound"), (3e-4, "inconclusive")])
def test_targets_may_be_off_by_float32s_rounding_alone(error, verdict):
    arguments = gae(1, [OWN])
    arguments["returns"] = arguments["returns"] + error * np.cos(np.arange(128)).reshape(32, 4)
    assert check_returns(**arguments).verdict == verdict


@pytest.mark.parametrize(
    ("rows", "error", "verdict"),
    [(3, 0, "inconclusive"), (6, 0, "sound"), (7, 1, "inconclusive"), (14, 1, "unexplained")],
)
def test_few_targets_get_no_verdict(rows, error, verdict):
    arguments, places = gae(1, [OWN]), np.arange(128).reshape(32, 4)
    arguments["returns"] = arguments["returns"] + error * np.cos(places**2)
    assert check_returns(**arguments, mask=places < rows).verdict == verdict


@pytest.mark.parametrize(
    ("rows", "error", "verdict"),
    [(2, 0, "inconclusive"), (4, 0, "sound"), (64, 1e-5, "sound"), (64, 2e-3, "inconclusive")],
)
def test_a_gradient_needs_a_few_rows_and_may_be_off_by_rounding_alone(rows, error, verdict):
    log_probs, advantages = -torch.linspace(0.1, 2, rows).requires_grad_(), torch.arange(rows).cos()
    loss = -(log_probs * (advantages + error * torch.arange(rows).square().sin())).mean()
    assert check_loss(loss, log_probs=log_probs, advantages=advantages).verdict == verdict


@pytest.mark.parametrize(("rows", "verdict"), [(8, "inconclusive"), (20, "sound")])
def test_a_penalty_is_fitted_only_to_enough_rows(rows, verdict):
    log_probs, advantages = -torch.linspace(0.1, 2, rows).requires_grad_(), torch.arange(rows).cos()
    loss = (0.1 * log_probs**2 - log_probs * advantages).mean()
    assert check_loss(loss, log_probs=log_probs, advantages=advantages).verdict == verdict


@pytest.mark.parametrize(
    ("ratio", "advantage", "verdict"),
    [
        (1.199998, 1, "sound"),
        (1.199, 1, "inconclusive"),
        (1.5, -1, "clip-reversed"),
        (3.1, -1, "sound"),
    ],
)
def test_only_a_ratio_at_the_edge_or_past_a_dual_clip_may_lack_a_gradient(
    ratio, advantage, verdict
):
    new = torch.tensor([ratio, 1, 1.1, 0.9, 1.05]).log().requires_grad_()
    advantages = torch.tensor([advantage, 2, -3, 4, -5.0])
    loss = -(new.exp() * advantages)[1:].sum()
    given = {"old_log_probs": torch.zeros(5), "advantages": advantages, "clip": 0.2}
    assert check_loss(loss, log_probs=new, **given).verdict == verdict
