"""The interface of a learner, and making the learner that some hyperparameters are for."""

from collections.abc import Callable
from typing import Protocol

from scc_agents.loading.learned import LearnedPolicy
from scc_training.learners.env_group import EnvGroup
from scc_training.learners.hyperparams import DQN, ActorCritic, Hyperparams, QLearning


class Learner(Protocol):
    @property
    def steps(self) -> int: ...

    def learn(self, until: int, keep_going: Callable[[], bool]) -> None:
        """Train up to step `until`, or until `keep_going` returns False between two updates."""

    def diagnostics(self) -> dict[str, float]:
        """Figures of the latest update, by Stable-Baselines3's names, such as `train/loss`."""

    def policy(self) -> LearnedPolicy:
        """A snapshot of the greedy policy, which later training leaves as it is."""

    def save(self) -> bytes:
        """The contents of a model.zip."""

    def restore(self, members: dict[str, bytes]) -> None:
        """Load the training state from the unpacked contents of a model.zip."""


def make_learner(settings: Hyperparams, envs: EnvGroup, seed: int, device: str) -> Learner:
    if isinstance(settings, QLearning):
        from scc_training.learners.q_learning import QLearner

        return QLearner(settings, envs, seed)
    if isinstance(settings, DQN):
        from scc_training.learners.dqn import DQNLearner

        return DQNLearner(settings, envs, seed, device)
    from scc_training.learners.ppo import ActorCriticLearner

    assert isinstance(settings, ActorCritic)
    return ActorCriticLearner(settings, envs, seed, device)
