"""A trained network as a policy, rebuilt from its weights alone."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Discrete, MultiDiscrete, Space, flatdim
from torch import nn

from scc_agents.loading.learned import LearnedPolicy
from scc_env.arrays import Bools, Floats
from scc_env.checks import InputError, PolicyError
from scc_env.observations.features import thermometer
from scc_env.variants.spaces import layout_of

ACTIVATIONS = (
    *("Tanh", "ReLU", "ReLU6", "LeakyReLU", "ELU", "SELU", "CELU", "GELU", "SiLU", "Mish"),
    *("Sigmoid", "Softplus", "Softsign", "Hardtanh", "Hardswish"),
)
_ROWS_AT_ONCE = 16_384
_ACTOR = r"mlp_extractor\.policy_net\.\d+|action_net"
_CRITIC = r"q_net\.q_net\.\d+|quantile_net\.quantile_net\.\d+"

Layer = tuple[torch.Tensor, torch.Tensor]


@dataclass(frozen=True, eq=False, repr=False)
class Network(LearnedPolicy):
    """A saved MLP that plays greedily, as `predict(deterministic=True)` does. See `sampled`."""

    layers: tuple[Layer, ...]
    activation: str
    thermometer: bool  # or else one-hot inputs, as SB3 makes by default
    is_actor: bool  # its outputs are the logits of a policy, rather than values
    greedy: bool = True
    masked: bool = False  # it was trained to choose among the legal moves
    normalised: bool | None = False  # by VecNormalize. None if its observations may have been.

    @property
    def kind(self) -> str:
        how = "greedy" if self.greedy else "drawing its actions"
        return f"a saved network, {how}{', with action masks' if self.masked else ''}"

    @property
    def action_space(self) -> Space[Any]:
        return Discrete(len(self.layers[-1][1]))

    @property
    def sampled(self) -> "Network | None":
        """The same network sampling its actions, as in training. None for a Q-network."""
        return replace(self, greedy=False) if self.is_actor else None

    def answer(self, observations: Any, action_masks: Bools) -> Floats:
        starts = range(0, len(observations), _ROWS_AT_ONCE)
        scores = torch.cat([self._scores(observations[i : i + _ROWS_AT_ONCE]) for i in starts])
        if not scores.isfinite().all():
            raise PolicyError("gives NaN or infinity: its training diverged")
        if self.masked:
            scores = scores.masked_fill(~torch.from_numpy(action_masks), -torch.inf)
        if self.is_actor:
            scores = scores.softmax(dim=1)
        probs = torch.eye(scores.shape[1])[scores.argmax(dim=1)] if self.greedy else scores
        return (probs.double() / probs.double().sum(dim=1, keepdim=True)).numpy()

    def _scores(self, observations: Any) -> torch.Tensor:
        (weight, bias), *rest = self.layers
        given = torch.as_tensor(observations)
        if isinstance(self.observation_space, Discrete):  # one-hot, without writing that out
            signal = weight.T[given] + bias
        else:
            signal = nn.functional.linear(self._inputs(given), weight, bias)
        activation = getattr(nn, self.activation)()
        for weight, bias in rest:
            signal = nn.functional.linear(activation(signal), weight, bias)
        return signal

    def _inputs(self, observations: torch.Tensor) -> torch.Tensor:
        if not isinstance(self.observation_space, MultiDiscrete):
            return observations.float().flatten(start_dim=1)
        sizes = self.observation_space.nvec
        if self.thermometer:
            weights, offsets = map(torch.from_numpy, _thermometer(self.observation_space))
            return torch.addmm(offsets, observations.float(), weights).clamp(0, 1)
        columns = observations + torch.from_numpy(np.cumsum(sizes) - sizes)
        return torch.zeros(len(observations), int(sizes.sum())).scatter_(1, columns, 1.0)


def _thermometer(space: MultiDiscrete) -> tuple[Floats, Floats]:
    return thermometer(layout_of(tuple(space.nvec.tolist())))


def network_from(
    weights: Mapping[str, torch.Tensor],
    name: str,
    space: Any,
    moves: int,
    activation: str | None,
    uses_thermometer: bool,
) -> Network:
    """Copy the layers that choose actions out of an SB3 policy's state dict."""
    is_actor = "action_net.weight" in weights
    stack = _ACTOR if is_actor else _CRITIC
    names = [match[1] for key in weights if (match := re.fullmatch(rf"({stack})\.weight", key))]
    layers = [
        (weights[f"{n}.weight"].cpu().float().clone(), weights[f"{n}.bias"].cpu().float().clone())
        for n in names
    ]
    if names and names[0].startswith("quantile") and not len(layers[-1][1]) % moves:
        weight, bias = layers[-1]  # an action's value is the mean of its quantiles
        layers[-1] = weight.view(-1, moves, weight.shape[1]).mean(0), bias.view(-1, moves).mean(0)
    inputs = len(_thermometer(space)[1]) if uses_thermometer else flatdim(space)
    takes = [weight.shape[1] for weight, _ in layers]
    gives = [weight.shape[0] for weight, _ in layers]
    if [inputs, *gives] != [*takes, moves]:
        raise InputError("its weights do not form a network from these observations to its actions")
    activation = activation or ("Tanh" if is_actor else "ReLU")
    return Network(name, space, tuple(layers), activation, uses_thermometer, is_actor)
