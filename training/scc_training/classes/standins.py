"""Policies that pass each question on to a submission's process, one for each way of asking."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from scc_env.arrays import Floats, Ints
from scc_env.observations.layout import AnyObservation, Layout
from scc_env.policies.protocol import Policy, PurePolicy, RemoteFunction
from scc_training.classes.hosting import Guest


@dataclass(frozen=True, eq=False)
class Function(RemoteFunction):
    name: str
    guest: Guest

    def __call__(self, observation: AnyObservation) -> Any:
        return _revived(self.guest.ask("call", [observation], obs=lambda _: observation))[0]

    def relay(self, rows: Ints, layout: Layout) -> Any:
        def obs(index: int) -> AnyObservation:
            return layout.named(rows[index].tolist())

        answers = self.guest.ask("relay", rows.astype(np.intc).tobytes(), layout, obs=obs)
        return np.frombuffer(answers, bool) if isinstance(answers, bytes) else _revived(answers)

    def global_generators(self) -> object:
        return self.guest.ask("global_generators")


@dataclass(frozen=True, eq=False)
class OurOwn(Function, PurePolicy):
    """For a submission that hands in a policy made by scc_agents, such as a model that it loads."""

    def probs(self, rows: Ints) -> Floats:
        return np.array(self.guest.ask("probs", rows), dtype=np.float64)


@dataclass(frozen=True, eq=False)
class Predictor:
    name: str
    guest: Guest

    def predict(self, observation: Ints, *, deterministic: bool, state: Any = None) -> Any:
        actions, state = self.guest.ask("predict", observation, state)
        return _revived(actions if isinstance(actions, list) else [actions]), state


class _Unusable(str):
    """The repr of an answer that was no number, which an error shows without quotes."""

    __repr__ = str.__str__


def _revived(answers: list[Any]) -> list[Any]:
    return [_Unusable(answer) if type(answer) is str else answer for answer in answers]


def stand_in(name: str, guest: Guest) -> Policy:
    """Run the code, and stand in for its policy. Raises `PolicyError` if that fails."""
    method = guest.load()
    if method == "predict":
        return Predictor(name, guest)
    return OurOwn(name, guest) if method == "probs" else Function(name, guest)
