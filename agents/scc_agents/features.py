"""Our Stable-Baselines3 features extractor. Saved models name it by this path."""

import numpy as np
import torch
from gymnasium.spaces import MultiDiscrete
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from scc_env.observations.features import thermometer
from scc_env.variants.spaces import layout_of

__all__ = ["ThermometerExtractor"]


class ThermometerExtractor(BaseFeaturesExtractor):
    """Turns the one-hot observations that SB3 hands over into thermometer features."""

    weights: torch.Tensor
    offsets: torch.Tensor
    values: torch.Tensor

    def __init__(self, observation_space: MultiDiscrete) -> None:
        sizes = observation_space.nvec
        weights, offsets = thermometer(layout_of(tuple(map(int, sizes))))
        super().__init__(observation_space, len(offsets))
        values = np.eye(len(sizes)).repeat(sizes, axis=0)
        values *= np.concatenate([np.arange(size) for size in sizes])[:, None]
        for name, array in {"values": values, "weights": weights, "offsets": offsets}.items():
            self.register_buffer(name, torch.tensor(array, dtype=torch.float32), persistent=False)

    def forward(self, one_hot: torch.Tensor) -> torch.Tensor:
        return self.of_fields(one_hot @ self.values)

    def of_fields(self, fields: torch.Tensor) -> torch.Tensor:
        """The same features from observations as the env gives them, as floats."""
        return torch.addmm(self.offsets, fields, self.weights).clamp_(0, 1)
