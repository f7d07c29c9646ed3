"""Recorded steps as arrays of (time, envs), with the values that a user's critic gives them."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from scc_agents.checking.inputs import Learned, numbers_in, outputs_of
from scc_agents.checking.updates.history import History
from scc_env.arrays import Bools, Floats, Ints
from scc_env.checks import InputError
from scc_env.policies.asking import is_module
from scc_env.policies.wrappers import over_arrays, stack

# A step leaves its "own" observation and leads to a "final" one. The next row leaves the
# "following" one, which after an episode's end may be the next episode's first.
Observation = Literal["own", "final", "following"]


@dataclass(frozen=True)
class RecordedRollout:
    """Consecutive steps. Equal observations share a number, so a critic is asked once for each."""

    rewards: Floats
    terminated: Bools
    truncated: Bools
    filler: Bools
    timed_out: Bools  # whether it is also terminated or not
    ids: dict[Observation, Ints]
    values: dict[Observation, Floats]
    keys: list[bytes]  # of the observations, by number
    observations: Any  # a batch, by number
    actions: Any  # a batch, with a row for each step of each env
    unknown: Bools  # where the final observation's value is only a placeholder

    @property
    def ended(self) -> Bools:
        return self.terminated | self.truncated

    def valued(self, values: Floats) -> "RecordedRollout":
        """Return the rollout with these values, one for each numbered observation."""
        return replace(self, values={kind: values[ids] for kind, ids in self.ids.items()})


def rollout_of(
    history: History,
    length: int,
    critic: tuple[str, Learned] | None = None,
    finite_horizon: bool = False,
    limit_wins: bool = False,
) -> RecordedRollout:
    """Return the last `length` steps, with the values of a critic that is named `v` or `q`.

    A step that terminates just as the time runs out is a termination, unless the `limit_wins`.
    """
    steps = history.latest(length)

    def joined(batches: list[Any]) -> Any:
        return over_arrays(lambda part: part.reshape(-1, *part.shape[2:]), stack(batches))

    observations = joined(
        [*(step.observations for step in steps), history.current, *(step.final for step in steps)]
    )
    numbers: dict[bytes, int] = {}
    numbered = np.array([numbers.setdefault(key, len(numbers)) for key in keys_of(observations)])
    visited, final = np.split(numbered.reshape(-1, history.num_envs), [length + 1])
    firsts = np.unique(numbered, return_index=True)[1]
    rewards, terminated, truncated, interrupted, filler = (
        np.array([getattr(step, name) for step in steps])
        for name in ("rewards", "terminated", "truncated", "interrupted", "filler")
    )
    if not np.isfinite(rewards).all():
        raise InputError("the env paid a reward of NaN or infinity")
    terminated = terminated & ~(truncated & limit_wins) | truncated & finite_horizon
    rollout = RecordedRollout(
        *(rewards, terminated, (truncated | interrupted) & ~terminated, filler),
        timed_out=truncated | interrupted,
        ids={"own": visited[:-1], "final": final, "following": visited[1:]},
        values={},
        keys=list(numbers),
        observations=over_arrays(lambda part: part[firsts], observations),
        actions=joined([step.actions for step in steps]),
        unknown=np.zeros_like(filler),
    )
    return rollout.valued(_values(rollout, *critic) if critic else np.zeros(len(numbers)))


def keys_of(batch: Any) -> list[bytes]:
    """Return a key for each observation or action, which a float32 copy of it shares."""
    rows = _columns(batch)
    return list(rows.view(f"V{rows[0].nbytes}").ravel().tolist())


def _columns(batch: Any) -> Any:
    if isinstance(batch, dict):
        batch = tuple(batch[name] for name in sorted(batch))
    if isinstance(batch, tuple):
        return np.hstack([_columns(part) for part in batch])
    if batch.dtype.kind in "UO":  # Text is known by its hash.
        return np.array([hash(str(each)) for each in batch]).view(np.float32).reshape(-1, 2)
    return np.ascontiguousarray(batch, dtype=np.float32).reshape(len(batch), -1)


def shows_the_time(history: History) -> bool:
    """Whether an observation holds a clock, and episodes are truncated at one reading of it."""
    rollout = rollout_of(history, len(history.steps))
    columns, real = _columns(rollout.observations), ~rollout.filler & ~rollout.terminated
    own, final = columns[rollout.ids["own"][real]], columns[rollout.ids["final"][real]]
    ticks, cut = final - own, rollout.truncated[real]
    is_clock = np.isclose(ticks, ticks[0], rtol=1e-2, atol=0).all(axis=0) & (ticks[0] != 0)
    latest = (final * ticks[0] >= (final * ticks[0]).max(axis=0)).T
    return bool((is_clock & (latest == cut).all(axis=1)).any())


def _values(rollout: RecordedRollout, name: str, critic: Learned) -> Floats:
    """Return each numbered observation's value: that of `v`, or the greatest of `q`'s."""
    count = len(rollout.keys)
    outputs = _outputs(name, critic, rollout.observations)
    is_q = outputs.ndim == 2 and outputs.shape[1] > 1
    if outputs.shape[:1] != (count,) or outputs.ndim > 2 or is_q != (name == "q"):
        raise InputError(
            f"{name} gave shape {outputs.shape} for {count:,} observations. Pass a Q network as "
            "q=, with a value for each action, and a state's value as v="
        )
    values = np.array(outputs, np.float64).reshape(count, -1).max(axis=1)
    needed = rollout.ids["own"][~rollout.filler], rollout.ids["final"][~rollout.terminated]
    if not np.isfinite(values[np.concatenate(needed)]).all():
        raise InputError(f"{name} gave NaN or infinity")
    return np.where(np.isfinite(values), values, 0)  # A terminal state need have no value.


def is_random(history: History, name: str, critic: Learned) -> bool:
    """Whether a critic answers differently twice, or did so for the learner through dropout."""
    owner: Any = getattr(critic, "__self__", critic)
    parts = owner.modules() if is_module(owner) else ()
    if any("Dropout" in type(part).__name__ and part.training for part in parts):
        return True  # A module is asked in evaluation mode, which turns dropout off.
    batch = rollout_of(history, min(len(history.steps), 16)).observations
    one, other = (_outputs(name, critic, batch) for _ in range(2))
    return not np.array_equal(one, other, equal_nan=True)


def _outputs(name: str, critic: Learned, batch: Any) -> Any:
    if callable(critic):
        return outputs_of(name, critic, batch)
    table = numbers_in(name, critic, finite=False)
    is_index = isinstance(batch, np.ndarray) and batch.ndim == 1 and batch.dtype.kind in "iu"
    if not (is_index and table.ndim and batch.max() < len(table)):
        raise InputError(
            f"{name} must be the critic itself: a function of a batch of observations, or a "
            "table with a row for each index. Pass the values of a rollout's rows as values="
        )
    return table[batch]
