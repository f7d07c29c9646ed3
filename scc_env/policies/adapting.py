"""From an agent of any kind, in any env of ours, to a policy at the bare table."""

from dataclasses import replace
from typing import Any, cast

from scc_env import bots
from scc_env.policies.kinds import recognise
from scc_env.policies.pipeline import Pipeline, adapted, blaming
from scc_env.policies.protocol import Adapted, Policy, PurePolicy
from scc_env.policies.recognised import BatchPolicy
from scc_env.policies.showing import View, view_for
from scc_env.policies.unwrapping import AnyEnv, view_of
from scc_env.words import name_of

Agent = Any
"""Anything that a row of `kinds.ADAPTERS` reads: a function, a model, a module or a table."""


def adapt(agent: Agent, env: AnyEnv | View) -> Policy:
    """A policy that plays at the env's table as this agent plays in the env itself."""
    view = view_of(env)
    if isinstance(agent, Adapted):
        return adapted(agent, view.table.layout)
    is_ours = isinstance(agent, PurePolicy) or bots.is_built_in(agent)
    if is_ours and not isinstance(agent, BatchPolicy):
        return cast(Policy, agent)
    with blaming(name_of(agent)):
        recognised = recognise(agent, view)
        view = view_for(recognised, view)
    if recognised.masked is None and recognised.output != "probs":
        recognised = replace(recognised, masked=view.masked)
    if is_ours and not view.maps:
        return cast(Policy, agent)
    return Pipeline(agent, recognised, view.table.layout, view)


def read_as(policy: Policy) -> str:
    """How `adapt` read an agent, such as "a torch module, greedy, on features"."""
    if isinstance(policy, Adapted):
        return policy.read_as
    if isinstance(policy, BatchPolicy):
        return f"{policy.kind}, on fields"
    return "a built-in bot" if bots.is_built_in(policy) else "a policy of scc-env's own"
