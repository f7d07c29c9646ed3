"""Gathering choices for Stable-Baselines3's DQN."""

from functools import partial

import numpy as np
import torch
from stable_baselines3.common.type_aliases import ReplayBufferSamples

from scc_training.learners.arena import Arena
from scc_training.learners.choices import Choices, Lessons
from scc_training.learners.deep import DeepLearner
from scc_training.learners.hyperparams import DQN
from scc_training.learners.networks import QNetworks

# The library's Huber loss clips errors beyond 1, so where rewards are larger it would learn what
# usually happens rather than the mean: to leave a large pot, since most players lose it. `train` is
# shown rewards and values in a unit that no error reaches, which makes its loss the squared error.
UNIT = 1024.0


class _InUnits(torch.nn.Module):
    """A Q-network's values in `UNIT`s. Its gradients stay those of the env's own rewards."""

    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, observations: object) -> torch.Tensor:
        values: torch.Tensor = self.network(observations)
        if values.requires_grad:
            values.register_hook(lambda gradient: gradient * UNIT**2)  # type: ignore[no-untyped-call]
        return values / UNIT


class Replay:
    """What `train` reads of a `ReplayBuffer`: the latest lessons, each with its own discount."""

    def __init__(self, size: int, generator: np.random.Generator, device: torch.device) -> None:
        self.added = 0
        self._size = size
        self._generator = generator
        self._device = device

    def add(self, lessons: Lessons) -> None:
        if not self.added:
            self._kept = [np.empty((self._size, *each.shape[1:]), each.dtype) for each in lessons]
        rows = (self.added + np.arange(len(lessons.games))) % self._size
        for kept, new in zip(self._kept, lessons, strict=True):
            kept[rows] = new
        self.added += len(rows)

    def sample(self, batch_size: int, env: object = None) -> ReplayBufferSamples:
        rows = self._generator.integers(min(self.added, self._size), size=batch_size)
        batch = Lessons._make(kept.take(rows, axis=0) for kept in self._kept)
        tensor = partial(torch.as_tensor, device=self._device)
        discounts = tensor(batch.discounts[:, None], dtype=torch.float32)
        return ReplayBufferSamples(
            observations=tensor(batch.observations),
            actions=tensor(batch.actions[:, None]),
            next_observations=tensor(batch.next_observations),
            dones=(discounts == 0).float(),
            rewards=tensor(batch.rewards[:, None] / UNIT, dtype=torch.float32),
            discounts=discounts,
        )


class DQNLearner(DeepLearner):
    settings: DQN

    def __init__(self, settings: DQN, arena: Arena, seed: int, device: str) -> None:
        super().__init__(settings, arena, seed, device, QNetworks)
        self.replay = Replay(settings.buffer_size, self.generator, self.model.device)
        self.model.replay_buffer = self.replay
        self.model.q_net = _InUnits(self.model.q_net)
        self.model.q_net_target = _InUnits(self.model.q_net_target)

    def _rollout(self, choices: Choices, remaining: float) -> None:
        started = self.steps > self.settings.learning_starts
        epsilon = self.model.exploration_schedule(remaining) if started else 1.0
        for _ in range(self.settings.train_freq):
            with torch.no_grad():
                greedy = self.model.q_net(choices.asked.observations).cpu().numpy().argmax(axis=1)
            exploring = self.generator.random(len(greedy)) < epsilon
            any_move = self.generator.integers(self.arena.moves, size=len(greedy))
            self.replay.add(choices.play(np.where(exploring, any_move, greedy)))
            self.model._on_step()  # it updates the target network when that is due
        if started and self.replay.added:
            self.model.train(self.settings.gradient_steps, self.settings.batch_size)
