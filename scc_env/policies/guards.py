"""Checks that a policy's answers depend on the observation alone."""

import random
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from inspect import isclass, iscode, isfunction, ismethod, ismodule
from types import CodeType
from typing import Any

import numpy as np

from scc_env.arrays import Floats, Ints
from scc_env.checks import ImpurePolicy, PolicyWarning
from scc_env.game.rules import Move
from scc_env.observations.states import States
from scc_env.policies.protocol import Adapted, Policy
from scc_env.policies.recognised import BatchPolicy
from scc_env.words import name_of

SECOND_ASKS = (4_000, 20_000)  # An agent is asked again at least and at most so many times.
SUSPECT_ASKS = 200_000  # So many, if it has drawn from a generator.
GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
ASKED_ALONE = 24  # choices of a batch, which are also asked about one at a time


def impure(sign: str) -> ImpurePolicy:
    """The error for a policy that has shown this sign of being random or having memory."""
    return ImpurePolicy(
        f"is random or has memory ({sign})",
        advice="for an exact value, have it return its probability of KEEP from the observation "
        "alone. Otherwise use simulate()",
    )


def second_asks(count: int, in_batches: bool, is_suspect: bool) -> Iterator[Ints]:
    """Which of so many choices to ask about again, in rounds that each hold a choice only once.

    Another order shows up a memory. A batch keeps its order, since a network's rounding may not.
    """
    least, most = SECOND_ASKS
    wanted = SUSPECT_ASKS if is_suspect else min(max(count, least), most)
    generator = np.random.default_rng(0)
    for _ in range(min(-(-wanted // count), 20 if in_batches else SUSPECT_ASKS)):
        yield np.arange(count) if in_batches else generator.permutation(count)[:wanted]


def asked_alone(probs: Floats) -> Ints:
    """Which choices of a batch to ask about one at a time. A rare move is as likely as any."""
    moves = probs.argmax(axis=1)
    weights = 1 / np.bincount(moves)[moves]
    size = min(ASKED_ALONE, len(probs))
    return np.random.default_rng(0).choice(len(probs), size, False, weights / weights.sum())


def watch_generators(agent: object) -> Callable[[], bool]:
    """A function that tells whether a global generator, or one that the agent holds, has moved."""
    held = [each for each in reachable(agent, depth=3) if type(each) in GENERATORS]

    def states() -> list[object]:
        _, key, *rest = np.random.get_state()  # noqa: NPY002
        return [random.getstate(), np.asarray(key).tobytes(), rest, *map(_state, held)]

    before = states()
    return lambda: states() != before


def _state(generator: Any) -> object:
    if isinstance(generator, random.Random):
        return generator.getstate()
    is_legacy = isinstance(generator, np.random.RandomState)
    return str(generator.get_state()[2] if is_legacy else generator.bit_generator.state)


def reachable(thing: Any, depth: int) -> Iterator[Any]:
    """A thing, and to this depth its attributes or the variables and constants that it uses."""
    yield thing
    if depth and not ismodule(thing) and not isclass(thing):
        parts = [*getattr(thing, "__dict__", {}).values()]
        if ismethod(thing):
            parts = [thing.__self__, thing.__func__]
        elif isinstance(thing, partial):
            parts = [thing.func, *thing.args, *thing.keywords.values()]
        elif isfunction(thing):
            parts = [*(thing.__defaults__ or ()), *(thing.__kwdefaults__ or {}).values()]
            with suppress(ValueError):  # It may use a variable that has no value yet.
                parts += [cell.cell_contents for cell in thing.__closure__ or ()]
            for code in _with_inner(thing.__code__):
                parts += [*code.co_consts, *map(thing.__globals__.get, code.co_names)]
        for part in parts:
            yield from reachable(part, depth - 1)


def _with_inner(code: CodeType) -> list[CodeType]:
    """A function's code, with that of the comprehensions and functions inside it."""
    return [code, *(each for part in filter(iscode, code.co_consts) for each in _with_inner(part))]


def warn_if_constant(policy: Policy, states: States, probs: Floats) -> None:
    """Warn of a model or a table that makes one move everywhere, as learning seldom ends so."""
    chosen = probs[states.legal()[:, Move.KEEP]]
    is_learned = isinstance(policy, BatchPolicy) or (
        isinstance(policy, Adapted) and not policy.is_function and not policy.transcript
    )
    if is_learned and len(moves := np.flatnonzero(chosen.any(axis=0))) == 1:
        warnings.warn(
            f"{name_of(policy)!r} plays {Move(moves[0]).name} at every choice. If it has been "
            "trained, check that this env gives what it was trained on, with the same wrappers",
            PolicyWarning,
            stacklevel=3,
        )
