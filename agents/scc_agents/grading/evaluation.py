"""Grading a policy exactly: its value, its regret, and the choices that the regret comes from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scc_agents.solving.solver import Chain, solve
from scc_env import bots
from scc_env.arrays import Floats
from scc_env.exact import model_of
from scc_env.observation import AnyObservation, named
from scc_env.policy import CHOICES, Policy, keep_array
from scc_env.table import Table
from scc_env.unwrap import table_of


@dataclass(frozen=True)
class Mistake:
    observation: AnyObservation
    visits: float  # how often the policy meets this choice in an episode, replays included
    cost: float  # its part of the regret
    keep_chance: float  # what the policy does
    should_keep: bool


@dataclass(frozen=True)
class Seat:
    """How a policy fares in one seat.

    `win` (alone in first place) and `tie` (sharing it) are for a pot's first round or for a whole
    match. `chips` is the mean gain from a pot, at an ante of 1 with everyone staying in.
    """

    seat: int
    value: float
    optimal: float
    regret: float
    bust: float
    win: float | None
    tie: float | None
    chips: float | None


class Evaluation:
    """Values are mean rewards for an episode, and `regret` is `optimal - value`."""

    def __init__(self, table: Table, keep: Floats) -> None:
        self._table = table
        self._keep = keep
        self._model = model_of(table)
        self._best = solve(table)
        self._chain = Chain(self._model, keep)
        self.value = self._chain.value
        self.optimal = self._best.value
        self.regret = max(self.optimal - self.value, 0.0)

    def __repr__(self) -> str:
        figures = f"value={self.value:.6f}, optimal={self.optimal:.6f}, regret={self.regret:.6f}"
        return f"Evaluation({figures})"

    @cached_property
    def visits(self) -> Floats:
        """How often each choice is met in an episode, shaped like a keep array."""
        turns: Floats = self._chain.visits(self._model.start) @ self._model.openings
        return turns[:, None, None] * self._chain.odds.choices

    @cached_property
    def costs(self) -> Floats:
        """What each choice adds to the regret, shaped like a keep array."""
        gain = self._best.action_values.keep_gain
        return self.visits * np.where(gain > 0, (1 - self._keep) * gain, self._keep * -gain)

    @cached_property
    def mistakes(self) -> list[Mistake]:
        """Every choice that loses value, costliest first. The costs add up to the regret."""
        return self.costliest(None)

    def costliest(self, count: int | None) -> list[Mistake]:
        costs = self.costs.ravel()
        wrong = np.flatnonzero(costs > 0)
        mistakes = []
        for index in wrong[np.argsort(-costs[wrong], kind="stable")][:count].tolist():
            situation, choice = divmod(index, len(CHOICES))
            mistakes.append(
                Mistake(
                    named([*CHOICES[choice], *self._model.situations[situation].tolist()]),
                    visits=float(self.visits.flat[index]),
                    cost=float(costs[index]),
                    keep_chance=float(self._keep.flat[index]),
                    should_keep=bool(self._best.policy.keep.flat[index]),
                )
            )
        return mistakes

    @cached_property
    def seats(self) -> list[Seat]:
        """One entry for each seat that the agent can get, in throwing order."""
        return [self._seat(seat, opening) for seat, opening in self._model.starts.items()]

    def _seat(self, seat: int, opening: int) -> Seat:
        table, model, chain = self._table, self._model, self._chain
        start = np.zeros(model.openings.shape[0])
        start[opening] = 1
        visits = chain.visits(start)
        rounds = visits if table.game == "match" else start
        scores = (rounds @ model.openings)[:, None] * chain.odds.scores
        value, optimal = float(chain.values[opening]), self._best.seat_values[seat]
        win = tie = chips = None
        if table.game != "solo":
            win = float((rounds @ chain.payouts)[model.payouts == 1].sum())
            tie = float((scores * model.tied).sum())
        if table.game == "pot":
            # Who wins a riding pot does not depend on how long it rode. Playoffs are free.
            antes = float(visits.sum()) if table.ties == "ride" else 1.0
            chips = antes * (table.players * value - 1)
        bust = float(scores[:, 0].sum() / scores.sum())
        return Seat(seat, value, optimal, max(optimal - value, 0.0), bust, win, tie, chips)


def evaluate(policy: Policy | str, env: object) -> Evaluation:
    """Grade a policy, or a bot by name, exactly. Raises `NoExactModel` if that cannot be done."""
    table = table_of(env)
    policy = bots.get(policy) if isinstance(policy, str) else policy
    return Evaluation(table, keep_array(policy, model_of(table).situations, table.space))
