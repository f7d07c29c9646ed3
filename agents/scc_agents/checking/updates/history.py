"""The recent steps of an env, as they really happened, whichever way it resets."""

from collections import deque
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from scc_env.arrays import Bools, Floats
from scc_env.policies.answers import without_gradient
from scc_env.policies.wrappers import over_arrays, stack, unstack

MAX_STEPS, MAX_BYTES = 50_000, 256 * 2**20  # kept, unless the user says how many


@dataclass
class RecordedStep:
    """One call of step(). Each array has a row for each env."""

    observations: Any
    actions: Any
    rewards: Floats
    terminated: Bools
    truncated: Bools
    interrupted: Bools  # a reset followed, in the middle of an episode
    filler: Bools  # the step only reset the env
    final: Any  # the observations that it led to, and never the next episode's first


class History:
    """The steps of one env or several. With `next_step`, the step after an end only resets."""

    def __init__(self, num_envs: int, keep: int | None, next_step: bool = False) -> None:
        self.num_envs, self._keep, self._next_step = num_envs, keep, next_step
        self.steps: deque[RecordedStep] = deque()
        self.count = 0  # of all the steps, forgotten ones too
        self.current: Any = None  # the observations that the next step starts from
        self._awaiting_reset = np.zeros(num_envs, dtype=bool)

    def note_reset(self, observations: Any, which: Any = True) -> None:
        which = np.broadcast_to(np.asarray(which, dtype=bool), self.num_envs)
        if self.steps:
            last = self.steps[-1]
            last.interrupted |= which & ~last.terminated & ~last.truncated & ~last.filler
        self.current = copied(observations)
        self._awaiting_reset = self._awaiting_reset & ~which

    def note_step(
        self,
        actions: Any,
        returned: Any,
        rewards: Any,
        flags: Any,
        finals: dict[int, Any],
        idle: Any = False,
    ) -> None:
        """`flags` is the pair of `terminated` and `truncated`.

        `finals` has, by env, the final observations for which `returned` has reset ones.
        `idle` marks the envs that were not stepped, whose rows count as filler.
        """
        before, self.current = self.current, copied(returned)
        rewards = np.array(without_gradient(rewards), dtype=np.float64).reshape(self.num_envs)
        terminated, truncated = (copied(each).astype(bool).reshape(-1) for each in flags)
        filler = self._awaiting_reset & self._next_step | idle
        if self.steps:  # A loop that steps on past a time limit has not ended the episode.
            self.steps[-1].truncated &= ~self._awaiting_reset | filler
        self._awaiting_reset = terminated | truncated
        self._awaiting_reset[list(finals)] = False
        if before is None:  # the env was reset before it was wrapped
            return
        if not self.count:
            fits = MAX_BYTES // (2 * _bytes_in(before) + 32 * self.num_envs)
            self.steps = deque(maxlen=self._keep or min(MAX_STEPS, max(fits, 1)))
        self.count += 1
        final = self.current
        if finals:
            rows = unstack(final)
            for env, observation in finals.items():
                rows[env] = copied(observation)
            final = stack(rows)
        ends = terminated, truncated, np.zeros_like(truncated), filler
        self.steps.append(RecordedStep(before, copied(actions), rewards, *ends, final))

    def latest(self, count: int) -> list[RecordedStep]:
        return list(islice(reversed(self.steps), count))[::-1]


def copied(batch: Any) -> Any:
    """Envs and learners both write over their arrays."""

    def copy(part: Any) -> Any:
        return np.array(part.detach().cpu().numpy() if hasattr(part, "detach") else part)

    return over_arrays(copy, batch)


def _bytes_in(batch: Any) -> int:
    sizes: list[int] = []
    over_arrays(lambda array: sizes.append(array.nbytes), batch)
    return sum(sizes)
