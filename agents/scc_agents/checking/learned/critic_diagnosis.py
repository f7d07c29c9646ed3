"""From a critic to a verdict.

A right learner that stops early can be far off, so no error accuses by its size. A fault's fixed
point must be near the learned values, and nearer than any place where a right learner could be.
Where several faults fit alike, by `MARGIN`, only the faults that they all share are named.
The thresholds are in units of `Critic.span`, and were set on benchmarks/checkup.py's tuning seeds.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from scc_agents.checking.learned.critic import Critic
from scc_agents.checking.learned.fitting import Fit, nearest_faults
from scc_agents.checking.learned.fixed_points import is_constant
from scc_agents.checking.learned.right_learners import (
    WANDER,
    Hypothesis,
    on_the_way,
    other_settings,
    underfit_distance,
)
from scc_agents.checking.learned.unnamed_faults import has_stopped, linear_fit, other_rules
from scc_agents.solving.ordering import exceeds, sorted_best_first
from scc_env.arrays import Floats

SOUND = 0.05  # A critic whose error is larger than this is not sound.
NOISE = 0.04  # A fault explains the values only if it leaves no more than about this much.
LEFT_OVER = {1: 0.4, 2: 0.25}  # One fault, or two, may leave only this share of the error.
MARGIN = 0.8  # Two fits are tied unless one's misfit is below this share of the other's.
PAIR_MARGIN = 0.65  # Two faults are named only if their misfit is below this share of one's.
WIDE_MARGIN = 0.62  # A fit beyond NOISE must be below this share of a right learner's misfit.

SAME_VALUES = {
    "truncation-as-end": "A learner that never bootstraps, such as REINFORCE, rightly stops at "
    "a truncation: say so with bootstraps=False.",
    "reset-as-next": "A trace that runs on past a truncation leads there too, if lambda is near 1.",
}


class Finding(NamedTuple):
    verdict: str
    reason: str
    other_faults: tuple[str, ...] = ()
    faulty: Floats | None = None  # where the faults lead


@dataclass(frozen=True)
class CriticDiagnosis:
    """Each comparison is made only if it is needed."""

    critic: Critic
    earlier: Floats | None

    def finding(self) -> Finding:
        return (
            self._sound()
            or self._constant()
            or self._other_setting()
            or self._named()
            or self._unnamed()
            or self._undertrained()
        )

    @cached_property
    def _singles(self) -> list[Fit]:
        return nearest_faults(self.critic, 1)

    @cached_property
    def _pairs(self) -> list[Fit]:
        left_over = min(_least(self._singles), self._right_misfit)
        return nearest_faults(self.critic, 2) if left_over > self._noise / 3 else []

    @cached_property
    def _passed(self) -> Floats:
        return on_the_way(self.critic)

    @cached_property
    def _lag_misfit(self) -> float:
        return float(self.critic.misfit(self._passed).min())

    @cached_property
    def _right_misfit(self) -> float:
        """Of a right learner that lags, or that underfits."""
        critic = self.critic
        return min(self._lag_misfit, underfit_distance(critic, critic.exact[None]))

    @cached_property
    def _size(self) -> float:
        """Of the learned values, over the exact ones'."""
        return float(self.critic.rms(self.critic.live) / self.critic.rms(self.critic.exact))

    @property
    def _noise(self) -> float:
        return NOISE * self.critic.span * max(1.0, self._size)

    def _sound(self) -> Finding | None:
        critic = self.critic
        sound = min(SOUND * critic.span, 0.4 * critic.std(critic.exact))
        if critic.error > 2 * sound:
            return None
        to_fault, near = _least(self._singles), "The values are near the exact ones"
        if critic.error <= sound and critic.misfit(critic.exact) <= to_fault:
            return Finding("sound", f"{near}, and nearer than to any fault.")
        # No named fault moves all values alike, but a network's level wanders.
        if critic.std(critic.live - critic.exact) <= min(sound, to_fault) / 2:
            return Finding("sound", f"{near}, but for a common offset.")
        return None

    def _constant(self) -> Finding | None:
        if not is_constant(self.critic):
            return None
        level = self.critic.mean(self.critic.live)
        return Finding("constant-critic", f"Every value is about {level:.3f}.")

    def _other_setting(self) -> Finding | None:
        critic = self.critic
        for distance, words in sorted_best_first(other_settings(critic), lambda x: -x.distance)[:1]:
            would_be_sound = distance <= min(SOUND * critic.span * self._size, critic.error / 3)
            if would_be_sound and distance < min(_least(self._singles), self._lag_misfit):
                return Finding("inconclusive", f"The values are within {distance:.3f} of {words}.")
        return None

    def _explains(self, misfit: float, share: float, margin: float) -> bool:
        """Whether a fit leaves only that share of the error, and beats any right learner's.

        The more that it leaves, the more clearly it must beat them.
        """
        noise, right = self._noise, self._right_misfit
        limit = max(min(noise, margin * right), min(2.5 * noise, WIDE_MARGIN * right))
        return misfit <= min(limit, share * self.critic.error)

    def _named(self) -> Finding | None:
        critic, single, pair = self.critic, _least(self._singles), _least(self._pairs)
        if pair <= PAIR_MARGIN * single and self._explains(pair, LEFT_OVER[2], margin=0.9):
            fits = self._pairs
        elif self._explains(single, LEFT_OVER[1], margin=1):
            fits = self._singles
        else:
            return None
        best = fits[0]
        # Some faults are another discount in effect, and a fitted one takes up a little noise.
        slack = MARGIN if best.faults[1:] else 1 / MARGIN
        if best.misfit - 0.002 * critic.span > slack * self._other_rule.distance:
            return None
        # What no linear rule explains is noise, and a named fault may leave little more than that.
        if best.misfit > self._noise / 3 + 1.4 * linear_fit(critic).residual:
            near = " with ".join(best.faults)
            reason = f"The nearest known fault, {near}, leaves an error too regular to be noise."
            return Finding("unexplained", reason)
        alike = [fit.faults for fit in fits if not exceeds(MARGIN * fit.misfit, best.misfit)]
        faults = [name for name in best.faults if all(name in names for names in alike)]
        candidates = ", or ".join(" with ".join(names) for names in alike[:3])
        if not faults:
            reason = f"The values fit several faults alike: {candidates}."
            is_clear = best.misfit <= WIDE_MARGIN * self._right_misfit
            return Finding("unexplained", reason) if is_clear else None
        within = f"The values are within {critic.distance(best.values):.3f} of where"
        if len(faults) < len(best.faults):
            reason = f"{within} it leads with a second fault, which is less clear: {candidates}."
        else:
            reason = f"{within} {'those faults lead' if faults[1:] else 'that fault leads'}."
        reason = f"{reason} {SAME_VALUES.get(faults[0], '')}".rstrip()
        return Finding(faults[0], reason, tuple(faults[1:]), best.values)

    @cached_property
    def _other_rule(self) -> Hypothesis:
        return sorted_best_first(other_rules(self.critic), lambda x: -x.distance)[0]

    def _unnamed(self) -> Finding | None:
        critic, (distance, words) = self.critic, self._other_rule
        if critic.error <= SOUND * critic.span:
            return None
        if self._explains(distance, share=0.2, margin=MARGIN):
            return Finding("unexplained", f"The values are within {distance:.3f} of {words}.")

        # A learner's first values do not shrink with its rewards.
        far = max(critic.span * max(1, 1 / critic.reward_scale), critic.rms(critic.live) / 3)
        if underfit_distance(critic, self._passed) > far:
            return Finding("unexplained", "The values are far beyond what the game can pay.")

        # A right network can stall for long before it learns the shape, but not the level.
        linear = linear_fit(critic)
        has_shape = linear.residual <= critic.error / 3 and abs(linear.final_rewards) > 0.4
        is_biased = abs(critic.mean(critic.live - critic.exact)) > 2 * WANDER * critic.span
        is_suspect = has_shape or is_biased
        if self.earlier is None or not (is_suspect and has_stopped(critic, self.earlier)):
            return None
        return Finding(
            "unexplained",
            "The values have settled in the wrong place. They have moved by only "
            f"{critic.distance(self.earlier):.3f} since the earlier checkpoint.",
        )

    def _undertrained(self) -> Finding:
        critic = self.critic
        if critic.distance(self._passed).min() < 1e-6 * critic.span < critic.std(critic.live):
            return Finding("undertrained", "Value iteration stopped early here. Sweep for longer.")
        if linear_fit(critic).residual > critic.error / 2:
            advice = "Most of the error is noise: train for longer, at a rate that falls."
        else:
            advice = "A right learner could be here on its way: train, or sweep, for longer."
        if self.earlier is None:
            advice += " To tell a slow learner from a stuck one, give checkup earlier= too."
        return Finding("undertrained", advice)


def _least(fits: list[Fit]) -> float:
    return fits[0].misfit if fits else float("inf")
