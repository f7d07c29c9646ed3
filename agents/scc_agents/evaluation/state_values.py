"""The exact values of a policy, as arrays to set beside a learner's."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from scc_agents.loading.loading import policy_for
from scc_agents.solving.chain import Chain, action_values
from scc_env.arrays import Bools, Floats
from scc_env.checks import real_number
from scc_env.game.rules import Move
from scc_env.policies.adapting import Agent
from scc_env.policies.tabulated import probs_of
from scc_env.policies.unwrapping import AnyEnv, view_of

_LACKING: Any = None


@dataclass(frozen=True, eq=False)
class Values:
    """A row for each observation on which the agent can act, in the order of their index.

    With `observation="index"` the final observations have rows too, so that row i is for i. Their
    values are 0, and their policy is ROLL. A field is None if an older release pickled these.
    """

    observations: Any  # one batch, as the env gives them
    v: Floats  # (observations,)
    q: Floats  # (observations, actions). An illegal action has the value of ROLL.
    visits: Floats  # (observations,): how often the policy acts there in one of the env's episodes
    is_choice: Bools = _LACKING  # (observations,): whether more than one action is legal
    probs: Floats = _LACKING  # (observations, actions): the policy's probabilities
    start: Floats = _LACKING  # (observations,): the probability that an episode begins there

    @property
    def advantages(self) -> Floats:
        """(observations, actions): A(s, a) = Q(s, a) - V(s). They are 0 at a forced throw."""
        return self.q - self.v[:, None]


def values(policy: Agent | str, env: AnyEnv, gamma: float = 1.0) -> Values:
    """The exact V and Q of a policy, or of `"optimal"`. `gamma` discounts every step.

    They are what a right learner converges to, and so take no account of truncation.

        exact = values("optimal", env, gamma=0.9)
        errors = q_function(exact.observations) - exact.q
    """
    gamma, view = real_number("gamma", gamma, 0, 1), view_of(env)
    table, model = view.table, view.table.exact_model
    probs = probs_of(policy_for(policy, env, gamma), model.states, table)
    q = action_values(model, Chain(model, probs, gamma).values, gamma, probs)
    # To be met, a state must come after no truncation: in effect, another discount.
    visits = Chain(model, probs, 1 - table.variant.truncation).visits

    index = table.index
    rows = index.rows if isinstance(view.space, Discrete) else index.rows[index.live]
    states = model.states.numbers(rows)
    live = states >= 0
    return Values(
        observations=view.show(table.layout.encode(rows)),
        v=np.where(live, (q * probs).sum(axis=1)[states], 0),
        q=np.where(live[:, None], q[states], 0),
        visits=np.where(live, visits[states], 0),
        is_choice=live & (model.states.legal()[states].sum(axis=1) > 1),
        probs=np.where(live[:, None], probs[states], np.eye(table.layout.moves)[Move.ROLL]),
        start=np.where(live, (model.start @ model.first_states())[states], 0),
    )
