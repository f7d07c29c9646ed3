"""Comparing a learner's targets with a rule's equations, in order or as a sample of a buffer."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from scc_agents.checking.updates.rollout import RecordedRollout, keys_of
from scc_agents.checking.updates.target_rules import TargetRule, delayed, equations
from scc_env.arrays import Bools, Floats

FLOAT32, HALF = 2e-5, 1e-2  # the rounding that is allowed, as a share of the largest number
FEWEST_ROWS = 4  # to search among all the rules
VOTERS = 32  # the rows of a replay batch that settle the rewards' scale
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

    def __init__(
        self, rollout: RecordedRollout, given: Floats, used: Bools, of_advantages: bool
    ) -> None:
        self.rollout, self.given, self.of_advantages = rollout, given, of_advantages
        self.rows: Bools = used & ~rollout.filler  # those that must match
        self.filler: Bools = used & rollout.filler
        # Some learners give no advantage to the steps whose next value they do not have.
        is_skipped = np.isclose(given, 0 if of_advantages else rollout.values[rollout.own], 1e-6, 0)
        for steps in np.s_[-1], rollout.truncated:
            if rollout.values.any() and is_skipped[steps].all():
                self.rows[steps] = self.filler[steps] = False
        self._size = np.abs(given[self.rows]).max(initial=0)
        self._value_size = np.abs(rollout.values).max()
        self._reward_size = np.abs(rollout.rewards).max()
        self.is_centred = any(map(is_centred, (given[self.rows], given[used], given)))

    def terms(self, rule: TargetRule, unknown: Bools | None = None) -> Floats:
        """(4, time, envs): the left side of each equation, and what `Scaling` multiplies."""
        rollout = self.rollout
        rewards, bootstrap, carry = equations(rule, rollout, unknown)
        given = self.given[::-1] if rule.given == "reversed" else self.given
        given = -given if rule.given == "negated" else given
        if self.of_advantages != (rule.given == "other kind"):
            values = rollout.values
            bootstrap = bootstrap + carry * values[rollout.following] - values[rollout.own]
        later = np.where(carry == 0, 0, carry * delayed(given, -1))
        return np.array([given - later, rewards, bootstrap, 1 - carry])

    def errors(self, rule: TargetRule, scaling: Scaling = UNSCALED) -> Floats:
        """Each row less what the rule gives for it."""
        left, *parts = self.terms(rule)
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
            return known.shape[1] < FEWEST_ROWS or any(min(each[:2]) > 0 for each in fitting)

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

    def __init__(
        self, rollout: RecordedRollout, given: Floats, observations: Any, actions: Any
    ) -> None:
        self.rollout, self.given = rollout, given
        pairs: dict[tuple[int, bytes], int] = {}  # of an observation and an action, numbered
        numbers = [rollout.numbers.get(key, -1) for key in keys_of(observations)]
        sampled = zip(numbers, keys_of(actions), strict=True)
        self._pairs = np.array([pairs.setdefault(pair, len(pairs)) for pair in sampled])
        taken = zip(rollout.own.ravel().tolist(), keys_of(rollout.actions), strict=True)
        recorded = np.array([pairs.get(pair, -1) for pair in taken])
        self._steps = np.flatnonzero(recorded >= 0)
        self._step_pairs = recorded[self._steps]
        self.is_recorded = np.isin(self._pairs, self._step_pairs)
        self.rows: Bools = np.ones(len(given), dtype=bool)
        self._size = max(np.abs(given).max(), np.abs(rollout.values).max())
        self._scalings = [UNSCALED]

    def size(self, scaling: Scaling = UNSCALED) -> float:
        return float(self._size)

    def errors(self, rule: TargetRule, scaling: Scaling = UNSCALED, filler: bool = True) -> Floats:
        """Each row less the nearest that the rule gives for it, or infinity if it gives none."""
        rewards, bootstrap, _ = equations(rule, self.rollout)
        targets = (scaling.rewards * rewards + bootstrap).ravel()[self._steps]
        kept = np.isfinite(targets) & (filler | ~self.rollout.filler.ravel()[self._steps])
        # Each pair's targets get a stretch of the number line, so that one search serves all.
        reach = self._size + np.abs(targets[kept]).max(initial=0)
        gaps = gaps_to_nearest(
            self.given + 4 * reach * self._pairs, (targets + 4 * reach * self._step_pairs)[kept]
        )
        return np.where(np.abs(gaps) < 2 * reach, gaps, np.inf)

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
        most = max(*counts, len(self.given) / 10)
        return [rule for rule, count in zip(rules, counts, strict=True) if count == most]

    def allow_reward_scale(self, right: TargetRule) -> None:
        """Find the one factor on the rewards that the most rows could have."""
        rewards, bootstrap, _ = (
            each.ravel()[self._steps] for each in equations(right, self.rollout)
        )
        votes = []
        for given, pair in zip(self.given[:VOTERS], self._pairs, strict=False):
            steps = (self._step_pairs == pair) & (rewards != 0)
            votes.append(np.unique((given - bootstrap[steps]) / rewards[steps]))
        scales = np.sort(np.concatenate(votes))
        if (scales := scales[scales > 0]).size:
            agreeing = scales.searchsorted(scales * 1.001) - np.arange(len(scales))
            scale = float(scales[agreeing.argmax() + agreeing.max() // 2])
            note = f"The rewards are scaled by {scale:.4g}, which is no fault."
            if agreeing.max() > 2 and abs(scale - 1) > 0.02:
                self._scalings.append(Scaling(scale, note=note))


Targets = InOrder | Sampled


def is_centred(numbers: Floats) -> bool:
    return bool(numbers.size and abs(numbers.mean()) < 1e-3 * numbers.std())


def gaps_to_nearest(numbers: Floats, others: Floats) -> Floats:
    """Each number less the nearest of the others."""
    line = np.concatenate([[-np.inf], np.sort(others), [np.inf]])
    places = line.searchsorted(numbers)
    above, below = numbers - line[places - 1], numbers - line[places]
    return np.asarray(np.where(above < -below, above, below))


def _ratio(target: Floats, column: Floats) -> float:
    return float(target @ column / (column @ column)) if column.any() else 1.0


def fitted(target: Floats, *columns: Floats) -> Floats:
    """The least-squares weights of the columns."""
    return np.linalg.lstsq(np.column_stack(columns), target, rcond=1e-9)[0]
