"""From an agent of any kind, in any env of ours, to a policy at the bare table.

A plain function gets the named observation. Everything else gets what the env gives.
"""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from inspect import signature
from typing import Any, cast

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete
from numpy.typing import NDArray

from scc_env import bots
from scc_env.arrays import Ints
from scc_env.checks import InputError, PolicyError, PolicyWarning
from scc_env.observations.actions import Answer, as_answer
from scc_env.observations.encodings import encoding_with, same_space
from scc_env.observations.layout import AnyObservation
from scc_env.observations.states import legal_at, rows_of
from scc_env.policies.batched import Batched, BatchPolicy, batched, is_module, is_tianshou
from scc_env.policies.guards import some_choices, warn_if_unnamed
from scc_env.policies.protocol import (
    Adapted,
    Policy,
    PurePolicy,
    RemoteFunction,
    ask,
    is_function,
    is_known_pure,
)
from scc_env.policies.q_tables import ArrayPolicy, DictPolicy, from_pandas
from scc_env.policies.unwrapping import AnyEnv, View, view_in, view_of
from scc_env.variants.spaces import layout_of
from scc_env.words import name_of

Agent = Policy | BatchPolicy | NDArray[Any] | Sequence[Any] | Mapping[Any, Any]
"""What can be evaluated: a function, a model, a torch module, `batched`, an array or a dict."""


class Shown(Adapted):
    """An agent that is handed a table's fields, and is shown them as its own env would."""

    def __init__(self, agent: Any, view: View) -> None:
        self.agent, self.view, self.layout = agent, view, view.table.layout
        self.name, self.observation_space = name_of(agent), self.layout.space()

    def __repr__(self) -> str:
        return f"<policy {self.name!r} on {self.view.space}>"

    def __deepcopy__(self, memo: object) -> "Shown":
        return self  # an env's spec copies its arguments, and the view may hold another env

    @property
    def read_as(self) -> str:
        agent = self.agent
        kind = agent.kind if isinstance(agent, BatchPolicy) else _predictor_kind(agent)
        return f"{kind}, on {self.view.words}"

    def require_fit(self, choices: Ints) -> None:
        if isinstance(self.agent, DictPolicy):
            self.agent.require_fit(self.view.space, self.view.show(self.layout.encode(choices)))

    @property
    def sampled(self) -> "Shown | None":
        """The same network drawing its actions, if it is a loaded one that can."""
        sampled = getattr(self.agent, "sampled", None)
        return Shown(sampled, self.view) if isinstance(sampled, BatchPolicy) else None

    def predict(self, observation: Ints, *, deterministic: bool = True, **memory: Any) -> Any:
        legal, shown = legal_at(observation, self.layout), self.view.show(observation)
        if isinstance(self.agent, BatchPolicy):
            probs = self.agent.answer(shown, legal)
            return probs if self.layout.moves > 2 else probs[:, 1], None
        masks = {"action_masks": legal} if self._masked else {}
        return self.agent.predict(shown, deterministic=deterministic, **masks, **memory)

    @cached_property
    def _masked(self) -> bool:
        return _takes_masks(self.agent)

    def __call__(self, observation: AnyObservation) -> Answer:
        return as_answer(ask(self, self.layout.rows(observation)[None], self.layout)[0].tolist())


def adapt(agent: Agent, env: AnyEnv | View) -> Policy:
    """A policy that plays at the env's table as this agent plays in the env itself.

    A model that was trained on another encoding of the table's observations is shown that one.
    """
    view = view_of(env)
    policy, layout = _recognised(agent, view), view.table.layout
    if not isinstance(policy, BatchPolicy) and not hasattr(policy, "predict"):
        is_ours = is_known_pure(policy) or isinstance(policy, RemoteFunction)
        if callable(policy) and not is_ours and (view.maps or not layout.array_is_named):
            warn_if_unnamed(policy, layout, view.words if view.maps else "a flat array of fields")
        return cast(Policy, policy)
    view = _view_for(policy, view)
    takes_rows = isinstance(policy, PurePolicy) or not isinstance(policy, BatchPolicy)
    if isinstance(policy, Shown) or (takes_rows and not view.maps and not _takes_masks(policy)):
        return cast(Policy, policy)
    return Shown(policy, view)


def read_as(policy: Policy) -> str:
    """How `adapt` read an agent, such as "a torch module, greedy, on features"."""
    if isinstance(policy, Adapted):
        return policy.read_as
    if isinstance(policy, BatchPolicy):
        return f"{policy.kind}, on fields"
    if is_known_pure(policy):
        return "a built-in bot" if bots.is_built_in(policy) else "a policy of scc-env's own"
    if is_function(policy):
        return "a function, on the named observation"
    return f"{_predictor_kind(policy)}, on fields"


def _predictor_kind(model: Any) -> str:
    masks = ", with action masks" if _takes_masks(model) else ""
    return f"{name_of(model)}'s predict(), deterministic{masks}"


def _recognised(agent: Any, view: View) -> Any:
    """The one place that tells agents apart. Functions and `Predictor`s stay as they are."""
    if isinstance(agent, BatchPolicy | PurePolicy | RemoteFunction):
        return agent
    if hasattr(agent, "predict") and not hasattr(agent, "iloc"):
        if _takes(agent.predict, "deterministic", or_any=True):
            return agent
        # As in Keras, scikit-learn and d3rlpy. Keras's own `predict` prints a progress bar.
        return Batched(getattr(agent, "predict_on_batch", agent.predict), None, greedy=True)
    if is_tianshou(agent) and hasattr(policy := getattr(agent, "policy", agent), "compute_action"):
        return batched(policy, "actions")
    if is_module(agent):
        return _module(agent, view)
    if isinstance(agent, Mapping):
        return DictPolicy(agent)
    if hasattr(agent, "iloc"):
        return from_pandas(agent, view.space)
    if isinstance(agent, list) or hasattr(agent, "__array__"):
        return ArrayPolicy(agent, view.space)
    return agent


def _module(module: Any, view: View) -> Any:
    """A network on what the env gives, unless it works only as a function of named fields."""
    network, layout = batched(module, "values"), view.table.layout
    if view.table.variant.too_large(view.table):
        rows = some_choices(layout)
    else:  # an index has numbers only for what the table can give
        states = view.table.variant.states(view.table, view.table.seats, is_agent=True)
        rows = rows_of(states.turns, states.situations[:1], layout.house).astype(np.int64)
    for policy in Shown(network, view), module:
        with suppress(PolicyError):
            ask(policy, rows[-5:], layout)
            return module if policy is module else network
    return network  # whose error says most


def _takes(function: Any, parameter: str, or_any: bool = False) -> bool:
    """With `or_any`, `**kwargs` will do."""
    try:
        parameters = signature(function).parameters
    except (TypeError, ValueError):
        return or_any
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    return parameter in parameters or (or_any and takes_any)


def _takes_masks(policy: Any) -> bool:
    """MaskablePPO is trained under the masks, and without them is another policy."""
    return not isinstance(policy, BatchPolicy) and _takes(policy.predict, "action_masks")


def _view_for(policy: Any, view: View) -> View:
    """The env's view, or another of its table if that is the one that the policy takes."""
    own, actions = getattr(policy, "observation_space", None), getattr(policy, "action_space", None)
    table, name = view.table, name_of(policy)
    if view.masker and (_takes_masks(policy) or getattr(policy, "masked", False)):
        raise PolicyError(
            f"policy {name!r} plays under action masks, and those of {view.masker} are not the "
            "game's own. Write your rule into the policy, and evaluate it without that wrapper"
        )
    normalised = _was_normalised(policy)
    if own is not None and not same_space(own, view.space):
        if (encoding := encoding_with(own, table)) is None:
            raise PolicyError(
                f"policy {name!r} was trained on another env: {_difference(own, view)}"
            )
        view = view_in(encoding, table)
    if actions is not None and actions != Discrete(table.layout.moves):
        raise PolicyError(
            f"policy {name!r} was trained on another env: its actions are {actions}, "
            f"and this table's are {Discrete(table.layout.moves)}"
        )
    if normalised is None and not view.normalised:
        warnings.warn(
            f"policy {name!r} was trained under VecNormalize, and this env has none: "
            "if that scaled its observations, evaluate it on the env that VecNormalize.load gives",
            PolicyWarning,
            stacklevel=2,
        )
    if normalised and not view.normalised:
        raise PolicyError(
            f"policy {name!r} was trained on observations that VecNormalize had scaled: "
            "evaluate it in Python, on the env with those statistics, as VecNormalize.load gives it"
        )
    return view


def _was_normalised(model: Any) -> bool | None:
    """Whether VecNormalize scaled its observations. None if it may have."""
    if isinstance(model, BatchPolicy):
        return getattr(model, "normalised", False)
    if normaliser := getattr(model, "_vec_normalize_env", None):
        return bool(normaliser.norm_obs)
    last, space = getattr(model, "_last_obs", None), getattr(model, "observation_space", None)
    if last is None and isinstance(space, Box):  # loading a model with an env forgets it
        return None if getattr(model, "_last_original_obs", None) is not None else False
    return is_outside(last, space)


def is_outside(observations: object, space: object) -> bool:
    """VecNormalize keeps the space as it was, but what it gives soon leaves it."""
    if not isinstance(observations, np.ndarray) or not isinstance(space, Box):
        return False
    return bool((observations < space.low - 1e-3).any() or (observations > space.high + 1e-3).any())


def _difference(own: Any, view: View) -> str:
    """Why a policy's observations are not these."""
    spaces, here = f"it takes {own}, and this one gives {view.space}", view.table.layout
    if isinstance(own, Discrete):
        return f"it has {own.n:,} states, and this env gives {view.space} (see observation='index')"
    if not isinstance(own, MultiDiscrete):
        return f"{spaces}. If it was trained under wrappers, evaluate it on the env in them"
    with suppress(InputError):
        there = layout_of(tuple(own.nvec.ravel().tolist()))
        houses = zip(there.house._fields, there.house, here.house, strict=True)
        causes = [f"{name}={x!r}, not {y!r}" for name, x, y in houses if x != y]
        if there.kind is not here.kind:
            causes.append(f"{there.kind.__name__}s, not {here.kind.__name__}s")
        elif replace(there, house=here.house) != here:
            causes.append("another length or number of players")
        return f"its table had {' and '.join(causes) or 'no wrappers'} ({spaces})"
    return spaces
