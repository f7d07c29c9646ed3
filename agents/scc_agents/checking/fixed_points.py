"""Where each classic fault makes a learner's values settle.

A fault can be written in several ways, so each function yields several solutions, shaped like the
critic. What a faulty update bootstraps from outside the episode is read off the critic itself.
"""

from collections.abc import Callable, Iterator

import numpy as np

from scc_agents.checking.critic import Critic
from scc_env.arrays import Floats

Solutions = Iterator[Floats]


def _restart(critic: Critic) -> float:
    """The learned value of the next episode's first observation."""
    return float(critic.process.start @ critic.v)


def _unmasked(critic: Critic) -> Iterator[tuple[Floats, float]]:
    """What `next_value` holds before it is masked: a known part (S, A), and a share of `ahead`."""
    process, restart = critic.process, _restart(critic)
    cut = process.truncation
    yield process.ending(critic.final), 1.0  # the final observation
    yield process.ends * restart, 1.0  # the reset observation, after an ending
    if cut:
        yield (process.ends + cut * (1 - process.ends)) * restart, 1 - cut  # and a truncation


def bootstraps_past_end(critic: Critic) -> Solutions:
    for known, share in _unmasked(critic):
        yield critic.solution(critic.process.rewards + critic.gamma * known, critic.gamma * share)


def truncation_as_end(critic: Critic) -> Solutions:
    yield critic.solution(critic.process.rewards, critic.gamma * (1 - critic.process.truncation))


def reset_as_next(critic: Critic) -> Solutions:
    process, gamma = critic.process, critic.gamma
    known = process.truncation * (1 - process.ends) * _restart(critic)
    yield critic.solution(process.rewards + gamma * known, gamma * (1 - process.truncation))


def done_shifted(critic: Critic) -> Solutions:
    process, gamma, cut = critic.process, critic.gamma, critic.process.truncation
    # Which steps are masked depends on the play, and how much a Q learner explored is not known.
    explored = (0.0, 0.5, 1.0) if critic.is_q else (0.0,)
    for play in ((1 - x) * critic.play + x * process.uniform for x in explored):
        visits = process.visits(play)
        first = np.divide(process.start, visits, out=np.zeros_like(visits), where=visits > 0)
        lasts = 1 - (play * process.ends).sum(axis=1)  # (S,): the step from there ends nothing
        terminates = float(visits @ (1 - lasts))  # the share of episodes that are not cut short
        for known, share in _unmasked(critic):
            # Late flags mask an episode's first step. They may mark truncations too.
            for flagged in (terminates, 1.0) if cut else (1.0,):
                late = gamma * (1 - flagged * first)[:, None]
                yield critic.solution(process.rewards + late * known, late * share)
            # Early flags mask its last step but one, and after its last come from the next episode.
            fresh = float(process.start @ lasts)
            gate = (1 - cut) * lasts + (share + cut - 1) * fresh
            yield critic.solution(process.rewards + gamma * fresh * known, gamma, gate)


def no_discount(critic: Critic) -> Solutions:
    yield critic.solution(critic.process.rewards, 1.0)


def no_bootstrap(critic: Critic) -> Solutions:
    """The target still gives its first values, which are taken to be one small number for all."""
    rewards = critic.like_play(critic.process.rewards)
    goes_on = critic.like_play(1 - critic.process.ends)
    first_value = critic.mean((critic.live - rewards) * goes_on) / (critic.mean(goes_on**2) + 1e-9)
    yield rewards + np.clip(first_value, -critic.span / 6, critic.span / 6) * goes_on


def lost_rewards(critic: Critic) -> Solutions:
    process = critic.process
    midway = process.rewards - process.final_rewards
    for kept in {0.0, process.truncation}:  # the last step of a cut episode may still be paid
        yield critic.solution(process.final_rewards + kept * midway, critic.gamma)


def is_constant(critic: Critic) -> bool:
    """Flat, and at the mean target. An untrained critic is flat too, but at its first value."""
    process, level = critic.process, critic.mean(critic.live)
    if critic.spread(critic.live) > 0.05 * critic.spread(critic.exact) or abs(critic.slope) > 0.03:
        return False
    if np.isclose(critic.live, critic.live.round(2), rtol=0, atol=1e-7).any():
        return False  # a round number was chosen, not learned
    goes_on = critic.mean(critic.like_play(1 - process.ends))
    one_step = critic.mean(critic.like_play(process.rewards)) / (1 - critic.gamma * goes_on)
    low, high = sorted([one_step, critic.mean(critic.exact)])  # and with whole returns as targets
    return low - abs(low) / 3 <= level <= high + abs(high) / 3


FAULTS: dict[str, Callable[[Critic], Solutions]] = {
    "bootstraps-past-end": bootstraps_past_end,
    "truncation-as-end": truncation_as_end,
    "reset-as-next": reset_as_next,
    "done-shifted": done_shifted,
    "no-discount": no_discount,
    "no-bootstrap": no_bootstrap,
    "lost-rewards": lost_rewards,
}
