"""Checks that a policy's answers can be trusted, whatever kind of agent gives them."""

import random
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from scc_env.arrays import Floats, Ints
from scc_env.checks import PolicyError, PolicyWarning
from scc_env.game.rules import Move
from scc_env.observations.layout import TURN_FIELDS, AnyObservation, Layout
from scc_env.observations.states import States, hands, rows_of
from scc_env.policies.protocol import Policy, PurePolicy, RemoteFunction, ask, impure, is_function
from scc_env.words import name_of

BATCH = 2**16  # rows asked about at once
SECOND_ASKS = (4_000, 20_000)  # at least and at most
SUSPECT_ASKS = 200_000  # for a function that has drawn from a global generator
SINGLE_ASKS = (24, 1_000)  # at first, and once one of those differs from its batch
ROUNDING = 0.02  # between batches of different sizes, for half-precision floats
NEAR_TIES = 0.005  # the share of choices at which such rounding may change a greedy move


def checked_probs(policy: Policy, rows: Ints, layout: Layout) -> Floats:
    """Ask about each row, and then about some again. The answers must be the same."""
    generators = policy.global_generators if isinstance(policy, RemoteFunction) else _generators
    before = generators()
    batches = [ask(policy, rows[i : i + BATCH], layout) for i in range(0, len(rows), BATCH)]
    probs = np.vstack(batches)
    if isinstance(policy, PurePolicy):
        return probs
    least, most = SECOND_ASKS
    if is_function(policy):  # in another order, which shows up a memory
        count = min(max(len(rows), least), most) if before == generators() else SUSPECT_ASKS
        picks = np.random.default_rng(0).integers(len(rows), size=count)
        again = np.array_split(picks, count // least)
    else:  # in the same batch, since a network rounds differently in another
        again = [np.arange(len(batches[0]))] * min(-(-least // len(rows)), 20)
    for picks in again:
        differs = abs(ask(policy, rows[picks], layout) - probs[picks]).max(axis=1) > 1e-6
        if differs.any():
            obs = layout.named(rows[picks[differs.argmax()]].tolist())
            raise impure(policy, f"it gave two answers to {obs}")
    if not is_function(policy):
        _require_same_alone(policy, rows, probs, layout)
    return probs


def _generators() -> tuple[object, ...]:
    _, key, *rest = np.random.get_state()  # noqa: NPY002
    return random.getstate(), np.asarray(key).tobytes(), rest


def _require_same_alone(policy: Policy, rows: Ints, probs: Floats, layout: Layout) -> None:
    """An env asks about one observation at a time, so a batch must change no answer."""
    generator, moves = np.random.default_rng(0), probs.argmax(axis=1)
    weights = 1 / np.bincount(moves)[moves]  # so that a rare move is tried as often as any
    for count in SINGLE_ASKS:
        size = min(count, len(rows))
        picks = generator.choice(len(rows), size, replace=False, p=weights / weights.sum())
        alone = np.array([_ask_alone(policy, row, layout) for row in rows[picks]])
        differing = picks[abs(alone - probs[picks]).max(axis=1) > ROUNDING]
        if len(differing) <= NEAR_TIES * size:
            return
    raise PolicyError(
        f"policy {name_of(policy)!r} answers differently in a batch and one at a time, as for "
        f"{layout.named(rows[differing[0]].tolist())}: look for a softmax, a mean or an argmax "
        "over the batch's axis, such as dim=0"
    )


def _ask_alone(policy: Policy, row: Ints, layout: Layout) -> Floats:
    try:
        return np.asarray(ask(policy, row[None], layout)[0])
    except PolicyError:  # a squeeze() or an exported graph may not take a batch of one
        return np.asarray(ask(policy, np.array([row, row]), layout)[0])


def warn_if_unnamed(function: Callable[[Any], Any], layout: Layout, gives: str) -> None:
    """`lambda s: q[s].argmax()` expects what the env gives. A defaultdict would not even fail."""
    reads: set[str] = set()
    for row in some_choices(layout).tolist():
        with suppress(Exception, SystemExit):  # it will be asked again, and blamed then
            function(_watched(layout.named(row), reads))
        if reads - set(dir(tuple)):
            return
    if reads:
        warnings.warn(
            f"{name_of(function)!r} is a plain function, so it gets the named observation, but it "
            f"reads no field by name. This env gives {gives}: to play on that, pass the array, "
            "dict or network itself, or batched(lambda batch: [play(x) for x in batch], 'actions')",
            PolicyWarning,
            stacklevel=2,
        )


def _watched(obs: AnyObservation, reads: set[str]) -> AnyObservation:
    """A copy that notes each attribute that is read, and each use of it as a tuple."""

    def noting(name: str) -> Callable[..., Any]:
        def method(self: Any, *args: Any) -> Any:
            reads.add(args[0] if name == "__getattribute__" and args[0] in dir(obs) else name)
            return getattr(type(obs), name)(self, *args)

        return method

    uses = ("__getattribute__", "__getitem__", "__iter__", "__hash__", "__repr__")
    return type(type(obs).__name__, (type(obs),), {name: noting(name) for name in uses})(*obs)


def some_choices(layout: Layout) -> Ints:
    """Rows for trying a policy out: a full crew with each cargo, and every other field at 0."""
    crews = tuple(hand._replace(rolls_left=1) for hand in hands(layout.house) if hand.cargo)
    situation = np.zeros((1, len(layout.sizes) - TURN_FIELDS - layout.has_high), np.int16)
    return rows_of(crews, situation, layout.house).astype(np.int64)


def warn_if_constant(policy: Policy, states: States, probs: Floats) -> None:
    """Learning seldom ends in one move everywhere, and a misread agent often does."""
    chosen = probs[states.legal()[:, Move.KEEP]]
    if not is_function(policy) and len(moves := np.flatnonzero(chosen.any(axis=0))) == 1:
        warnings.warn(
            f"{name_of(policy)!r} plays {Move(moves[0]).name} at every choice. If it has been "
            "trained, check that this env gives what it was trained on, with the same wrappers",
            PolicyWarning,
            stacklevel=3,
        )
