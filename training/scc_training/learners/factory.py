"""What every learner offers, and making the one that some hyperparameters are for."""

from collections.abc import Callable
from typing import Protocol

from scc_agents.loading.learned import LearnedPolicy
from scc_training.learners.env_group import EnvGroup
from scc_training.learners.hyperparams import DQN, ActorCritic, Hyperparams, QLearning


class Learner(Protocol):
    @property
    def steps(self) -> int: ...

    def learn(self, until: int, keep_going: Callable[[], bool]) -> None:
        """Train up to step `until`, asking between updates whether to go on."""

    def diagnostics(self) -> dict[str, float]:
        """Of the update since the last call, by Stable-Baselines3's names: `train/approx_kl`..."""

    def policy(self) -> LearnedPolicy:
        """A snapshot, which later training leaves as it is."""

    def save(self) -> bytes:
        """The contents of a model.zip."""

    def restore(self, members: dict[str, bytes]) -> None:
        """Go on from the unpacked contents of a model.zip."""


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
