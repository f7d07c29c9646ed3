"""Where a learner's values converge under each rule for its targets, solved for many at once.

What a faulty rule bootstraps from outside the episode, the value of a final observation or of the
reset one, is read off the critic itself. H is the number of rules.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from scc_agents.checking.learned.backup_rules import BackupRule
from scc_agents.checking.learned.critic import Critic
from scc_env.arrays import Floats

TOLERANCE = 2e-3  # A fixed point is solved once it moves by less than this share of the span.
MAX_SWEEPS = 40  # Solving stops after so many sweeps, since some faults diverge.


class _Rows(NamedTuple):
    """What the rows of a learner's rollouts are like, under its behaviour. Each is (S, A or 1)."""

    probs: Floats
    first: Floats  # the share of a state's rows that begin an episode
    after_truncation: Floats  # the share that begin one after a truncation
    filler: Floats  # the share that would be filler, under NEXT_STEP


def _rows(critic: Critic, epsilon: float) -> _Rows:
    mdp = critic.mdp
    probs = (1 - epsilon) * critic.behaviour + epsilon * mdp.uniform
    visits = mdp.visits(probs)[:, None] + 1e-12
    start = mdp.start[:, None]
    truncated = (visits - start) * mdp.truncation / (1 - mdp.truncation)
    filler = truncated.copy()
    if critic.twins is not None:
        np.add.at(filler[:, 0], critic.twins, (visits * probs).ravel() @ mdp.to_final)
    first = start / visits
    return _Rows(probs, first, first * truncated.sum(), filler / (filler + visits))


def fixed_points(critic: Critic, rules: Sequence[BackupRule]) -> Floats:
    """(H, S, K): the values that equal their own expected targets, under each rule."""
    # H is the last axis until the end, which is several times faster.
    mdp, cut = critic.mdp, critic.mdp.truncation
    rule: Any = BackupRule(*np.array(rules, dtype=float).T)  # each field is (H,)
    epsilons, which = np.unique(rule.epsilon, return_inverse=True)
    by_epsilon = zip(*(_rows(critic, epsilon) for epsilon in epsilons), strict=True)
    rows = _Rows(*(np.stack(each, axis=-1).take(which, axis=-1) for each in by_epsilon))
    gamma, trace = np.where(rule.discounts, critic.gamma, 1.0), rule.trace
    ends, goes_on = mdp.terminates[..., None], 1 - mdp.terminates[..., None]

    def averaged(figure: Floats) -> Floats:
        return np.asarray((rows.probs * figure).sum(axis=1, keepdims=True))

    def v_of(q: Floats) -> Floats:
        return critic.v_of(np.moveaxis(q, -1, 0)).T[:, None]

    def expected_next(v: Floats) -> Floats:
        return np.moveaxis(mdp.expected_next(v[:, 0].T), 0, -1)

    # The probability that a step is not masked. With early flags it is by the state that follows.
    late = 1 - rule.late * (rows.first - (1 - rule.masks_truncations) * rows.after_truncation)
    early = np.where(rule.early, averaged(goes_on * (1 - cut * rule.masks_truncations)), 1.0)
    early_at_reset, is_shifted = mdp.start @ early[:, 0], rule.late + rule.early
    if_truncated = np.where(is_shifted, late, 1 - rule.masks_truncations)
    if_terminated = np.where(is_shifted, late, 1 - rule.masks_terminations)

    v_reset, v_final = mdp.start @ critic.v, mdp.expected_final(critic.final)[..., None]
    g_filler = gamma * v_reset
    g_after_end = np.where(rule.filler, g_filler, v_reset)  # G[t + 1], beyond the episode
    last_rewards = mdp.final_rewards[..., None]
    midway = mdp.rewards[..., None] - last_rewards

    learned = critic.v[:, None, None]
    v = g_next = learned + np.zeros_like(late)
    for _ in range(MAX_SWEEPS):
        onward = _mix(early * v, g_next, trace)
        reset = np.where(rule.early, mdp.start @ onward[:, 0], v_reset)
        true_next = _mix(expected_next(v), goes_on * v, rule.own_state)

        # These three are E[G, and the step ends in that way | s, a].
        continued = (1 - cut) * (rule.keeps_rewards * midway + gamma * late * expected_next(onward))

        value = _mix(early_at_reset * true_next, goes_on * reset, rule.reset_at_truncation)
        value = _mix(if_truncated * value, goes_on * g_after_end, trace * rule.crosses_truncations)
        value += rule.bonus * true_next
        truncated = cut * (rule.keeps_truncated_rewards * midway + gamma * value)

        value = _mix(early_at_reset * v_final, ends * reset, rule.reset_at_termination)
        value = _mix(if_terminated * value, ends * g_after_end, trace * rule.crosses_terminations)
        terminated = last_rewards + gamma * value

        g = continued + truncated + terminated
        g_unflagged = averaged(continued + (1 - rule.masks_truncations) * truncated)
        g_next = np.where(rule.early, g_unflagged, v_of(g))
        q = _mix(g, g_filler, rule.filler * rows.filler)
        v, last = v_of(q), v
        # A rule that leads far from the learned values need not be solved precisely.
        moved, gap = np.abs(v - last).max(axis=0), np.abs(v - learned).max(axis=0)
        if (moved < TOLERANCE * critic.span + gap / 20).all():
            break
    return critic.as_learned(np.moveaxis(q, -1, 0))


def _mix(one: Floats, other: Floats, share: Floats) -> Floats:
    return one + share * (other - one)


def frozen_target(critic: Critic) -> Floats:
    """G = r + gamma (1 - terminated) V0, where V0 is one small number: the target's first value."""
    rewards = critic.as_sampled(critic.mdp.rewards)
    goes_on = critic.as_sampled(1 - critic.mdp.terminates)
    first_value = critic.mean((critic.live - rewards) * goes_on) / (critic.mean(goes_on**2) + 1e-9)
    return np.asarray(rewards + np.clip(first_value, -critic.span / 6, critic.span / 6) * goes_on)


def is_constant(critic: Critic) -> bool:
    """V(s) = mean G. An untrained critic is flat too, but at its first value."""
    mdp, level = critic.mdp, critic.mean(critic.live)
    if critic.std(critic.live) > 0.08 * critic.std(critic.exact) or abs(critic.slope) > 0.03:
        return False
    if np.isclose(critic.live, critic.live.round(2), rtol=0, atol=1e-7).any():
        return False  # a round number was chosen, not learned
    goes_on = critic.mean(critic.as_sampled(1 - mdp.terminates))
    one_step = critic.mean(critic.as_sampled(mdp.rewards)) / (1 - critic.discount * goes_on)
    low, high = sorted([one_step, critic.mean(critic.exact)])  # and with whole returns as targets
    return bool(low - abs(low) / 3 <= level <= high + abs(high) / 3)
