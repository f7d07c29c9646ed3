"""Comparing a learner's targets with a rule's equations, in order or as a sample of a buffer."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from scc_agents.checking.updates.rollout import RecordedRollout, keys_of
from scc_agents.checking.updates.target_rules import TargetRule, delayed, equations
from scc_env.arrays import Bools, Floats
from scc_env.checks import InputError

FLOAT32, HALF = 2e-5, 1e-2  # The rounding that is allowed, as a share of the largest number.
FEWEST_ROWS = 4  # With fewer rows, only an exact match with one common fault is believed.
ENOUGH_ROWS = 8  # With fewer, nothing is fitted and nothing is called unexplained.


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
        self.has_values, values = rollout.values["final"].any(), rollout.values
        is_skipped = np.isclose(given, 0 if of_advantages else values["own"], 1e-6, 0)
        for steps in np.s_[-1], rollout.truncated:
            if self.has_values and is_skipped[steps].all():
                self.rows[steps] = self.filler[steps] = False
        self.steps = self.rows  # the recorded steps that the rows stand for
        self._size = np.abs(given[self.rows]).max(initial=0)
        self._value_size = max(np.abs(each).max() for each in values.values())
        self._reward_size = np.abs(rollout.rewards).max()
        self._is_centred = any(map(_is_centred, (given[self.rows], given[used], given)))

    def terms(self, rule: TargetRule, unknown: Bools | None = None) -> Floats:
        """(4, time, envs): the left side of each equation, and what `Scaling` multiplies."""
        rollout = self.rollout
        rewards, bootstrap, carry = equations(rule, rollout, unknown)
        given = self.given[::-1] if rule.given == "reversed" else self.given
        given = -given if rule.given == "negated" else given
        if self.of_advantages != (rule.given == "other kind"):
            bootstrap = bootstrap + carry * rollout.values["following"] - rollout.values["own"]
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

    def doubt(self, right: TargetRule, has_horizon: bool) -> str:
        """Say why rows that no rule gives may still be right, or return "" if they cannot be."""
        columns = zip(self.given.T, self.rows.T, strict=True)
        if self.given.shape[1] > 1 and all(
            _is_centred(each[rows]) or _is_centred(each) for each, rows in columns
        ):
            return "Each env's rows seem to be centred separately. Pass them before centring."
        rows = self.rows & (has_horizon | self.rollout.terminated)  # where lambda cannot matter
        weights = equations(right, self.rollout.valued(np.ones(len(self.rollout.keys)))).bootstrap
        left, *parts = (each[rows] for each in (*self.terms(right), weights))
        left_over = left - fitted(left, *parts) @ np.array(parts)
        if np.abs(left_over).max(initial=0) > HALF * self._size or not self.given.any():
            return ""
        if not has_horizon:
            return "Pass gae_lambda= or n_step=."
        return (
            "They are within 1% of the right ones in other units, as with a normalised critic. "
            "Pass the targets, values and rewards in the same units, and in full precision."
        )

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
        # Where every step pays the same, a free offset could pass for a wrong discount.
        has_rows = len(left) >= ENOUGH_ROWS
        if self._is_centred or (has_rows and np.ptp(rewards) > 0 and values.any()):
            note = "They are shifted or standardised, which is no fault."
            scale, offset = fitted(left, rewards + values, ones)
            yield Scaling(scale, scale, offset, note)
            if self._is_centred and has_rows and values.any():
                reward_scale, scale, offset = fitted(left, rewards, values, ones)
                yield Scaling(reward_scale, scale, offset, note)


class Sampled:
    """Targets of rows drawn from a replay buffer.

    Each is compared with every recorded step that has its observation and action. The values of a
    network are so irregular that a wrong target is hardly ever that of another such step.
    """

    of_advantages = False

    def __init__(
        self,
        rollout: RecordedRollout,
        returns: Floats,
        observations: list[bytes],
        actions: list[bytes] | None = None,
        next_values: Floats | None = None,
        rewards: Floats | None = None,
    ) -> None:
        if next_values is not None:  # Each step's bootstrap is then the weight of the next value.
            rollout = rollout.valued(np.ones(len(rollout.keys)))
        self.rollout, self.given, self.rewards = rollout, returns, rewards
        self.next_values, self.rows = next_values, np.ones(len(returns), dtype=bool)
        own, taken = [rollout.keys[i] for i in rollout.ids["own"].flat], keys_of(rollout.actions)
        if actions is not None:
            own = list(map(bytes.__add__, own, taken))
            observations = list(map(bytes.__add__, observations, actions))
        elif len(set(zip(own, taken, strict=True))) > len(set(own)):
            raise InputError("an observation was met with different actions, so pass actions= too")
        pairs: dict[bytes, int] = {}
        self._pairs = np.array([pairs.setdefault(key, len(pairs)) for key in observations])
        recorded = np.reshape([pairs.get(key, -1) for key in own], rollout.filler.shape)
        self.steps = recorded >= 0  # the recorded steps that the rows may stand for
        self._step_pairs = recorded[self.steps]
        self.is_recorded = np.isin(self._pairs, self._step_pairs)
        values = rollout.values["final"] if next_values is None else next_values
        self.has_values, self._size = values.any(), max(np.abs(returns).max(), np.abs(values).max())

    def size(self, scaling: Scaling = UNSCALED) -> float:
        return float(self._size)

    def errors(self, rule: TargetRule, scaling: Scaling = UNSCALED, filler: bool = True) -> Floats:
        """Each row less the nearest that the rule gives for it, or infinity if it gives none."""
        paid, bootstrap, _ = (each[self.steps] for each in equations(rule, self.rollout))
        kept = np.isfinite(paid + bootstrap) & (filler | ~self.rollout.filler[self.steps])
        given = self.given
        if self.rewards is not None:
            unpaid = np.abs(self._gaps(self.rewards, paid, kept)).max()
            if unpaid > FLOAT32 * self._size:  # If they are the env's, they help to find the step.
                given, paid = given - self.rewards, np.zeros_like(paid)
        if self.next_values is None:
            return self._gaps(given, paid + bootstrap, kept)
        gaps = np.full(len(given), np.inf)
        for weight in np.unique(bootstrap[kept]):
            rest = given - weight * self.next_values
            others = self._gaps(rest, paid, kept & (bootstrap == weight))
            gaps = np.where(np.abs(others) < np.abs(gaps), others, gaps)
        return gaps

    def _gaps(self, given: Floats, wanted: Floats, kept: Bools) -> Floats:
        """Return each row less the nearest of the kept steps with its observation and action."""
        # Each pair gets a stretch of the number line, so that one search serves all.
        reach = np.abs(given).max() + np.abs(wanted[kept]).max(initial=0) + self._size
        line = np.sort(np.r_[-np.inf, (wanted + 4 * reach * self._step_pairs)[kept], np.inf])
        places = line.searchsorted(numbers := given + 4 * reach * self._pairs)
        above, below = numbers - line[places - 1], numbers - line[places]
        gaps = np.where(above < -below, above, below)
        return np.where(np.abs(gaps) < 2 * reach, gaps, np.inf)

    def match(self, rule: TargetRule, precision: float) -> Scaling | None:
        return UNSCALED if np.abs(self.errors(rule)).max() <= precision * self._size else None

    def likeliest(
        self, rules: list[TargetRule], unknown: Bools, precision: float
    ) -> list[TargetRule]:
        """The rules that give the most rows. How a row's step ends is never known."""
        counts = [(np.abs(self.errors(rule)) <= precision * self._size).sum() for rule in rules]
        return [rule for rule, count in zip(rules, counts, strict=True) if count == max(counts) > 0]

    def implied_discount(self) -> float:
        """Return the usual weight of the next value, or 0 if too few rows show it."""
        if self.rewards is None or self.next_values is None:
            return 0
        weights = (self.given - self.rewards) / np.where(self.next_values, self.next_values, np.inf)
        telling = weights[weights > HALF]
        return float(np.median(telling)) if len(telling) >= ENOUGH_ROWS else 0

    def doubt(self, right: TargetRule, has_horizon: bool) -> str:
        """Say why rows that no rule gives may still be right, or return "" if they cannot be."""
        assert self.rewards is not None and self.next_values is not None
        weights = np.r_[0, right.gamma ** np.arange(1, right.n_step + 1)]
        gaps = np.abs(self.given - self.rewards - np.outer(weights, self.next_values)).min(axis=0)
        if gaps.max() > HALF * self._size:
            return ""
        return "Each is within 1% of what some flag gives. Record every env that fills the buffer."


Targets = InOrder | Sampled


def _is_centred(numbers: Floats) -> bool:
    return bool(numbers.size and abs(numbers.mean()) < 1e-3 * numbers.std())


def _ratio(target: Floats, column: Floats) -> float:
    return float(target @ column / (column @ column)) if column.any() else 1.0


def fitted(target: Floats, *columns: Floats) -> Floats:
    """The least-squares weights of the columns."""
    return np.linalg.lstsq(np.column_stack(columns), target, rcond=1e-9)[0]
