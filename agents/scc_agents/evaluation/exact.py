"""Evaluating a policy exactly: its value, its regret, and the choices that cause the regret."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from scc_agents.evaluation.fixes import Fix, find_fixes
from scc_agents.io.display import Rows, html_table
from scc_agents.loading.loading import policy_for
from scc_agents.solving.chain import Chain
from scc_agents.solving.ordering import best_first, first_best
from scc_agents.solving.solver import solve
from scc_env import PolicyError
from scc_env.arrays import Floats, Ints
from scc_env.game.rules import Move
from scc_env.observations.layout import AnyObservation
from scc_env.policies.adapting import Agent, read_as
from scc_env.policies.guards import warn_if_constant
from scc_env.policies.protocol import Adapted
from scc_env.policies.recognised import Transcript
from scc_env.policies.tabulated import probs_of
from scc_env.policies.unwrapping import AnyEnv, table_of
from scc_env.table import Table

ROUNDING = 1e-9


@dataclass(frozen=True)
class Mistake:
    """A choice at which a policy gives value up."""

    observation: AnyObservation
    visits: float  # how often the policy meets this choice in an episode, replays included
    cost: float  # its part of the regret
    keep_chance: float  # what the policy does
    should_keep: bool
    move: Move = Move.ROLL  # the wrong move, or the one that costs most
    chance: float = 1.0  # that the policy makes it
    best: Move = Move.KEEP


@dataclass(frozen=True)
class Seat:
    """How a policy fares in one seat.

    `win` (alone in first place) and `tie` (sharing it) are for a whole match or race, and else
    for the first round. `chips` is the mean gain from a pot, at an ante of 1.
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

    read_as = ""  # how the agent was read, such as "a torch module, greedy, on features"
    transcript: Transcript | None = None  # a language model's prompts and replies

    def __init__(self, table: Table, probs: Floats, gamma: float = 1.0, read_as: str = "") -> None:
        self.table, self.probs, self.gamma, self.read_as = table, probs, gamma, read_as
        self.optimal = solve(table, gamma).value
        self.value = self._chain.value
        if not self.value <= self.optimal + ROUNDING:
            raise PolicyError(
                f"the policy's value comes to {self.value:.6f}, and the optimum is "
                f"{self.optimal:.6f}: its answers are not probabilities"
            )
        self.regret = max(self.optimal - self.value, 0.0)

    @property
    def unreadable(self) -> float:
        """The share of a language model's replies that made no clear move, and count as ROLL."""
        return self.transcript.unreadable if self.transcript else 0.0

    def __repr__(self) -> str:
        figures = f"value={self.value:.6f}, optimal={self.optimal:.6f}, regret={self.regret:.6f}"
        figures += f", unreadable={self.unreadable:.4f}" if self.transcript else ""
        return f"Evaluation({figures})"

    def _repr_html_(self) -> str:
        figures = {"value": self.value, "optimal": self.optimal, "regret": self.regret}
        gap = self.table.variant.units.gap(self.regret)
        how = f", read as {self.read_as}" if self.read_as else ""
        return html_table([figures], f"Exactly {gap} from optimal{how}")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_chain"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Release 1.1.0 pickled `probs` under the name `chances`.
        vars(self).update({"probs" if name == "chances" else name: x for name, x in state.items()})

    @cached_property
    def _chain(self) -> Chain:  # it holds a factorised matrix, which cannot be pickled
        return Chain(self.table.exact_model, self.probs, self.gamma)

    @cached_property
    def visits(self) -> Floats:
        """How often each of the table's states is met in an episode."""
        return self._chain.visits

    @cached_property
    def costs(self) -> Floats:
        """What each of the table's states adds to the regret."""
        losses = solve(self.table, self.gamma).losses
        return np.asarray(self.visits * np.einsum("sm,sm->s", self.probs, losses))

    @cached_property
    def mistakes(self) -> Rows[Mistake]:
        """Every choice that loses value, costliest first. The costs add up to the regret.

        Mistakes of equal cost are listed in the order of the table's states.
        """
        return self.costliest(None)

    def costliest(self, count: int | None) -> Rows[Mistake]:
        """The first so many of `mistakes`, without the work of listing the rest."""
        wrong = np.flatnonzero(self.costs > 0)
        return self.mistakes_at(wrong[best_first(self.costs[wrong])][:count])

    def mistakes_at(self, wrong: Ints) -> Rows[Mistake]:
        """The mistakes at these states, which are numbered as in `costs`."""
        best, probs = solve(self.table, self.gamma), self.probs[wrong]
        moves = first_best(probs * best.losses[wrong])
        right = best.policy.array[wrong].argmax(axis=1)
        columns = (
            self.table.layout.each_named(best.policy.states.rows()[wrong]),
            self.visits[wrong].tolist(),
            self.costs[wrong].tolist(),
            probs[:, Move.KEEP].tolist(),
            (right == Move.KEEP).tolist(),
            map(Move, moves.tolist()),
            probs[np.arange(len(wrong)), moves].tolist(),
            map(Move, right.tolist()),
        )
        return Rows(map(Mistake, *columns))

    @cached_property
    def fixes(self) -> Rows[Fix]:
        """Up to three changes that a person can say, each the best on top of the one before."""
        return Rows(find_fixes(self.table, self.probs, self.gamma))

    @cached_property
    def seats(self) -> Rows[Seat]:
        """One entry for each seat that the agent can get, in throwing order."""
        model = self.table.exact_model
        counted = self._chain if self.gamma == 1 else Chain(model, self.probs)
        return Rows(self._seat(seat, opening, counted) for seat, opening in model.starts.items())

    def _seat(self, seat: int, opening: int, counted: Chain) -> Seat:
        table, model = self.table, self.table.exact_model
        start = 1.0 * (np.arange(model.nodes) == opening)
        rounds, first = (x[: model.openings.shape[0]] for x in (counted.node_visits(start), start))
        judged = rounds if table.variant.judged_whole else first
        scores = (judged @ model.openings)[:, None] * counted.odds.scores  # (situations, SCORES)
        win, tie = np.tensordot(scores, model.firsts).tolist() if table.opponents else (None, None)
        value = float(self._chain.values[opening])
        optimal = solve(table, self.gamma).seat_values[seat]
        chips = table.variant.chips(table, float(counted.values[opening]), float(rounds.sum()))
        bust = float(scores[:, 0].sum() / scores.sum())
        return Seat(seat, value, optimal, max(optimal - value, 0.0), bust, win, tie, chips)


def evaluate(policy: Agent | str, env: AnyEnv, gamma: float = 1.0) -> Evaluation:
    """Evaluate an agent, or any source that `load` takes. `gamma` discounts every step.

    Raises `NoExactModel` for a table that cannot be solved, and `PolicyError` for a policy that
    is broken, random or has memory. `simulate` serves where those cannot be helped.
    """
    table = table_of(env)
    states, player = table.exact_model.states, policy_for(policy, env, gamma)
    result = Evaluation(table, probs_of(player, states, table), gamma, read_as(player))
    result.transcript = player.transcript if isinstance(player, Adapted) else None
    if result.regret > ROUNDING:
        warn_if_constant(player, states, result.probs)
    return result
