"""Where a learner with no fault can be: on its way, or under a setting that we were not told of."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from scc_agents.checking.learned.critic import Critic
from scc_env.arrays import Floats

SWEEPS = 4  # A lagging learner is followed for so many backups: the longest episode's steps.
WANDER = 0.12  # A right network's level may stray by this share of the span, and is not accused.


class Hypothesis(NamedTuple):
    distance: float  # from the learned values
    words: str


def fitted(
    critic: Critic, values_at: Callable[[float], Floats], low: float, high: float
) -> tuple[float, float]:
    """The least distance from the learned values, and the parameter that gives it."""
    from scipy.optimize import minimize_scalar  # every command would wait for it

    fit = minimize_scalar(
        lambda x: critic.distance(values_at(x)), bounds=(low, high), options={"xatol": 0.002}
    )
    return float(fit.fun), float(fit.x)


def on_the_way(critic: Critic) -> Floats:
    """(N, S, K): what a right learner passes through, as values spread back from the rewards.

    One whole sweep is left out: until its target is first updated, a right learner is no
    different from one whose target never is.
    """
    firsts = {*critic.first_values, critic.mean(critic.exact)}  # a network soon learns the mean
    start = np.array(list(firsts))[:, None, None] + np.zeros_like(critic.live)
    passed = [start, critic.exact[None]]
    for rate in (1.0, 0.5, 0.2):  # a target that is copied, and two that follow slowly
        target = start
        for sweep in range(round(SWEEPS / rate)):
            online = critic.backup(target)
            target = target + rate * (online - target)
            passed += [online, target] if sweep else []
    table, visits = start, critic.weights / critic.weights.max()
    for sweep in range(40):  # each entry of a table learns as fast as it is visited
        table = table - np.expm1(-0.1 * 1.25**sweep * visits) * (critic.backup(table) - table)
        passed.append(table)
    return np.concatenate(passed)


def underfit_distance(critic: Critic, candidates: Floats) -> float:
    """To the nearest of these values, as a network would hold them: flatter, and a little off."""
    means = critic.mean(candidates)
    shapes = candidates - means[:, None, None]
    slopes = critic.mean(shapes * critic.live) / (critic.mean(shapes**2) + 1e-12)
    # Its level rises from about 0, and its slope grows from either side of 0.
    slack = WANDER * critic.span
    low, high = np.minimum(means, 0) - slack, np.maximum(means, 0) + slack
    levels = np.clip(critic.mean(critic.live), low, high)
    held = levels[:, None, None] + slopes.clip(-0.5, 1.2)[:, None, None] * shapes
    return float(critic.distance(held).min())


def other_settings(critic: Critic) -> Iterator[Hypothesis]:
    """Legitimate differences that `checkup` can be told of, each as it fits best."""
    mdp = critic.mdp
    scale = critic.mean(critic.live * critic.exact) / critic.mean(critic.exact**2)
    if scale > 0 and not 0.8 < scale < 1.2:
        yield Hypothesis(
            critic.distance(scale * critic.exact),
            f"the exact values times {scale:.2g}. If the learner scales its rewards by about "
            "that, say so with reward_scale=",
        )
    is_high = critic.mean(critic.live - critic.exact) > 0
    if critic.is_q and is_high and not critic.temperature:
        for masks in False, True:
            soft = partial(_soft_values, replace(critic, masks=masks))
            distance, temperature = fitted(critic, soft, 0.01, max(critic.span, critic.error))
            yield Hypothesis(
                distance,
                f"soft values at a temperature of {temperature:.2f}. If the learner is soft "
                "Q-learning or SAC, say so with temperature=",
            )
    if critic.is_q and not is_high and critic.probs is None:
        greedy = mdp.greedy(critic.live)
        distance, epsilon = fitted(
            critic, lambda x: replace(critic, probs=greedy + x * (mdp.uniform - greedy)).exact, 0, 1
        )
        yield Hypothesis(
            distance,
            f"the values of epsilon-greedy play, at an epsilon of {epsilon:.2f}. If the learner is "
            "on-policy, as SARSA is and n-step targets partly are, pass that policy",
        )


def _soft_values(critic: Critic, temperature: float) -> Floats:
    return replace(critic, temperature=temperature).exact
