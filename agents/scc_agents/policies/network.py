"""A trained network as a policy, rebuilt from its weights alone."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import torch
from gymnasium.spaces import MultiDiscrete
from torch import nn

from scc_agents.policies.learned import LearnedPolicy
from scc_agents.policies.thermometer import thermometer
from scc_env.arrays import Floats, Ints
from scc_env.checks import InputError
from scc_env.spaces import layout_of

ACTIVATIONS = (
    *("Tanh", "ReLU", "ReLU6", "LeakyReLU", "ELU", "SELU", "CELU", "GELU", "SiLU", "Mish"),
    *("Sigmoid", "Softplus", "Softsign", "Hardtanh", "Hardswish"),
)
_ROWS_AT_ONCE = 16_384

Layer = tuple[torch.Tensor, torch.Tensor]


@dataclass(frozen=True, eq=False, repr=False)
class Network(LearnedPolicy):
    """It plays greedily, as `predict(deterministic=True)` does. See `sampled` for the other way."""

    layers: tuple[Layer, ...]
    activation: str
    thermometer: bool  # or else one-hot inputs, as SB3 makes by default
    is_actor: bool  # its outputs are the logits of a policy, rather than values
    greedy: bool = True

    @property
    def sampled(self) -> "Network | None":
        """The same network drawing its actions, as in training. A Q-network has no such form."""
        return replace(self, greedy=False) if self.is_actor else None

    def answer(self, observations: Ints) -> Floats:
        starts = range(0, len(observations), _ROWS_AT_ONCE)
        scores = torch.cat([self._scores(observations[i : i + _ROWS_AT_ONCE]) for i in starts])
        if not scores.isfinite().all():
            raise InputError("the network gives NaN or infinity: its training diverged")
        if self.is_actor:
            scores = scores.softmax(dim=1)
        chances = torch.eye(scores.shape[1])[scores.argmax(dim=1)] if self.greedy else scores
        return (chances.double() / chances.double().sum(dim=1, keepdim=True)).numpy()

    def _scores(self, observations: Ints) -> torch.Tensor:
        sizes = self.observation_space.nvec
        if self.thermometer:
            weights, offsets = map(torch.from_numpy, thermometer(tuple(sizes)))
            signal = torch.addmm(offsets, torch.from_numpy(observations).float(), weights).clamp(
                0, 1
            )
        else:
            columns = torch.from_numpy(observations + np.cumsum(sizes) - sizes)
            signal = torch.zeros(len(observations), int(sizes.sum())).scatter_(1, columns, 1.0)
        activation = getattr(nn, self.activation)()
        for weight, bias in self.layers[:-1]:
            signal = activation(nn.functional.linear(signal, weight, bias))
        return nn.functional.linear(signal, *self.layers[-1])


def network_from(
    weights: Mapping[str, torch.Tensor],
    name: str,
    space: MultiDiscrete,
    activation: str | None,
    uses_thermometer: bool,
) -> Network:
    """Copy the layers that choose actions out of an SB3 policy's state dict."""
    is_actor = "action_net.weight" in weights
    stack = r"mlp_extractor\.policy_net\.\d+|action_net" if is_actor else r"q_net\.q_net\.\d+"
    names = [match[1] for key in weights if (match := re.fullmatch(rf"({stack})\.weight", key))]
    layers = tuple(
        (weights[f"{n}.weight"].cpu().float().clone(), weights[f"{n}.bias"].cpu().float().clone())
        for n in names
    )
    inputs = len(thermometer(tuple(space.nvec))[1]) if uses_thermometer else int(space.nvec.sum())
    takes = [weight.shape[1] for weight, _ in layers]
    gives = [weight.shape[0] for weight, _ in layers]
    if [inputs, *gives] != [*takes, layout_of(tuple(space.nvec.tolist())).moves]:
        raise InputError("its weights do not form a network from these observations to its actions")
    activation = activation or ("Tanh" if is_actor else "ReLU")
    return Network(name, space, layers, activation, uses_thermometer, is_actor)
