"""From an agent of any kind, in any env of ours, to a policy at the bare table.

A plain function gets the named observation. Everything else gets what the env gives.
"""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from inspect import isfunction, signature
from typing import Any, cast

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete
from numpy.typing import NDArray

from scc_env.arrays import Ints
from scc_env.checks import InputError, PolicyError
from scc_env.game.rules import FULL_CREW
from scc_env.observations.actions import Answer, as_answer
from scc_env.observations.encodings import encoding_with, same_space
from scc_env.observations.layout import TURN_FIELDS, AnyObservation, Layout
from scc_env.observations.states import legal_at
from scc_env.policies.batched import BatchPolicy, batched, is_module, is_tianshou
from scc_env.policies.protocol import Policy, ask
from scc_env.policies.q_tables import ArrayPolicy, DictPolicy
from scc_env.policies.unwrapping import AnyEnv, View, view_in, view_of
from scc_env.variants.spaces import layout_of
from scc_env.words import name_of

Agent = Policy | BatchPolicy | NDArray[Any] | Sequence[Any] | Mapping[Any, Any]
"""Whatever can be graded: a function, a model, a torch module, `batched`, an array or a dict."""


class Shown:
    """An agent that is handed a table's fields, and is shown them as its own env would."""

    def __init__(self, agent: Any, view: View) -> None:
        self.agent, self.view, self.layout = agent, view, view.table.layout
        self.name, self.observation_space = name_of(agent), self.layout.space()
        self._masked = not isinstance(agent, BatchPolicy) and _takes_masks(agent)

    def __repr__(self) -> str:
        return f"<policy {self.name!r} on {self.view.space}>"

    def __deepcopy__(self, memo: object) -> "Shown":
        return self  # an env's spec copies its arguments, and the view may hold another env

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

    def __call__(self, observation: AnyObservation) -> Answer:
        return as_answer(ask(self, self.layout.rows(observation)[None], self.layout)[0].tolist())


def adapt(agent: Agent, env: AnyEnv | View) -> Policy:
    """A policy that plays at the env's table as this agent plays in the env itself.

    A model that was trained on another form of the table's observations is shown that form.
    """
    view = view_of(env)
    policy = _in_batches(agent, view)
    if not isinstance(policy, BatchPolicy) and not hasattr(policy, "predict"):
        if view.maps and callable(policy):
            _warn_if_unnamed(policy, view)
        return cast(Policy, policy)
    view = _view_for(policy, view)
    takes_fields = hasattr(policy, "probs" if isinstance(policy, BatchPolicy) else "predict")
    if isinstance(policy, Shown) or (takes_fields and not view.maps and not _takes_masks(policy)):
        return cast(Policy, policy)
    return Shown(policy, view)


def _in_batches(agent: Any, view: View) -> Any:
    """Arrays, dicts and torch modules as batch policies. The rest stay as they are."""
    if hasattr(agent, "predict") or isinstance(agent, BatchPolicy):
        return agent
    if is_tianshou(agent) and hasattr(policy := getattr(agent, "policy", agent), "compute_action"):
        return batched(policy, "actions")
    if is_module(agent) and not _takes_named(agent, view.table.layout):
        return batched(agent, "values")  # greedy, as predict() is, whatever its outputs are
    if isinstance(agent, Mapping):
        return DictPolicy(agent)
    if isinstance(agent, list) or hasattr(agent, "__array__"):
        return ArrayPolicy(agent, view.space)
    return agent


def _a_choice(layout: Layout) -> list[int]:
    row = [FULL_CREW, 1, 2] + [0] * (len(layout.sizes) - TURN_FIELDS)
    return [*row[:-1], 1] if layout.has_high else row


def _takes_named(module: Any, layout: Layout) -> bool:
    with suppress(PolicyError):
        return ask(module, np.array([_a_choice(layout)]), layout) is not None
    return False


def _warn_if_unnamed(function: Any, view: View) -> None:
    """`lambda s: q[s].argmax()` expects what the env gives. A defaultdict would not even fail."""
    obs, uses = view.table.layout.named(_a_choice(view.table.layout)), set()

    class Watched(type(obs)):  # type: ignore[misc]
        def __getattribute__(self, name: str) -> Any:
            uses.add("name" if name in obs._fields else "")
            return super().__getattribute__(name)

        def __hash__(self) -> int:
            uses.add("key")
            return hash(obs)

    if isfunction(getattr(function, "__wrapped__", function)):
        try:
            function(Watched(*obs))
        except (Exception, SystemExit):
            uses.add("key")
    if uses - {""} == {"key"}:
        warnings.warn(
            f"{name_of(function)!r} is a plain function, so it gets the named observation, and not "
            "what this env gives. For that, pass the array or dict itself, or batched(...)",
            stacklevel=2,
        )


def _takes_masks(policy: Any) -> bool:
    """MaskablePPO is trained under the masks, and without them is another policy."""
    with suppress(AttributeError, TypeError, ValueError):
        return "action_masks" in signature(policy.predict).parameters
    return False


def _view_for(policy: Any, view: View) -> View:
    """The env's view, or another of its table if that is the one that the policy takes."""
    own, actions = getattr(policy, "observation_space", None), getattr(policy, "action_space", None)
    table, name = view.table, name_of(policy)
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
    if _was_normalised(policy) and not view.normalised:
        raise PolicyError(
            f"policy {name!r} was trained on observations that VecNormalize had scaled: grade it "
            "in Python, on the env with those statistics, as VecNormalize.load gives it"
        )
    return view


def _was_normalised(model: Any) -> bool:
    if normaliser := getattr(model, "_vec_normalize_env", None):
        return bool(normaliser.norm_obs)
    return bool(getattr(model, "normalised", False)) or is_outside(
        getattr(model, "_last_obs", None), getattr(model, "observation_space", None)
    )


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
        return f"{spaces}. If it was trained under wrappers, grade it on the env in them"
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
