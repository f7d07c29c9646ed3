"""Stable-Baselines3's networks, run once for each distinct observation of a batch.

A pot has about a thousand states with a choice, so a large batch is mostly repeats. These classes
give the stock ones' outputs and gradients and have their weights, so a model is saved as stock.
They take packed observations.
"""

from typing import Any

import torch
from stable_baselines3.common.policies import ActorCriticPolicy, BaseModel
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor

from scc_env.arrays import Ints
from scc_training.learners.packing import unpack_distinct


def distinct_features(network: BaseModel, packed: Any) -> tuple[Tensor, Tensor]:
    """The features of each distinct observation, and the row among them of each observation."""
    space: Any = network.observation_space
    extractor: Any = network.features_extractor
    fields, rows = unpack_distinct(torch.as_tensor(packed).cpu().numpy(), space)
    device = extractor.weights.device
    features = extractor.of_fields(torch.as_tensor(fields, dtype=torch.float32, device=device))
    return features, torch.as_tensor(rows, device=device)


class ActorCriticNetworks(ActorCriticPolicy):
    def log_probs(self, obs: Ints) -> tuple[Tensor, Tensor]:
        """Log-probabilities (actions, distinct observations), and each observation's column."""
        features, rows = distinct_features(self, obs)
        return self._log_probs(features), rows

    def predict_values(self, obs: Any) -> Tensor:
        features, rows = distinct_features(self, obs)
        return self._values(features).index_select(0, rows)[:, None]

    def evaluate_actions(self, obs: Any, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        features, rows = distinct_features(self, obs)
        logs = self._log_probs(features)
        entropy = -(logs.exp() * logs).sum(dim=0)
        return (
            self._values(features).index_select(0, rows)[:, None],
            logs.flatten().index_select(0, actions * len(features) + rows),
            entropy.index_select(0, rows),
        )

    def _log_probs(self, features: Tensor) -> Tensor:
        """Log-probabilities as (actions, observations): torch is slow along a short last axis."""
        logits: Tensor = self.action_net(self.mlp_extractor.forward_actor(features))
        return logits.T.contiguous().log_softmax(dim=0)

    def _values(self, features: Tensor) -> Tensor:
        values: Tensor = self.value_net(self.mlp_extractor.forward_critic(features))
        return values.flatten()


class _QNetwork(QNetwork):
    def forward(self, obs: Any) -> Tensor:
        features, rows = distinct_features(self, obs)
        values: Tensor = self.q_net(features)
        return values.gather(0, rows[:, None].expand(-1, values.shape[1]))


class QNetworks(DQNPolicy):
    def make_q_net(self) -> QNetwork:
        extractor = self.make_features_extractor()
        arguments: dict[str, Any] = self.net_args
        return _QNetwork(
            **arguments, features_extractor=extractor, features_dim=extractor.features_dim
        ).to(self.device)
