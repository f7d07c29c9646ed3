"""The exact distribution of a policy's undiscounted return."""

from dataclasses import dataclass
from graphlib import TopologicalSorter
from math import lcm
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from scc_agents.loading.loading import policy_for
from scc_agents.solving.chain import Chain
from scc_env.arrays import Floats, Ints
from scc_env.checks import InputError, real_number
from scc_env.exact.given_states import state_probs
from scc_env.exact.model import END
from scc_env.game.rules import SCORES
from scc_env.observations.actions import read_move
from scc_env.observations.encodings import Encoding, Fields
from scc_env.observations.layout import MAX_PLAYERS
from scc_env.policies.adapting import Agent
from scc_env.policies.showing import View
from scc_env.policies.tabulated import probs_of
from scc_env.policies.unwrapping import AnyEnv, view_of

# Returns are added up as whole numbers of 1 / UNITS, which any share of a pot is.
UNITS = lcm(*range(1, MAX_PLAYERS + 1))
ROUNDING = 1e-12  # of a sum of probabilities, relative to it
Histogram = tuple[Ints, Floats]  # returns in rising order, in units, and their probabilities


@dataclass(frozen=True, eq=False, repr=False)
class Distribution:
    """The returns that can occur, in rising order, and the probability of each."""

    returns: Floats
    probs: Floats
    _future: "Future"

    def __repr__(self) -> str:
        figures = f"mean={self.mean:.6f}, std={self.std:.6f}"
        return f"Distribution({figures}, returns from {self.returns[0]:g} to {self.returns[-1]:g})"

    @property
    def mean(self) -> float:
        return float(self.probs @ self.returns)

    @property
    def std(self) -> float:
        return float(np.sqrt(self.probs @ (self.returns - self.mean) ** 2))

    def quantile(self, p: float) -> float:
        """The least return x with P(return ≤ x) ≥ p."""
        p = real_number("p", p, 0, 1)
        place = -1 if p == 1 else self.probs.cumsum()[:-1].searchsorted(p * (1 - ROUNDING))
        return float(self.returns[place])

    def cvar(self, alpha: float) -> float:
        """The conditional value at risk: the mean return of the worst `alpha` of episodes."""
        if (alpha := real_number("alpha", alpha, 0, 1)) == 0:
            return float(self.returns[0])
        worst = np.diff(self.probs.cumsum().clip(max=alpha), prepend=0)
        return float(worst @ self.returns / worst.sum())

    def at(self, observation: Any, action: Any = None) -> "Distribution":
        """The distribution of the return still to come from an observation.

        It is named or in the env's encoding. `action` is played first, and then the policy.
        """
        future = self._future
        if future.is_wrapped and not hasattr(observation, "_fields"):
            raise InputError("the env's wrappers change its observations: pass a named one")
        start = state_probs(future.model, future.encoding, observation)
        probs, moves = future.probs[start.indices], future.probs.shape[1]
        probs = probs if action is None else np.eye(moves)[read_move(action, moves)]
        return future.from_states(start.indices, start.data[:, None] * probs)

    def plot(self, ax: Any = None) -> Any:
        """Draw the probabilities on these matplotlib axes or on new ones, and return the axes.

        Returns that are less than a thousandth as likely as the likeliest are left out.
        """
        from matplotlib import pyplot  # which is slow to load, and not in the light install

        ax = ax or pyplot.subplots()[1]
        shown = self.probs >= self.probs.max() / 1000
        ax.vlines(self.returns[shown], 0, self.probs[shown], linewidth=min(8, 200 / shown.sum()))
        ax.axvline(self.mean, color="black", linestyle="--", label=f"mean {self.mean:.4g}")
        ax.set(xlabel="Return", ylabel="Probability", ylim=(0, None))
        ax.legend()
        return ax


class Future:
    """The distribution of the return from each outcome of an exact model, under a policy.

    Each node's is a mixture of its outcomes', so the nodes are taken from the last to the first.
    """

    def __init__(self, view: View, probs: Floats) -> None:
        model = self.model = view.table.exact_model
        self.probs = probs
        self.is_wrapped = not all(isinstance(step, Encoding) for step in view.maps)
        is_encoded = view.maps and not self.is_wrapped
        self.encoding: Any = view.maps[0] if is_encoded else Fields(view.table)
        outcomes, rewards = Chain(model, probs).outcomes, _in_units(model.rewards)
        ends = np.flatnonzero(model.leads_to == END).tolist()
        self.after: dict[int, Histogram] = {end: (rewards[[end]], np.ones(1)) for end in ends}
        onward, into = outcomes @ model.onward, csr_array(model.onward.T)
        following = {
            node: set(_row(onward, node)[0].tolist()) - {node} for node in range(model.nodes)
        }
        for node in TopologicalSorter(following).static_order():
            # A round that is replayed pays nothing, and only scales the other outcomes up.
            reached, weights = _row(outcomes, node)
            leaves = model.leads_to[reached] != node
            returns, shares = self._mixed(reached[leaves], weights[leaves] / weights[leaves].sum())
            for outcome in _row(into, node)[0].tolist():
                self.after[outcome] = returns + rewards[outcome], shares

    def from_states(self, states: Ints, flows: Floats) -> Distribution:
        """Start with these probabilities, (states, moves), of states at one point of a turn."""
        model, throws, (hands, moves) = self.model, self.model.throws, self.model.throws.keeps.shape
        width, turns = model.endings.shape[0], len(model.states.turns)
        # `steps` lists the endings' rows and their probabilities after 0, 1, 2... more rolls.
        if states[0] >= model.states.in_turns:
            steps = [(model.answer_rows[states - model.states.in_turns], flows)]
        else:
            situations, each = np.unique(states // turns, return_inverse=True)
            rows, steps = len(SCORES) * situations[:, None] + throws.scores, []
            moving = np.zeros((len(situations), hands, moves))
            moving[each, states % hands] = flows
            later = model.states.by_turn(self.probs)[situations, states[0] % turns // hands + 1 :]
            for probs in [*later.swapaxes(0, 1), 0 * moving]:  # No move follows the last throw.
                steps.append((rows, (moving * throws.keeps).sum(axis=2)))
                lying = np.einsum("shm,mhk->sk", moving, throws.after)
                moving = lying[:, :, None] * probs
            steps.append((rows, lying))
        parts: list[Histogram] = []
        for rolls, (endings, weights) in enumerate(steps):
            outcomes = np.bincount(endings.ravel(), weights.ravel(), width) @ model.endings
            if len(reached := outcomes.nonzero()[0]):
                returns, shares = self._mixed(reached, outcomes[reached])
                parts.append((returns - _in_units(rolls * model.roll_cost), shares))
        returns, shares = _summed(parts, np.ones(len(parts)))
        return Distribution(returns[shares > 0] / UNITS, shares[shares > 0], self)

    def _mixed(self, outcomes: Ints, weights: Floats) -> Histogram:
        return _summed([self.after[outcome] for outcome in outcomes.tolist()], weights)


def _summed(parts: list[Histogram], weights: Floats) -> Histogram:
    """The weighted sum of histograms."""
    returns, probs = zip(*parts, strict=True)
    distinct, each = np.unique(np.concatenate(returns), return_inverse=True)
    weighted = np.concatenate(probs) * weights.repeat(list(map(len, probs)))
    return distinct, np.bincount(each, weighted).astype(np.float64)


def _row(matrix: csr_array, row: int) -> tuple[Ints, Floats]:
    entries = slice(*matrix.indptr[row : row + 2])
    return matrix.indices[entries], matrix.data[entries]


def _in_units(rewards: Floats | float) -> Ints:
    return np.rint(np.multiply(rewards, UNITS)).astype(np.int64)


def distribution(policy: Agent | str, env: AnyEnv) -> Distribution:
    """The exact distribution of an episode's undiscounted return. It ignores truncation.

    It takes what `evaluate` takes, and raises `NoExactModel` for a table that is too large.
    """
    view = view_of(env)
    model = view.table.exact_model
    probs = probs_of(policy_for(policy, env), model.states, view.table)
    start = model.start @ model.first_states()
    states = start.nonzero()[0]
    return Future(view, probs).from_states(states, start[states, None] * probs[states])
