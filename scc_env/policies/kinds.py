"""Step 1, recognising an agent. `ADAPTERS` is the only place that tells kinds of agent apart."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from inspect import signature
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from scc_env import bots
from scc_env.checks import PolicyError
from scc_env.policies import q_tables
from scc_env.policies.asking import is_module, with_tensors
from scc_env.policies.declared import Declared
from scc_env.policies.recognised import BatchPolicy, Form, Recognised
from scc_env.policies.showing import View
from scc_env.words import name_of

BATCHES_ONLY = (Form.BATCH_OF_ONE, Form.BATCH)
ONE_OR_MANY = (Form.ONE, *BATCHES_ONLY)


class SelfRecognising(ABC):
    """An agent of our own from a higher layer, such as a language model, which describes itself."""

    @abstractmethod
    def recognised(self, view: View) -> Recognised: ...


def _declared(agent: Declared, view: View) -> Recognised:
    """A function is called as the user says. A table or a model keeps its own way of answering."""
    function = agent.function
    if callable(function) and not isinstance(function, BatchPolicy):
        kind = "a batched function" if agent.takes_batch else "a function of one observation"
        forms = BATCHES_ONLY if agent.takes_batch else (Form.ONE,)
        kind = "a torch module" if is_module(function) else kind
        inner = Recognised(kind, with_tensors(function), forms)
    else:
        inner = recognise(function, view)
    settled = replace(inner, masked=agent.masked, normalised=bool(inner.normalised), check=None)
    if isinstance(function, BatchPolicy):  # Whatever it computes, it answers with probabilities.
        return replace(settled, greedy=agent.greedy)
    how = "greedy" if agent.greedy else f"drawing from its {agent.output}"
    how = "giving actions" if agent.output == "actions" else how
    kind = f"{inner.kind.partition(',')[0]}, {how}"
    return replace(settled, kind=kind, output=agent.output, greedy=agent.greedy)


def _our_model(model: BatchPolicy, view: View) -> Recognised:
    return Recognised(
        *(model.kind, model.answer, BATCHES_ONLY, "probs"),
        greedy=False,
        masked=getattr(model, "masked", False),
        takes_masks=True,
        pure=True,
        space=getattr(model, "observation_space", None),
        action_space=getattr(model, "action_space", None),
        normalised=getattr(model, "normalised", False),
    )


def _like_sb3(model: Any, view: View) -> Recognised:
    """MaskablePPO is trained under action masks, and without them is another policy."""
    masked = _takes(model.predict, "action_masks")
    kind = f"{name_of(model)}'s predict(), deterministic{', with action masks' * masked}"
    return Recognised(
        *(kind, partial(_predict, model), ONE_OR_MANY, "keep"),
        masked=masked,
        takes_masks=masked,
        remembers=True,
        space=getattr(model, "observation_space", None),
        action_space=getattr(model, "action_space", None),
        normalised=_was_normalised(model),
    )


def _predict(model: Any, observations: Any, **options: Any) -> Any:
    return model.predict(observations, deterministic=True, **options)


def _predictor(model: Any, view: View) -> Recognised:
    """Recognise a model with `predict`, or Keras's `predict_on_batch`, which prints no bar."""
    method = "predict_on_batch" if hasattr(model, "predict_on_batch") else "predict"
    kind = f"{type(model).__name__}'s predictions, greedy"
    return Recognised(kind, partial(_call_method, model, method), ONE_OR_MANY)


def _call_method(model: Any, method: str, observations: Any) -> Any:
    return with_tensors(getattr(model, method))(observations)


def _tianshou(agent: Any, view: View) -> Recognised:
    act = partial(_tianshou_actions, getattr(agent, "policy", agent))
    return Recognised("a Tianshou policy, giving actions", act, BATCHES_ONLY, "actions")


def _tianshou_actions(policy: Any, observations: Any) -> Any:
    batch = sys.modules["tianshou.data"].Batch(obs=observations, info={})
    return with_tensors(policy)(batch).act


def _module(module: Any, view: View) -> Recognised:
    return Recognised("a torch module, greedy", with_tensors(module), (*ONE_OR_MANY, Form.NAMED))


def _function(function: Any, view: View) -> Recognised:
    return Recognised("a function", function, (Form.NAMED, Form.ONE), "keep")


def _is_like_sb3(agent: Any) -> bool:
    return hasattr(agent, "predict") and _takes(agent.predict, "deterministic", or_any=True)


def _is_tianshou(agent: Any) -> bool:
    is_theirs = any(kind.__module__.startswith("tianshou.") for kind in type(agent).__mro__)
    return is_theirs and hasattr(getattr(agent, "policy", agent), "compute_action")


# Each row has a test and an adapter. The first row whose test passes reads the agent.
ADAPTERS: tuple[tuple[Callable[[Any], bool], Callable[[Any, View], Recognised]], ...] = (
    (lambda agent: isinstance(agent, Declared), _declared),
    (lambda agent: isinstance(agent, SelfRecognising), lambda agent, view: agent.recognised(view)),
    (lambda agent: isinstance(agent, BatchPolicy), _our_model),
    (lambda agent: hasattr(agent, "iloc"), q_tables.from_pandas),
    (_is_like_sb3, _like_sb3),
    (lambda agent: hasattr(agent, "predict"), _predictor),
    (_is_tianshou, _tianshou),
    (is_module, _module),
    (lambda agent: isinstance(agent, Mapping), q_tables.from_dict),
    (lambda agent: isinstance(agent, list) or hasattr(agent, "__array__"), q_tables.from_array),
    (callable, _function),
)


def _adapter_for(agent: Any) -> Callable[[Any, View], Recognised] | None:
    return next((adapter for fits, adapter in ADAPTERS if fits(agent)), None)


def recognise(agent: Any, view: View) -> Recognised:
    """Describe an agent that plays in an env with this view. Raises if it is of no known kind."""
    if (adapter := _adapter_for(agent)) is None:
        raise PolicyError(
            f"is a function, an object with predict(), a module or a table, not {agent!r:.80}",
            subject="an agent",
            advice="name the method that chooses its action, as in single(agent.act). "
            "scc_agents.load turns a name or a path into an agent",
        )
    return adapter(agent, view)


def is_agent(thing: Any) -> bool:
    """Whether any adapter reads this."""
    return _adapter_for(thing) is not None


def is_users_code(agent: Any) -> bool:
    """Whether an agent is a user's function or object, as against a network or a table."""
    is_ours = bots.is_built_in(agent)
    return not is_ours and _adapter_for(agent) in (_function, _like_sb3, _predictor)


def is_bare_module(agent: Any) -> bool:
    """Whether this is a torch module that does not say what it gives, and so is read greedily."""
    return _adapter_for(agent) is _module


def _takes(function: Any, parameter: str, or_any: bool = False) -> bool:
    """Whether a function has this parameter. With `or_any`, `**kwargs` counts too."""
    try:
        parameters = signature(function).parameters
    except (TypeError, ValueError):
        return or_any
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    return parameter in parameters or (or_any and takes_any)


def _was_normalised(model: Any) -> bool | None:
    """Whether VecNormalize scaled a live model's observations, or None if it may have."""
    if normaliser := getattr(model, "_vec_normalize_env", None):
        return bool(normaliser.norm_obs)
    last, space = getattr(model, "_last_obs", None), getattr(model, "observation_space", None)
    if last is None and isinstance(space, Box):  # Loading a model with an env forgets them.
        return None if getattr(model, "_last_original_obs", None) is not None else False
    return is_outside(last, space)


def is_outside(observations: object, space: object) -> bool:
    """Whether observations lie outside their Box, as those that VecNormalize has scaled do."""
    if not isinstance(observations, np.ndarray) or not isinstance(space, Box):
        return False
    return bool((observations < space.low - 1e-3).any() or (observations > space.high + 1e-3).any())
