"""Writing a policy out in full, as its probabilities at every state."""

from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from scc_env import bots
from scc_env.arrays import Floats, Ints
from scc_env.checks import PolicyError, WrongTable
from scc_env.game.rules import Move
from scc_env.observations.actions import Answer, as_answer
from scc_env.observations.layout import TURN_FIELDS, AnyObservation, flat
from scc_env.observations.states import States
from scc_env.policies.pipeline import adapted, blaming
from scc_env.policies.protocol import Policy, PurePolicy
from scc_env.policies.trials import can_meet
from scc_env.table import Table


@dataclass(frozen=True, eq=False, repr=False)
class Tabulated(PurePolicy):
    """A policy that is written out in full for some states, and raises in any other."""

    name: str
    states: States
    array: Floats  # (states, moves): the probabilities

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

    def probs(self, rows: Ints) -> Floats:
        return self.array[self.numbers(rows)]

    def tabulate(self, states: States) -> Floats:
        """Its probabilities at these states, (states, moves). They may be fewer than its own."""
        own = self.states
        if own.layout != states.layout:
            raise WrongTable(
                f"is for another table: it takes {own.layout.space()}, "
                f"and this one gives {states.layout.space()}",
                f"policy {self.name!r}",
            )
        listed = ((each.situations, each.questions) for each in (own, states))
        return self.array if all(map(np.array_equal, *listed)) else states.played(self.probs)

    def _refuse(self, row: Any) -> NoReturn:
        layout, situations = self.states.layout, self.states.situations
        obs = layout.named(row) if len(row) == len(layout.sizes) else tuple(row)
        if list(row[TURN_FIELDS : len(row) - layout.has_high]) in situations.tolist():
            raise PolicyError(f"has no move for {obs}", f"policy {self.name!r}")
        raise WrongTable(f"is for another table: it never meets {obs}", f"policy {self.name!r}")


def probs_of(policy: Policy, states: States, agent_at: Table | None = None) -> Floats:
    """Ask a policy about every choice among these states. The result is (states, moves).

    If they are the agent's states at a table, it is not asked about any that it cannot meet there.
    """
    if isinstance(policy, Tabulated):
        return policy.tabulate(states)
    if bots.is_built_in(policy):
        return bots.tabulate(policy, states)
    fitted = adapted(policy, states.layout)
    if isinstance(policy, PurePolicy):
        with blaming(fitted.name):
            return states.played(policy.probs)

    def answers(rows: Ints) -> Floats:
        if agent_at is None or (met := can_meet(agent_at, rows)).all():
            return fitted.checked_probs(rows)
        probs = np.tile(np.eye(states.layout.moves)[Move.ROLL], (len(rows), 1))
        probs[met] = fitted.checked_probs(rows[met])
        return probs

    return states.played(answers)


def same_table(one: Table, other: Table) -> bool:
    """Whether the settings are equal, and the opponents play alike whatever their names."""
    mine, theirs = ((t.variant.name, t.settings() | {"opponents": ()}) for t in (one, other))
    return mine == theirs and all(
        np.array_equal(a.array, b.array)
        if isinstance(a, Tabulated) and isinstance(b, Tabulated)
        else a == b
        for a, b in zip(one.opponents, other.opponents, strict=True)
    )
