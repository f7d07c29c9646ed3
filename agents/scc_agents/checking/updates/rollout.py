"""Recorded steps as arrays of (time, envs), with the user's critic's values."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from scc_agents.checking.inputs import Learned, call, numbers_in
from scc_agents.checking.updates.history import History
from scc_env.arrays import Bools, Floats, Ints
from scc_env.checks import InputError, PolicyError
from scc_env.policies.wrappers import over_arrays, stack


@dataclass(frozen=True)
class RecordedRollout:
    """Observations are numbered, so that the critic is asked about each only once."""

    rewards: Floats
    terminated: Bools
    truncated: Bools
    filler: Bools
    own: Ints  # the observation that the step left
    final: Ints  # the one that it led to
    following: Ints  # the one that the next row leaves: after an end, it may be a reset one
    actions: Any  # a batch, with a row for each step of each env
    numbers: dict[bytes, int]  # of each observation, by `keys_of`
    outputs: Floats  # (observations, 1) of a V, or (observations, actions) of a Q
    values: Floats  # (observations,)

    @property
    def ended(self) -> Bools:
        return self.terminated | self.truncated


def rollout_of(
    history: History, length: int, envs: int, critic: dict[str, Learned]
) -> RecordedRollout:
    """The last `length` steps of the first `envs` envs. `critic` has `v` or `q`, or is empty."""
    steps = history.latest(length)

    def joined(batches: list[Any]) -> Any:
        return over_arrays(lambda part: part[:, :envs].reshape(-1, *part.shape[2:]), stack(batches))

    observations = joined(
        [*(step.observations for step in steps), history.current, *(step.final for step in steps)]
    )
    numbers: dict[bytes, int] = {}
    numbered = np.array([numbers.setdefault(key, len(numbers)) for key in keys_of(observations)])
    visited, final = np.split(numbered.reshape(-1, envs), [length + 1])
    _, firsts = np.unique(numbered, return_index=True)
    distinct = over_arrays(lambda part: part[firsts], observations)
    outputs: Floats = np.zeros((len(numbers), 1))
    for name, given in critic.items():
        outputs = _outputs(name, given, distinct, len(numbers))
    rewards, terminated, truncated, filler = (
        np.array([getattr(step, name) for step in steps])[:, :envs]
        for name in ("rewards", "terminated", "truncated", "filler")
    )
    if not np.isfinite(rewards).all():
        raise InputError("the env paid a reward of NaN or infinity")
    values = outputs.max(axis=1)
    needed = np.concatenate([visited[:-1][~filler], final[~terminated]])
    if not np.isfinite(values[needed]).all():
        raise InputError(f"{', '.join(critic)} gave NaN or infinity")
    return RecordedRollout(
        *(rewards, terminated, truncated, filler),
        *(visited[:-1], final, visited[1:]),
        actions=joined([step.actions for step in steps]),
        numbers=numbers,
        outputs=outputs,
        values=np.where(np.isfinite(values), values, 0),  # a terminal state need have no value
    )


def keys_of(batch: Any) -> list[bytes]:
    """The same for each observation or action as for a buffer's copy of it, in float32."""
    if isinstance(batch, dict):
        batch = tuple(batch[name] for name in sorted(batch))
    if isinstance(batch, tuple):
        return list(map(b"".join, zip(*map(keys_of, batch), strict=True)))
    rows = np.ascontiguousarray(batch, dtype=np.float32).reshape(len(batch), -1)
    return list(rows.view(f"V{rows[0].nbytes}").ravel().tolist())


def _outputs(name: str, given: Learned, batch: Any, count: int) -> Floats:
    outputs = _called(name, given, batch) if callable(given) else _looked_up(name, given, batch)
    if name == "v" and outputs.shape not in ((count,), (count, 1)):
        raise InputError(
            f"v gave shape {outputs.shape} for {count:,} observations, and must give one value "
            "for each. Pass a Q network as q="
        )
    if name == "q" and (outputs.ndim != 2 or len(outputs) != count or outputs.shape[1] < 2):
        raise InputError(
            f"q gave shape {outputs.shape} for {count:,} observations, and must give a value for "
            "each action in each. Pass a state's value as v="
        )
    return np.array(outputs, np.float64).reshape(count, -1)


def _called(name: str, function: Any, batch: Any) -> Any:
    batches = [batch]
    if torch := sys.modules.get("torch"):  # a lambda around a network needs tensors
        batches.append(over_arrays(lambda part: torch.as_tensor(part).float(), batch))
        batches.append(over_arrays(torch.as_tensor, batch))
    errors = []
    for each in batches:
        try:
            return call(function, each)
        except PolicyError as error:
            raise InputError(
                f"{name} must give one array of numbers. If your network gives more, pass "
                f"something like {name}=lambda obs: network(obs)[1]"
            ) from error
        except Exception as error:
            errors.append(error)
    raise InputError(
        f"{name} raised {type(errors[0]).__name__}: {errors[0]}. It was given the recorded "
        "observations in one batch"
    ) from errors[0]


def _looked_up(name: str, given: Any, batch: Any) -> Any:
    table = numbers_in(name, given, finite=False)
    is_index = isinstance(batch, np.ndarray) and batch.ndim == 1 and batch.dtype.kind in "iu"
    if not (is_index and table.ndim and batch.max() < len(table)):
        raise InputError(
            f"{name} must be the critic itself, since a final observation's value is needed too: "
            "a function of a batch of observations, or a table with a row for each index"
        )
    return table[batch]
