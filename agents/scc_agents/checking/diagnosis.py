"""From a critic to a verdict.

Only a close fit accuses. A right learner that stops early can be anywhere, so a large error that
nothing accounts for counts as undertrained. The thresholds are in units of `Critic.span`.
"""

from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from scc_agents.checking.actor import has_learned, is_stuck, regret
from scc_agents.checking.alternatives import has_diverged, leftover, on_the_way, other_rules
from scc_agents.checking.critic import Critic
from scc_agents.checking.fixed_points import FAULTS, is_constant
from scc_agents.checking.verdicts import ACQUITTALS
from scc_env.arrays import Floats

FEWEST_STEPS = 20_000  # no shorter run is accused
LIKE_A_START = ("no-bootstrap", "constant-critic", "policy-ignores-critic")
SOUND = 0.05  # the largest error of a sound critic
VISIBLE = 0.03  # a fault that moves the values by less is lost in a learner's noise
NOISE = 0.04  # what an account of the error may leave over
MARGIN = 0.8  # how much nearer the winner is than the runner-up


class Finding(NamedTuple):
    verdict: str
    reason: str
    solution: Floats | None = None  # where the fault leads


class Fit(NamedTuple):
    distance: float
    name: str
    solution: Floats | None = None


NO_FIT = Fit(np.inf, "")


def judge(critic: Critic, steps: int | None = None) -> Finding:
    finding = _judge_values(critic)
    if finding.verdict == "sound" and is_stuck(critic):
        at_random = regret(critic, critic.process.uniform)
        finding = Finding("policy-ignores-critic", f"Random play has a regret of {at_random:.3f}.")
    elif finding.verdict == "sound" and not has_learned(critic):
        finding = Finding("undertrained", "The values are right, and the policy has far to go.")
    if steps is None and finding.verdict in LIKE_A_START:
        doubt = "A right learner looks the same early in its run: pass steps= to rule that out."
        return finding._replace(reason=f"{finding.reason} {doubt}")
    if finding.verdict in ACQUITTALS or steps is None or steps >= FEWEST_STEPS:
        return finding
    return Finding(
        "undertrained",
        f"After {steps:,} steps a right learner can look like a faulty one. "
        f"Train for {FEWEST_STEPS:,} at the very least.",
    )


def hidden_faults(critic: Critic) -> tuple[str, ...]:
    """The faults that would hardly move the values at this table and discount."""
    right = replace(critic, live=critic.exact, final=np.zeros_like(critic.final))
    return tuple(name for name in FAULTS if next(_visible(right, name), None) is None)


def _visible(critic: Critic, name: str) -> Iterator[Fit]:
    """Those of a fault's solutions that differ from the exact values."""
    for solution in FAULTS[name](critic):
        if critic.size(solution - critic.exact) > VISIBLE * critic.span:
            yield Fit(critic.distance(solution), name, solution)


def _fits(critic: Critic) -> list[Fit]:
    """Each fault's nearest solution, nearest first."""
    distance = attrgetter("distance")
    fits = (min(_visible(critic, name), key=distance, default=NO_FIT) for name in FAULTS)
    return sorted(fits, key=distance)


def _judge_values(critic: Critic) -> Finding:
    error, span = critic.distance(critic.exact), critic.span
    best, second, *_ = _fits(critic)
    sound = min(SOUND * span, 0.4 * critic.spread(critic.exact))
    if error <= min(sound, best.distance):
        return Finding("sound", "The values are near the exact ones, and nearer than to any fault.")
    # No fault moves all values alike, but a network's level wanders under a constant rate.
    uneven = critic.spread(critic.live - critic.exact)
    if error <= 2 * sound and uneven <= min(sound, best.distance) / 2:
        return Finding("sound", "The values are near the exact ones, but for a common offset.")
    if is_constant(critic):
        return Finding("constant-critic", f"Every value is about {critic.mean(critic.live):.3f}.")

    swollen = max(1.0, critic.size(critic.live) / critic.size(critic.exact))  # and so noisier
    close = min(NOISE * span * swollen, error / 3)
    passing = min(map(critic.distance, on_the_way(critic)))
    other, words = min((critic.distance(each), words) for words, each in other_rules(critic))
    # Some faults are another discount in effect, and one that is fitted takes up a little noise.
    if best.distance <= min(close, passing, other / MARGIN + 0.002 * span):
        if best.distance >= MARGIN * second.distance - 1e-9:
            return Finding("unexplained", f"The values fit {best.name} and {second.name} alike.")
        reason = f"The values are within {best.distance:.3f} of where that fault leads."
        return Finding(best.name, reason, best.solution)
    if error > sound:  # these accuse without naming a known fault, and so must fit more closely
        if other <= min(close, error / 6, MARGIN * passing):
            return Finding("unexplained", f"The values are within {other:.3f} of {words}.")
        if leftover(critic) <= min(NOISE * span, error / 10, passing / 4):
            return Finding("unexplained", "The values have settled, but under some other rule.")
        if has_diverged(critic):
            return Finding("unexplained", "The values are far beyond what the game can pay.")
    return Finding("undertrained", "No fault accounts for the error.")
