"""The critic and the policy inside a Stable-Baselines3 model."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from scc_agents.checking.inputs import Learned, call
from scc_env.arrays import Bools, Floats
from scc_env.checks import InputError
from scc_env.policies.recognised import BatchPolicy


def is_model(policy: object) -> bool:
    base = sys.modules.get("stable_baselines3.common.base_class")
    return base is not None and isinstance(policy, base.BaseAlgorithm)


def has_actor(model: Any) -> bool:
    return hasattr(model.policy, "get_distribution")


def critic_of(model: Any) -> tuple[Learned | None, Learned | None]:
    """Its Q function and its V function, of which it has one."""
    network = model.policy

    def asked(function: Any) -> Learned:
        return lambda observations: call(function, _tensors(network, observations))

    if hasattr(network, "q_net"):
        return asked(network.q_net), None
    if hasattr(network, "quantile_net"):
        return lambda batch: call(network.quantile_net, _tensors(network, batch)).mean(axis=1), None
    if hasattr(network, "predict_values") and not hasattr(network, "lstm_actor"):
        return None, asked(network.predict_values)
    raise InputError(f"a {type(model).__name__} has no critic that takes an observation alone")


@dataclass(frozen=True)
class Sampling(BatchPolicy):
    """An actor as it plays in training, which is what its critic values. `predict` is greedy."""

    network: Any

    def answer(self, observations: Any, action_masks: Bools) -> Floats:
        masks = {"action_masks": action_masks} if "Maskable" in type(self.network).__name__ else {}
        tensors = _tensors(self.network, observations)
        with sys.modules["torch"].no_grad():
            distribution = self.network.get_distribution(tensors, **masks)
        return np.asarray(distribution.distribution.probs.cpu(), dtype=np.float64)


def _tensors(network: Any, observations: Any) -> Any:
    return network.obs_to_tensor(observations)[0]
