"""Other accounts of a critic's error. A fault is named only if it fits better than these do."""

from collections.abc import Iterator

import numpy as np

from scc_agents.checking.critic import Critic
from scc_env.arrays import Floats

SWEEPS = 4  # the steps of the check-up env's longest episode


def on_the_way(critic: Critic) -> Iterator[Floats]:
    """What a right learner passes through as values spread back from the rewards.

    One whole sweep is left out: until its target is first updated, a right learner is no
    different from one whose target never is.
    """
    process, (scale, shift) = critic.process, _straight_line(critic)
    if -0.5 < scale < 1.5 and not _is_rescaled(critic, scale, shift):
        yield scale * critic.exact + shift  # a network's level wanders, and its slope grows
    # A table's final observations still hold its first value.
    for first_value in {0.0, critic.mean(critic.exact), critic.span, float(critic.final.max())}:
        for rate in (1.0, 0.5, 0.2):  # a target that is copied, and two that follow slowly
            target = np.full_like(process.rewards, first_value)
            for sweep in range(round(SWEEPS / rate)):
                ahead = process.ahead(process.worth(target, critic.probs))
                q = process.rewards + critic.gamma * ahead
                target = target + rate * (q - target)
                if sweep:
                    yield from map(critic.like, (q, target))


def other_rules(critic: Critic) -> Iterator[tuple[str, Floats]]:
    """Values that no right learner settles at and no classic fault gives, each with its words."""
    from scipy.optimize import minimize_scalar  # every command would wait for it

    process, exact = critic.process, critic.exact

    def discounted(gamma: float) -> Floats:
        return critic.solution(process.rewards, gamma)

    fit = minimize_scalar(
        lambda gamma: critic.distance(discounted(gamma)), bounds=(0, 1), options={"xatol": 0.002}
    )
    yield f"a discount of {fit.x:.2f}", discounted(fit.x)

    scale, shift = _straight_line(critic)
    if _is_rescaled(critic, scale, shift):
        yield f"the exact values times {scale:.2f}, plus {shift:.2f}", scale * exact + shift
    if critic.probs is None:
        negated = process.settle(-process.rewards, critic.gamma, None)
        at_random = process.settle(process.rewards, critic.gamma, process.uniform)
        yield "rewards of the wrong sign", critic.like(negated)
        if critic.is_q:
            yield "the worst next move in place of the best", -negated
            yield "random play in place of the best", at_random
    if critic.is_q:
        yield "the moves in reverse order", exact[:, ::-1]


def leftover(critic: Critic) -> float:
    """How far the values are from obeying any linear update at all, right or wrong.

    It is infinite until the final rewards, which every learner gets first, have been learned.
    """
    process = critic.process
    terms = [
        process.final_rewards,
        process.rewards - process.final_rewards,
        process.ahead(critic.v),
        process.ends,
        1 - process.ends,
    ]
    roots = np.sqrt(critic.weights)
    columns = np.stack([(roots * critic.like_play(term)).ravel() for term in terms], axis=1)
    wanted = (roots * critic.live).ravel()
    factors = np.linalg.lstsq(columns, wanted)[0]
    return float(np.linalg.norm(columns @ factors - wanted)) if abs(factors[0]) > 0.9 else np.inf


def has_diverged(critic: Critic) -> bool:
    # An optimistic table starts high, and its final observations still hold that first value.
    first_value = abs(critic.final[0]) if np.ptp(critic.final) == 0 else 0.0
    return bool(critic.size(critic.live) > 10 * critic.span + first_value)


def _straight_line(critic: Critic) -> tuple[float, float]:
    return critic.slope, critic.mean(critic.live) - critic.slope * critic.mean(critic.exact)


def _is_rescaled(critic: Critic, scale: float, shift: float) -> bool:
    """Whether the line is one that a right learner does not pass through."""
    if abs(shift) < critic.span / 4:
        return not -0.75 < scale < 1.5
    return abs(scale - 1) < 0.1 and abs(shift) > critic.span / 2
