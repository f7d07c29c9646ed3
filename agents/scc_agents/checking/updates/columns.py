"""The arrays that `check_returns` is given, checked and laid out like the recorded steps."""

from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from scc_agents.checking.inputs import numbers_in
from scc_agents.checking.updates.history import History, copied
from scc_agents.checking.updates.result import ONE_ROW
from scc_agents.checking.updates.rollout import keys_of
from scc_env.arrays import Floats
from scc_env.checks import InputError

Columns = dict[str, Floats]  # by argument, with the returns or the advantages first


def read_columns(given: dict[str, Any]) -> Columns:
    """Return those that are not None, as arrays with one number for each row."""
    columns = {}
    for name, each in given.items():
        if isinstance(each, list | tuple | deque):  # Its parts may be tensors that have a graph.
            each = [numbers_in(name, part, finite=False) for part in each]
        if each is not None:
            columns[name] = np.atleast_1d(numbers_in(name, each, finite=False).squeeze()) * 1.0
    if ("returns" in columns) == ("advantages" in columns):
        raise InputError("check_returns needs either the returns or advantages=")
    if "next_values" not in columns and "values" in columns:
        raise InputError("values= needs next_values= too")
    if columns.keys() & {"advantages", "values", "next_values"} == {"advantages", "next_values"}:
        raise InputError("advantages subtract a baseline, so check_returns needs values= too")
    name, first = next(iter(columns.items()))
    for other, column in columns.items():
        if column.size != first.size or (column.ndim == first.ndim and column.shape != first.shape):
            raise InputError(f"{other} has shape {column.shape}, and needs that of {name}")
    return {name: column.astype(np.float64) for name, column in columns.items()}


def layouts(columns: Columns, history: History) -> Iterator[Columns]:
    """Yield the columns in each way that they can be read as (steps, envs), always with a mask."""
    name, given = next(iter(columns.items()))
    envs, kept, length = history.num_envs, len(history.steps), given.size // history.num_envs
    shapes = [(length, envs), (envs, length)][: 1 + (envs > 1)]
    shapes = [each for each in shapes if length and given.shape in (each, (length * envs,))]
    if not shapes:
        wanted = "(steps,)" if envs == 1 else f"(steps, {envs})"
        raise InputError(f"{name} has shape {given.shape}, and needs {wanted} for what is recorded")
    if length > kept:
        advice = f"pass record() keep={length}" if history.count > kept else "record every env"
        raise InputError(f"{name} has {length:,} steps, but only {kept:,} are recorded: {advice}")
    places = [np.arange(given.size).reshape(each) for each in shapes]
    places = [each if each.shape == (length, envs) else each.T for each in places]
    places = [places[0], places[0].T] if length == envs > 1 else places
    filler = np.array([step.filler for step in history.latest(length)])
    used = columns.get("mask", np.ones(given.size)).ravel() != 0
    for other, column in columns.items():
        is_bad = ~np.isfinite(column).ravel() & used & (other != "next_values")
        if (bad := min((each[is_bad[each] & ~filler] for each in places), key=len)).size:
            first = list(map(int, np.unravel_index(bad.min(), column.shape)))
            hint = f". {ONE_ROW}" if column.size == 1 else f", first at {first}"
            raise InputError(f"{other} holds NaN or infinity{hint}")
    columns = columns | {"mask": 1.0 * (used & np.isfinite(given).ravel())}
    for each in places:
        yield {key: np.where(np.isfinite(x), x, 0).ravel()[each] for key, x in columns.items()}


def sample_of(columns: Columns, observations: Any, actions: Any) -> dict[str, Any]:
    """Return a replay batch's columns, with keys for its observations and actions."""
    if observations is None or columns.keys() & {"advantages", "mask", "groups"}:
        raise InputError("a replay batch needs returns and observations=, and takes no mask=")
    sample: dict[str, Any] = {x: numbers_in(x, columns[x]) for x in columns if x != "values"}
    if (shape := sample["returns"].shape) != (count := sample["returns"].size,) or not count:
        raise InputError(f"returns has shape {shape}, and needs one target for each row")
    for name, batch in ("observations", observations), ("actions", actions):
        if batch is not None:
            batch = copied(batch)
            sample[name] = keys_of(batch) if getattr(batch, "ndim", 1) and len(batch) else []
            if len(sample[name]) != count:
                raise InputError(f"{name} needs a row for each of the {count:,} returns")
    return sample
