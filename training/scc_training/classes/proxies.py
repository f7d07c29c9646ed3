"""Policies that pass each question on to a submission's process, one for each way of asking."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from scc_env import PolicyError
from scc_env.arrays import Floats, Ints
from scc_env.observations.layout import AnyObservation, Layout
from scc_env.policies.protocol import Adapted, Policy, PurePolicy, RemoteFunction
from scc_env.table import Table
from scc_training.processes.remote_code import RemoteCode
from scc_training.report.entrants import Entrant


@dataclass(frozen=True, eq=False)
class _Proxy(Adapted):
    name: str
    remote: RemoteCode
    loaded_as: str

    @property
    def read_as(self) -> str:
        return self.loaded_as


class FunctionProxy(_Proxy, RemoteFunction):
    def __call__(self, observation: AnyObservation) -> Any:
        return _revived(self.remote.ask("call", [observation], obs=lambda _: observation))[0]

    def relay(self, rows: Ints, layout: Layout) -> Any:
        def obs(index: int) -> AnyObservation:
            return layout.named(rows[index].tolist())

        answers = self.remote.ask("relay", rows.astype(np.intc).tobytes(), layout, obs=obs)
        return np.frombuffer(answers, bool) if isinstance(answers, bytes) else _revived(answers)

    def global_generators(self) -> object:
        return self.remote.ask("global_generators")


class PureProxy(FunctionProxy, PurePolicy):
    """For a submission that hands in a policy made by scc_agents, such as a model that it loads."""

    def probs(self, rows: Ints) -> Floats:
        probs = np.array(self.remote.ask("probs", rows), dtype=np.float64)
        is_shaped = probs.ndim == 2 and len(probs) == len(rows)
        if not (is_shaped and (probs >= 0).all() and np.allclose(probs.sum(axis=1), 1)):
            raise PolicyError(f"policy {self.name!r} gave probabilities that do not add up to 1")
        return probs


class PredictorProxy(_Proxy):
    def require_fit(self, choices: Ints) -> None:
        self.remote.ask("require_fit", choices)

    def predict(self, observation: Ints, *, deterministic: bool, state: Any = None) -> Any:
        actions, state = self.remote.ask("predict", observation, state)
        return _revived(actions if isinstance(actions, list) else [actions]), state


class _Unusable(str):
    """The repr of an answer that was no number, which an error shows without quotes."""

    __repr__ = str.__str__


def _revived(answers: list[Any]) -> list[Any]:
    return [_Unusable(answer) if type(answer) is str else answer for answer in answers]


def proxy_for(name: str, remote: RemoteCode, table: Table) -> Policy:
    """Run the code, and stand in for its policy. Raises `PolicyError` if that fails."""
    method, read_as = remote.load_policy(table)
    if method == "predict":
        return PredictorProxy(name, remote, read_as)
    return (PureProxy if method == "probs" else FunctionProxy)(name, remote, read_as)


def enter_code(name: str, remote: RemoteCode, table: Table) -> Entrant:
    try:
        return Entrant(name, proxy_for(name, remote, table))
    except PolicyError as error:
        return Entrant(name, error=str(error))
