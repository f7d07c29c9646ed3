"""Comparing a learner's targets with a rule's equations, in order or as a sample of a buffer."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from scc_agents.checking.updates.rollout import Rollout, key_of
from scc_agents.checking.updates.target_rules import TargetRule, delayed, equations
from scc_env.arrays import Bools, Floats
from scc_env.policies.wrappers import unstack

FEWEST_ROWS = 4  # for any verdict
ENOUGH_ROWS = 8  # to believe a rule that leaves some rows open, or whose discount was fitted


class Scaling(NamedTuple):
    """given = rewards * (the rewards' part) + values * (the critic's part) + offset."""

    rewards: float = 1.0
    values: float = 1.0
    offset: float = 0.0
    note: str = ""


UNSCALED = Scaling()


class InOrder:
    """Targets or advantages of (time, envs). Each row is checked given the row after it.

    So an error shows in the row that makes it, and not in all that lead up to that row.
    """

    def __init__(self, rollout: Rollout, given: Floats, used: Bools, of_advantages: bool) -> None:
        self.rollout, self.given, self.of_advantages = rollout, given, of_advantages
        self.rows: Bools = used & ~rollout.filler  # those that must match
        self.filler: Bools = used & rollout.filler
        self._size = np.abs(given[self.rows]).max(initial=0)
        self._value_size = np.abs(rollout.values).max()
        self._reward_size = np.abs(rollout.rewards).max()
        self.is_centred = any(
            abs(each.mean()) < 1e-3 * each.std()
            for each in (given[self.rows], given[used], given)
            if each.size
        )

    def terms(
        self, rule: TargetRule, rollout: Rollout | None = None, unknown: Bools | None = None
    ) -> Floats:
        """(4, time, envs): the left side of each equation, and what `Scaling` multiplies."""
        rollout = rollout or self.rollout
        rewards, bootstrap, carry = equations(rule, rollout, unknown)
        given = self.given[::-1] if rule.given == "reversed" else self.given
        given = -given if rule.given == "negated" else given
        if self.of_advantages != (rule.given == "other kind"):
            values = rollout.values
            bootstrap = bootstrap + carry * values[rollout.following] - values[rollout.own]
        later = np.where(carry == 0, 0, carry * delayed(given, -1))
        return np.array([given - later, rewards, bootstrap, 1 - carry])

    def errors(
        self, rule: TargetRule, scaling: Scaling = UNSCALED, rollout: Rollout | None = None
    ) -> Floats:
        """Each row less what the rule gives for it."""
        left, *parts = self.terms(rule, rollout)
        return np.asarray(left - np.tensordot(scaling[:3], parts, 1))

    def size(self, scaling: Scaling = UNSCALED) -> float:
        """Rounding errors are in proportion to this."""
        parts = scaling.rewards * self._reward_size, scaling.values * self._value_size
        return float(max(self._size, *parts))

    def match(self, rule: TargetRule, precision: float) -> Scaling | None:
        """The simplest scaling under which the rule gives the rows, if there is one."""
        terms = self.terms(rule)
        checked, count = self.rows & np.isfinite(terms).all(axis=0), self.rows.sum()
        if checked.sum() < min(count, max(ENOUGH_ROWS, count / 4)):
            return None
        if rule.last_value == "any" and not equations(rule, self.rollout).bootstrap[checked].any():
            return None  # no other row shows that this is the critic that the learner used
        for scaling in self._fitting(terms[:, checked], precision):
            is_paid = scaling.rewards * self._reward_size > 5 * precision * self.size(scaling)
            if scaling is UNSCALED or (is_paid and scaling.values > 0):
                return scaling
        return None

    def likeliest(
        self, rules: list[TargetRule], unknown: Bools, precision: float
    ) -> list[TargetRule]:
        """The rules that give the rows which do not depend on how those steps end."""

        def is_possible(rule: TargetRule) -> bool:
            terms = self.terms(rule, unknown=unknown)
            known = terms[:, self.rows & np.isfinite(terms).all(axis=0)]
            fitting = self._fitting(known, precision)
            return known.shape[1] < FEWEST_ROWS or any(scaling.values for scaling in fitting)

        return list(filter(is_possible, rules))

    def _fitting(self, terms: Floats, precision: float) -> Iterator[Scaling]:
        for scaling in self._scalings(*terms):
            errors = terms[0] - np.array(scaling[:3]) @ terms[1:]
            if np.abs(errors).max() <= precision * self.size(scaling):
                yield scaling

    def _scalings(
        self, left: Floats, rewards: Floats, values: Floats, ones: Floats
    ) -> Iterator[Scaling]:
        yield UNSCALED
        scale = _ratio(left - values, rewards)
        yield Scaling(scale, note=f"The rewards are scaled by {scale:.4g}, which is no fault.")
        scale = _ratio(left, rewards + values)
        yield Scaling(scale, scale, note=f"They are scaled by {scale:.4g}, which is no fault.")
        # A free offset can pass for a wrong discount, so it is allowed only where the mean is 0.
        if self.is_centred:
            note = "They are centred or standardised, which is no fault."
            scale, offset = fitted(left, rewards + values, ones)
            yield Scaling(scale, scale, offset, note)
            if self.rows.sum() >= ENOUGH_ROWS and values.any():
                reward_scale, scale, offset = fitted(left, rewards, values, ones)
                yield Scaling(reward_scale, scale, offset, note)


class Sampled:
    """Targets of rows drawn from a replay buffer.

    Each is compared with every recorded step that has its observation and action. The values of a
    network are so irregular that a wrong target is hardly ever that of another such step.
    """

    of_advantages = False

    def __init__(self, rollout: Rollout, given: Floats, observations: Any, actions: Any) -> None:
        self.rollout, self.given = rollout, given
        steps = defaultdict(list)
        taken = (key_of(action) for batch in rollout.actions for action in unstack(batch))
        for step, pair in enumerate(zip(rollout.own.ravel().tolist(), taken, strict=True)):
            steps[pair].append(step)
        numbers = (rollout.numbers.get(key_of(each), -1) for each in observations)
        candidates = [steps[pair] for pair in zip(numbers, map(key_of, actions), strict=True)]
        self.is_recorded = np.array([bool(each) for each in candidates])
        self._samples = np.repeat(np.arange(len(given)), [len(each) for each in candidates])
        self._steps = np.array([step for each in candidates for step in each], dtype=np.int64)
        self.rows: Bools = np.ones(len(given), dtype=bool)
        self._size = max(np.abs(given).max(), np.abs(rollout.values).max())
        self._scalings = [UNSCALED]

    def size(self, scaling: Scaling = UNSCALED) -> float:
        return float(self._size)

    def errors(
        self,
        rule: TargetRule,
        scaling: Scaling = UNSCALED,
        rollout: Rollout | None = None,
        filler: bool = True,
    ) -> Floats:
        """Each row less the nearest that the rule gives for it, or infinity if it gives none."""
        rewards, bootstrap, _ = equations(rule, rollout or self.rollout)
        targets = scaling.rewards * rewards + bootstrap
        if not filler:
            targets = np.where(self.rollout.filler, np.nan, targets)
        gaps = self.given[self._samples] - targets.ravel()[self._steps]
        nearest = np.full(len(self.given), np.inf)
        np.fmin.at(nearest, self._samples, np.abs(gaps))
        is_nearest = np.abs(gaps) == nearest[self._samples]
        nearest[self._samples[is_nearest]] = gaps[is_nearest]
        return nearest

    def match(self, rule: TargetRule, precision: float) -> Scaling | None:
        for scaling in self._scalings:
            if np.abs(self.errors(rule, scaling)).max() <= precision * self._size:
                return scaling
        return None

    def likeliest(
        self, rules: list[TargetRule], unknown: Bools, precision: float
    ) -> list[TargetRule]:
        """The rules that give the most rows. How a row's step ends is never known."""
        tolerance = precision * self._size
        counts = [
            max((np.abs(self.errors(rule, each)) <= tolerance).sum() for each in self._scalings)
            for rule in rules
        ]
        return [rule for rule, count in zip(rules, counts, strict=True) if count == max(counts)]

    def allow_reward_scale(self, right: TargetRule) -> None:
        """Find the one factor on the rewards that the most rows could have."""
        rewards, bootstrap, _ = (
            each.ravel()[self._steps] for each in equations(right, self.rollout)
        )
        paid = rewards != 0
        scales = (self.given[self._samples] - bootstrap)[paid] / rewards[paid]
        samples, scales = self._samples[paid][scales > 0], scales[scales > 0]
        bins = np.log(scales).round(2)
        with suppress(ValueError):  # no row has a reward
            found, votes = np.unique(np.unique([bins, samples], axis=1)[0], return_counts=True)
            scale = float(np.median(scales[bins == found[votes.argmax()]]))
            if abs(scale - 1) > 0.02:
                note = f"The rewards are scaled by {scale:.4g}, which is no fault."
                self._scalings.append(Scaling(scale, note=note))


def _ratio(target: Floats, column: Floats) -> float:
    return float(target @ column / (column @ column)) if column.any() else 1.0


def fitted(target: Floats, *columns: Floats) -> Floats:
    """The least-squares weights of the columns."""
    return np.linalg.lstsq(np.column_stack(columns), target, rcond=1e-9)[0]
