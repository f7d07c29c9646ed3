"""From observations that a user gives, named or in an env's encoding, to an exact model's states.

An encoding that has a method `rows` is decoded by it. Any other is looked up among the encodings
of all the table's states. Features show some states alike, such as leads of 30 and 40 in a match,
so an observation stands for a distribution over states.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_array

from scc_env.arrays import Bools, Ints
from scc_env.checks import InputError
from scc_env.exact.model import ExactModel
from scc_env.exact.reachable import state_weights
from scc_env.observations.encodings import Encoding

Relabel = Callable[[Any, Encoding], Any]  # It changes a batch before the agent is shown it.
ONE_ENV = np.ones(1, dtype=bool)
BLOCK = 2**14  # states that are encoded at once
LEVELS = 128  # Features are compared to the nearest 1/128, since their last digits may vary.
_MULTIPLIERS = np.random.default_rng(0).integers(2**63, size=1024)  # for hashing an array
_LOOKUPS: WeakKeyDictionary[ExactModel, dict[Any, tuple[Ints, csr_array]]] = WeakKeyDictionary()


def as_batch(given: Any, encoding: Encoding) -> Any:
    """One observation or several, as a list of named ones or as an array in this encoding."""
    each = [given] if hasattr(given, "_fields") else given
    kinds = set(map(type, each)) if isinstance(each, list | tuple) else set()
    if kinds and all(hasattr(kind, "_fields") for kind in kinds):
        own = type(encoding.layout.named(encoding.layout.sizes))
        for kind in kinds:
            if kind._fields != own._fields:  # type: ignore[attr-defined]
                raise InputError(f"this table's states are {own.__name__}s, not {kind.__name__}s")
        return list(each)
    shape = encoding.shape
    with suppress(ValueError):  # The lists may be of unequal lengths.
        array = np.asarray(each, dtype=str if shape is None else None)
        is_usable = array.size and (shape is None or array.dtype.kind in "iuf")
        if is_usable and (shape := shape or ()) in (array.shape, array.shape[1:]):
            return array.reshape(-1, *shape)
    raise InputError(
        f"a state is a named observation, or one in this env's encoding ({encoding.words}"
        f"{f', of shape {shape}' if shape else ''}), not {' '.join(repr(given).split()):.80}"
    )


def state_probs(
    model: ExactModel,
    encoding: Encoding,
    given: Any,
    envs: Bools = ONE_ENV,
    relabel: Relabel | None = None,
) -> csr_array:
    """(chosen envs, states): the probability of each state, given an env's observation.

    `given` has one observation for each env, or one for all. Only those of the envs in the mask
    `envs` are read. With `relabel`, they are as the agent was shown them, the named ones too.
    """
    batch, chosen = as_batch(given, encoding), envs.nonzero()[0]
    if len(batch) not in (1, len(envs)):
        each = f", or one for each of the {len(envs):,} envs" * (len(envs) > 1)
        raise InputError(f"expected one state{each}, not {len(batch):,}")
    if not len(picks := chosen % len(batch)):
        return csr_array((0, len(model.states)))
    rows = encoding.layout.rows(batch)[picks] if isinstance(batch, list) else None
    if relabel or (rows is None and not hasattr(encoding, "rows")):
        shown = batch[picks] if rows is None else encoding(encoding.layout.encode(rows))
        return _looked_up(model, encoding, shown, relabel)
    rows = encoding.rows(batch[picks]) if rows is None else rows  # type: ignore[attr-defined]
    states = model.states.numbers(rows)
    if (wrong := (states < 0) | (state_weights(model)[states] == 0)).any():
        _refuse(model, rows[wrong.argmax()])
    entries = np.ones(len(states)), states, np.arange(len(states) + 1)
    return csr_array(entries, shape=(len(states), len(model.states)))


def draw_states(probs: csr_array, generator: np.random.Generator) -> Ints:
    """Draw a state from each row of `state_probs`."""
    if probs.nnz == probs.shape[0]:
        return np.asarray(probs.indices)
    marks = np.arange(probs.shape[0]) + generator.random(probs.shape[0])
    entries = probs.data.cumsum().searchsorted(marks)
    return np.asarray(probs.indices[entries.clip(probs.indptr[:-1], probs.indptr[1:] - 1)])


def _looked_up(
    model: ExactModel, encoding: Encoding, shown: Any, relabel: Relabel | None
) -> csr_array:
    known = _LOOKUPS.setdefault(model, {})
    if (kind := (type(encoding), relabel)) not in known:
        states = state_weights(model).nonzero()[0]
        weights, rows = state_weights(model)[states], model.states.rows()[states]
        blocks = np.split(rows, range(BLOCK, len(rows), BLOCK))
        batches = (encoding(encoding.layout.encode(block)) for block in blocks)
        hashes = [_hashes(relabel(batch, encoding) if relabel else batch) for batch in batches]
        keys, groups = np.unique(np.concatenate(hashes), return_inverse=True)
        shares = weights / np.bincount(groups, weights)[groups]
        known[kind] = keys, csr_array((shares, (groups, states)), (len(keys), len(model.states)))
    (keys, probs), wanted = known[kind], _hashes(shown)
    groups = keys.searchsorted(wanted).clip(max=len(keys) - 1)
    if (wrong := keys[groups] != wanted).any():
        observation = shown[wrong.argmax()].tolist()
        raise InputError(
            f"no game at this table goes on from the observation {observation!r:.80}",
            advice="pass one that this env gave before an episode's end, with no wrapper's changes",
        )
    return csr_array(probs[groups])


def _hashes(batch: Any) -> Ints:
    """A 64-bit hash of each observation of a batch."""
    with np.errstate(invalid="ignore"):  # A NaN gets a hash that no state has.
        levels = np.rint(batch.reshape(len(batch), -1) * float(LEVELS)).astype(np.int64)
    return np.asarray(levels @ _MULTIPLIERS[: levels.shape[1]])


def _refuse(model: ExactModel, row: Ints) -> NoReturn:
    """Name the first field of a row that no state with its earlier fields has."""
    layout, rows = model.states.layout, model.states.rows()[state_weights(model) > 0]
    observation, field = layout.named(row.tolist()), 0
    while (alike := rows[:, field] == row[field]).any():
        rows, field = rows[alike], field + 1
    span = " to ".join(map(str, sorted({rows[:, field].min(), rows[:, field].max()})))
    name = observation._fields[field]
    cause = f"given the fields before it, `{name}` is {span}, and never {row[field]}"
    if observation.rolls_left == 0:
        cause = "it has no rolls left, as at the end of an episode"
    raise InputError(f"no game at this table goes on from {observation}: {cause}")
