"""Writing a policy out in full, and noticing one that cannot be: it is random, or has memory."""

import random
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from scc_env import bots
from scc_env.arrays import Floats, Ints
from scc_env.game.rules import Move
from scc_env.observation import FIELDS, MAX_PLAYERS, TURN_FIELDS, AnyObservation, Layout, flat
from scc_env.policy import (
    Answer,
    Policy,
    PolicyError,
    as_answer,
    ask,
    impure,
    is_function,
    require_fit,
)
from scc_env.states import States

BATCH = 2**16  # rows asked about at once
SECOND_ASKS = (4_000, 20_000)  # at least and at most
SUSPECT_ASKS = 200_000  # for a function that has drawn from a global generator


@dataclass(frozen=True, eq=False, repr=False)
class Tabulated:
    """A policy that is written out in full for some states, and raises in any other."""

    name: str
    states: States
    array: Floats  # (states, moves): the chances

    def __repr__(self) -> str:
        return f"<policy {self.name!r} over {len(self.states):,} states>"

    def __call__(self, observation: AnyObservation) -> Answer:
        layout = self.states.layout
        is_named = hasattr(observation, "_fields")
        row = flat(observation) if is_named else tuple(layout.rows(observation).tolist())
        if (state := self.states.number(row)) < 0:
            self._refuse(row)
        return as_answer(self.array[state].tolist())

    def numbers(self, rows: Ints) -> Ints:
        """The state that each row is."""
        if rows.shape[1] != len(self.states.layout.sizes):
            self._refuse(rows[0].tolist())
        states = self.states.numbers(rows)
        if (states < 0).any():
            self._refuse(rows[states.argmin()].tolist())
        return states

    def chances(self, rows: Ints) -> Floats:
        return self.array[self.numbers(rows)]

    def _refuse(self, row: Any) -> NoReturn:
        layout, situations = self.states.layout, self.states.situations
        seen = layout.named(row) if len(row) == len(layout.sizes) else tuple(row)
        if list(row[TURN_FIELDS : len(row) - layout.has_high]) in situations.tolist():
            raise PolicyError(f"policy {self.name!r} has no move for {seen}")
        raise PolicyError(f"policy {self.name!r} is for another table: it never meets {seen}")


def chances_of(policy: Policy, states: States) -> Floats:
    """Ask a policy about every choice among these states: (states, moves).

    The chance of a move that is not on offer goes to ROLL.
    """
    layout = states.layout
    require_fit(policy, layout)
    if isinstance(policy, Tabulated):
        if policy.states.layout != layout:
            raise PolicyError(
                f"policy {policy.name!r} is for another table: it takes "
                f"{policy.states.layout.space()}, and this one gives {layout.space()}"
            )
        if all(map(np.array_equal, _listed(policy.states), _listed(states))):
            return policy.array
    return (_bot_chances if bots.is_built_in(policy) else _asked)(policy, states)


def _listed(states: States) -> tuple[Ints, Ints]:
    return states.situations, states.questions


def _asked(policy: Policy, states: States) -> Floats:
    layout = states.layout
    offered = states.offered()
    choices = offered[:, 1:].any(axis=1)
    rows = states.rows()[choices]
    chances = np.zeros(offered.shape)
    chances[choices] = _checked_answers(policy, rows, layout)
    chances[:, Move.ROLL] += (chances * ~offered).sum(axis=1) + ~choices
    return np.asarray(chances * offered)


def _bot_chances(bot: Policy, states: States) -> Floats:
    """Our bots mind only their dice, the point and who is to come, so there is little to ask."""
    rounds = states.situations[:, : FIELDS - TURN_FIELDS]
    point, _, _, after = rounds.T
    _, firsts, each = np.unique(point * MAX_PLAYERS + after, return_index=True, return_inverse=True)
    few = States(Layout(states.layout.house), rounds[firsts])
    chances = np.zeros((len(states), states.layout.moves))
    states.by_turn(chances)[..., : few.layout.moves] = few.by_turn(_asked(bot, few))[each]
    chances[states.in_turns :, Move.ROLL] = 1
    return chances


def _checked_answers(policy: Policy, rows: Ints, layout: Layout) -> Floats:
    """Ask about each row, and then about some again. The answers must be the same."""
    generators = getattr(policy, "global_generators", _global_generators)
    before = generators()
    batches = [ask(policy, rows[i : i + BATCH], layout) for i in range(0, len(rows), BATCH)]
    chances = np.vstack(batches)
    if bots.is_built_in(policy) or hasattr(policy, "chances"):
        return chances
    least, most = SECOND_ASKS
    if is_function(policy):  # in another order, which shows up a memory
        count = min(max(len(rows), least), most)
        count = count if before == generators() else SUSPECT_ASKS
        picks = np.random.default_rng(0).integers(len(rows), size=count)
        again = np.array_split(picks, count // least)
    else:  # in the same batch, since a network rounds differently in another
        again = [np.arange(len(batches[0]))] * min(-(-least // len(rows)), 20)
    for picks in again:
        differs = abs(ask(policy, rows[picks], layout) - chances[picks]).max(axis=1) > 1e-6
        if differs.any():
            seen = layout.named(rows[picks[differs.argmax()]].tolist())
            raise impure(policy, f"it gave two answers to {seen}")
    return chances


def _global_generators() -> tuple[object, ...]:
    _, key, *rest = np.random.get_state()  # noqa: NPY002
    return random.getstate(), np.asarray(key).tobytes(), rest
