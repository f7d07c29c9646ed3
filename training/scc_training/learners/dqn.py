"""DQN (Mnih et al., 2015). Acting and the replay buffer are here, and the update is `DQN.train`."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from stable_baselines3.common.type_aliases import ReplayBufferSamples

from scc_env.arrays import Ints
from scc_training.learners import sb3_private
from scc_training.learners.decisions import DecisionEnv, TransitionBatch
from scc_training.learners.env_group import EnvGroup
from scc_training.learners.hyperparams import DQN
from scc_training.learners.networks import QNetworks
from scc_training.learners.sb3_learner import SB3Learner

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


class ReplayBuffer:
    """The latest transitions and their discounts, sampled in the form that `DQN.train` takes."""

    def __init__(self, size: int, generator: np.random.Generator, device: torch.device) -> None:
        self.added = 0
        self._size = size
        self._generator = generator
        self._device = device

    def add(self, batch: TransitionBatch) -> None:
        if not self.added:
            self._kept = [np.empty((self._size, *each.shape[1:]), each.dtype) for each in batch]
        rows = (self.added + np.arange(len(batch.actions))) % self._size
        for kept, new in zip(self._kept, batch, strict=True):
            kept[rows] = new
        self.added += len(rows)

    def sample(self, batch_size: int, env: object = None) -> ReplayBufferSamples:
        rows = self._generator.integers(min(self.added, self._size), size=batch_size)
        batch = TransitionBatch._make(kept.take(rows, axis=0) for kept in self._kept)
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


class DQNLearner(SB3Learner):
    settings: DQN

    def __init__(self, settings: DQN, envs: EnvGroup, seed: int, device: str) -> None:
        super().__init__(settings, envs, seed, device, QNetworks)
        self.replay = ReplayBuffer(settings.buffer_size, self.generator, self.model.device)
        self.model.replay_buffer = self.replay
        self.model.q_net = _InUnits(self.model.q_net)
        self.model.q_net_target = _InUnits(self.model.q_net_target)

    def learn(self, until: int, keep_going: Callable[[], bool]) -> None:
        settings = self.settings
        env = DecisionEnv(self.envs, settings.gamma, int(self.generator.integers(2**63)))
        for progress_remaining in self.iterations(until, keep_going):
            started = self.steps > settings.learning_starts
            epsilon = self.model.exploration_schedule(progress_remaining) if started else 1.0
            for _ in range(settings.train_freq):
                self.replay.add(env.step(self.act(env.pending.observations, epsilon)))
                sb3_private.update_target_if_due(self.model)
            if started and self.replay.added:
                self.model.train(settings.gradient_steps, settings.batch_size)
                self.model.logger.name_to_value["train/loss"] *= UNIT**2  # in the env's own unit

    @torch.no_grad()
    def act(self, observations: Ints, epsilon: float) -> Ints:
        """Choose epsilon-greedy actions for packed observations."""
        greedy = self.model.q_net(observations).cpu().numpy().argmax(axis=1)
        exploring = self.generator.random(len(greedy)) < epsilon
        uniform = self.generator.integers(self.envs.n_actions, size=len(greedy))
        return np.where(exploring, uniform, greedy)
