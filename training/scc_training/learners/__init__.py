"""The learners. They see observations and rewards, and never the solver."""

from collections.abc import Callable
from typing import Protocol

from scc_agents.policies.learned import LearnedPolicy
from scc_training.learners.arena import Arena
from scc_training.learners.hyperparams import Deep, Hyperparams, QLearning


class Learner(Protocol):
    @property
    def steps(self) -> int: ...

    def learn(self, until: int, keep_going: Callable[[], bool]) -> None:
        """Train up to step `until`, asking between updates whether to go on."""

    def policy(self) -> LearnedPolicy:
        """A snapshot, which later training leaves as it is."""

    def save(self) -> bytes:
        """The contents of a model.zip."""

    def restore(self, members: dict[str, bytes]) -> None:
        """Go on from the unpacked contents of a model.zip."""


def make_learner(settings: Hyperparams, arena: Arena, seed: int, device: str) -> Learner:
    if isinstance(settings, QLearning):
        from scc_training.learners.q import QLearner

        return QLearner(settings, arena, seed)
    from scc_training.learners.deep import DeepLearner

    assert isinstance(settings, Deep)
    return DeepLearner(settings, arena, seed, device)
