"""Opening what earlier releases pickled, though its classes have moved or changed.

A pickle names each class by its module. Importing `scc_env` adds a finder of last resort, which
stands in for the modules in `MOVED` that are gone, and imports nothing until a pickle asks. Where
an old name is a module today too, that module sets `__getattr__ = names_once_in(__name__)`.
"""

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

import numpy as np

from scc_env.arrays import Floats
from scc_env.game.rules import BEST_SCORE, FULL_CREW, House, Move
from scc_env.observations.layout import SPOT_FIELDS, Layout
from scc_env.observations.states import QUESTION_MOVES, States
from scc_env.policies.tabulated import Tabulated
from scc_env.variants.spaces import layout_of


def _converted(convert: Callable[[dict[str, Any]], object]) -> type:
    """A class whose instance, given its pickled attributes, turns into `convert(attributes)`."""

    def __setstate__(self: object, state: dict[str, Any]) -> None:
        today = convert(state)
        vars(self).update(vars(today))
        self.__class__ = type(today)

    return type("Converted", (), {"__setstate__": __setstate__})


def _layout(old: dict[str, Any]) -> Layout:
    return Layout(old["house"], old["kind"], old["added"], QUESTION_MOVES if old["asks"] else ())


def _states(old: dict[str, Any]) -> States:
    return States(old["layout"], old["situations"], old["questions"])  # without its caches


def _policy_1_0(old: dict[str, Any]) -> Tabulated:
    """It held the probability of KEEP by situation, rolls left and cargo, and no layout."""
    situations, layout = old["situations"], Layout(House())
    if situations.shape[1] > SPOT_FIELDS:  # a match: rounds left, and the lead
        rounds = int(situations[:, SPOT_FIELDS].max()) + 1
        layout = layout_of((*layout.sizes, rounds, 2 * BEST_SCORE * rounds + 1))
    keep = np.pad(old["keep"], ((0, 0), (0, 0), (FULL_CREW, 0))).ravel()
    return Tabulated(old["name"], States(layout, situations), np.column_stack([1 - keep, keep]))


class _ActionValues:
    """Of 1.0.0: ROLL's by situation, rolls left and hand, and those of ending the turn."""

    def __new__(cls, roll: Floats, stop: Floats) -> Any:
        keep = roll.copy()
        keep[:, :, FULL_CREW:] = stop[:, None, FULL_CREW:]
        return np.column_stack([roll.ravel(), keep.ravel()])


def _mistake_1_0(old: dict[str, Any]) -> object:
    move, best = (Move.ROLL, Move.KEEP) if old["should_keep"] else (Move.KEEP, Move.ROLL)
    chance = old["keep_chance"] if move == Move.KEEP else 1 - old["keep_chance"]
    return resolve_name("scc_agents:Mistake")(**old, move=move, chance=chance, best=best)


# By old module and name: the module that has it today, or the class that converts it.
MOVED: dict[str, dict[str, str | type]] = {
    # 1.0.0 and 1.1.0
    "scc_env.exact.flat": {"Tabular": "scc_env"},
    "scc_env.observation": {
        **dict.fromkeys(["Action", "MatchObservation", "Observation"], "scc_env"),
        **dict.fromkeys(["Field", "_unpickled"], "scc_env.observations.layout"),
        "Layout": _converted(_layout),
    },
    "scc_env.policy": {
        "PolicyError": "scc_env",
        "Tabulated": _converted(_policy_1_0),
    },
    # 1.0.0
    "scc_agents.evaluation": {"Mistake": _converted(_mistake_1_0), "Seat": "scc_agents"},
    "scc_agents.learned": {"QTable": "scc_agents.policies.learned"},
    "scc_agents.nash": {"Equilibrium": "scc_agents"},
    "scc_agents.network": {"Network": "scc_agents.policies.network"},
    "scc_agents.simulation": {"Estimate": "scc_agents"},
    "scc_agents.solver": {"ActionValues": _ActionValues, "Solution": "scc_agents"},
    # 1.1.0
    "scc_env.batches": {"Batched": "scc_env.policies.batched"},
    "scc_env.states": {"States": _converted(_states)},
    "scc_env.tabulated": {"Tabulated": "scc_env.policies.tabulated"},
    "scc_agents.grading": {},
    "scc_agents.grading.evaluation": dict.fromkeys(["Evaluation", "Mistake", "Seat"], "scc_agents"),
    "scc_agents.grading.fixes": {"Fix": "scc_agents"},
    "scc_agents.grading.simulation": {"Estimate": "scc_agents"},
    "scc_agents.text.display": {"Rows": "scc_agents.display"},
}


def names_once_in(module: str) -> Callable[[str], Any]:
    """A module's `__getattr__`, for the names that it once had."""

    def find(name: str) -> Any:
        if name not in MOVED[module]:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        home = MOVED[module][name]
        return resolve_name(f"{home}:{name}") if isinstance(home, str) else home

    return find


class _OldModules:
    """A finder and loader, as `importlib` has them."""

    def find_spec(self: Any, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in MOVED else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = names_once_in(module.__name__)


sys.meta_path.append(_OldModules())
