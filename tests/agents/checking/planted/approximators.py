"""A table and a small network that learn a function of the check-up env's 70 observations.

With so few observations, a batch's gradient is summed by observation and sent back in one pass
over them all. That is the usual update, and fast enough to train a thousand learners.
"""

from functools import cache
from itertools import pairwise
from typing import Protocol

import gymnasium
import numpy as np

from scc_env.arrays import Floats, Ints
from scc_env.observations.encodings import Encoding, Features, Fields, OneHot

CHECKUP = "ShipCaptainCrewCheckup-v0"
OBSERVATIONS = 70
ENCODINGS: dict[str, type[Encoding]] = {"fields": Fields, "features": Features, "one-hot": OneHot}


class Approximator(Protocol):
    outputs: Floats  # (observations, width)

    def ascend(self, obs: Ints, directions: Floats, rate: float) -> None:
        """Move the outputs for a batch of observations along `directions`, (batch, width)."""


def _summed(obs: Ints, directions: Floats) -> Floats:
    return np.stack([np.bincount(obs, column, OBSERVATIONS) for column in directions.T], axis=1)


class Lookup:
    def __init__(self, outputs: Floats) -> None:
        self.outputs = outputs

    def ascend(self, obs: Ints, directions: Floats, rate: float) -> None:
        # As far as the batch's rows would take an entry one by one, and so never past their mean.
        counts = _summed(obs, 1.0 * (directions != 0))
        means = _summed(obs, directions) / counts.clip(1)
        self.outputs = self.outputs + (1 - (1 - rate) ** counts) * means


@cache
def _inputs(encoding: str) -> Floats:
    table = gymnasium.make(CHECKUP).get_wrapper_attr("table")
    fields = table.layout.encode(table.index.rows)
    inputs = fields if encoding == "fields" else ENCODINGS[encoding](table)(fields)
    return np.asarray(inputs[:, inputs.any(axis=0)], dtype=np.float32)


class Mlp:
    """A multilayer perceptron, trained by Adam."""

    def __init__(
        self, encoding: str, sizes: list[int], relu: bool, gain: float, rng: np.random.Generator
    ) -> None:
        self._inputs, self._relu, self._updates = _inputs(encoding), relu, 0
        shapes = [(m + 1, n) for m, n in pairwise([self._inputs.shape[1], *sizes])]  # with biases
        ends = np.cumsum([m * n for m, n in shapes])
        self._flat, self._gradient, self._mean, self._square = np.zeros((4, ends[-1]), np.float32)
        self._layers, self._slopes = (
            [part.reshape(shape) for part, shape in zip(np.split(flat, ends), shapes, strict=False)]
            for flat in (self._flat, self._gradient)
        )
        for layer in self._layers:
            layer[:] = rng.uniform(-1, 1, layer.shape) / np.sqrt(len(layer))
        self._layers[-1] *= gain
        self._forward()

    def _forward(self) -> None:
        self._activations = [self._inputs]
        for layer in self._layers:
            sums = self._activations[-1] @ layer[:-1] + layer[-1]
            self._activations.append(np.maximum(sums, 0) if self._relu else np.tanh(sums))
        self.outputs = sums.astype(float)

    def ascend(self, obs: Ints, directions: Floats, rate: float) -> None:
        back = (_summed(obs, directions) / len(obs)).astype(np.float32)
        for i in reversed(range(len(self._layers))):
            below = self._activations[i]
            self._slopes[i][:-1], self._slopes[i][-1] = below.T @ back, back.sum(axis=0)
            back = back @ self._layers[i][:-1].T * (below > 0 if self._relu else 1 - below**2)
        self._updates += 1
        self._mean += 0.1 * (self._gradient - self._mean + 1e-20)  # never subnormal, which is slow
        self._square += 0.001 * (self._gradient**2 - self._square + 1e-20)
        rate *= (1 - 0.999**self._updates) ** 0.5 / (1 - 0.9**self._updates)
        self._flat += rate * self._mean / (np.sqrt(self._square) + 1e-8)
        self._forward()
