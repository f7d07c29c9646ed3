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
from scc_env.variants.spaces import layout_of

Attributes = dict[str, Any]
Convert = Callable[
    [Attributes], Attributes
]  # from pickled attributes to the arguments of today's class


def _converting(today: Any, convert: Convert) -> type:
    """A subclass to unpickle into, whose instance then becomes one of today's class."""

    def __setstate__(self: Any, old: Attributes) -> None:
        object.__setattr__(self, "__class__", today)  # it may be frozen
        self.__init__(**convert(old))

    return type(today.__name__, (today,), {"__setstate__": __setstate__})


def _layout(old: Attributes) -> Attributes:
    kept = {name: old[name] for name in ("house", "kind", "added")}
    return kept | {"question": QUESTION_MOVES if old["asks"] else ()}


def _states(old: Attributes) -> Attributes:
    return {name: old[name] for name in ("layout", "situations", "questions")}  # and no caches


def _policy_1_0(old: Attributes) -> Attributes:
    """It held the probability of KEEP by situation, rolls left and cargo, and no layout."""
    situations, layout = old["situations"], Layout(House())
    if situations.shape[1] > SPOT_FIELDS:  # a match: rounds left, and the lead
        rounds = int(situations[:, SPOT_FIELDS].max()) + 1
        layout = layout_of((*layout.sizes, rounds, 2 * BEST_SCORE * rounds + 1))
    keep = np.pad(old["keep"], ((0, 0), (0, 0), (FULL_CREW, 0))).ravel()
    array = np.column_stack([1 - keep, keep])
    return {"name": old["name"], "states": States(layout, situations), "array": array}


class ActionValues:
    """Of 1.0.0: ROLL's by situation, rolls left and hand, and those of ending the turn."""

    def __new__(cls, roll: Floats, stop: Floats) -> Any:
        keep = roll.copy()
        keep[:, :, FULL_CREW:] = stop[:, None, FULL_CREW:]
        return np.column_stack([roll.ravel(), keep.ravel()])


def _mistake_1_0(old: Attributes) -> Attributes:
    move, best = (Move.ROLL, Move.KEEP) if old["should_keep"] else (Move.KEEP, Move.ROLL)
    chance = old["keep_chance"] if move == Move.KEEP else 1 - old["keep_chance"]
    return old | {"move": move, "chance": chance, "best": best}


def _batched(old: Attributes) -> Attributes:
    return old | {"output": "probs" if old["output"] == "chances" else old["output"]}


# By old module and name: the module that has it today, and any conversion of its attributes.
MOVED: dict[str, dict[str, str | tuple[str, Convert]]] = {
    # 1.0.0 and 1.1.0
    "scc_env.exact.flat": {"Tabular": "scc_env"},
    "scc_env.observation": {
        **dict.fromkeys(["Action", "MatchObservation", "Observation"], "scc_env"),
        **dict.fromkeys(["Field", "_unpickled"], "scc_env.observations.layout"),
        "Layout": ("scc_env.observations.layout", _layout),
    },
    "scc_env.policy": {
        "PolicyError": "scc_env",
        "Tabulated": ("scc_env.policies.tabulated", _policy_1_0),
    },
    # 1.0.0
    "scc_agents.evaluation": {"Mistake": ("scc_agents", _mistake_1_0), "Seat": "scc_agents"},
    "scc_agents.learned": {"QTable": "scc_agents.loading.learned"},
    "scc_agents.nash": {"Equilibrium": "scc_agents"},
    "scc_agents.network": {"Network": "scc_agents.loading.network"},
    "scc_agents.simulation": {"Estimate": "scc_agents"},
    "scc_agents.solver": {"ActionValues": __name__, "Solution": "scc_agents"},
    # 1.1.0
    "scc_env.states": {"States": ("scc_env.observations.states", _states)},
    "scc_env.tabulated": {"Tabulated": "scc_env.policies.tabulated"},
    "scc_agents.grading": {},
    "scc_agents.grading.evaluation": dict.fromkeys(["Evaluation", "Mistake", "Seat"], "scc_agents"),
    "scc_agents.grading.fixes": {"Fix": "scc_agents"},
    "scc_agents.grading.simulation": {"Estimate": "scc_agents"},
    "scc_agents.text": {},
    "scc_agents.text.display": {"Rows": "scc_agents.io.display"},
    "scc_training.classes.grading": {"GradedClass": "scc_training.classes.policy_grading"},
    # 1.1.0 and 1.2.0
    "scc_env.batches": {"Batched": ("scc_env.policies.declared:Declared", _batched)},
    "scc_env.policies.batched": {"Batched": ("scc_env.policies.declared:Declared", _batched)},
    "scc_agents.checking.values": {"Values": "scc_agents"},
    "scc_agents.display": {"Rows": "scc_agents.io.display"},
    "scc_agents.policies": {},
    "scc_agents.policies.learned": {"QTable": "scc_agents.loading.learned"},
    "scc_agents.policies.network": {"Network": "scc_agents.loading.network"},
}


def names_once_in(module: str) -> Callable[[str], Any]:
    """A module's `__getattr__`, for the names that it once had."""

    def find(name: str) -> Any:
        if name not in MOVED[module]:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        if isinstance(home := MOVED[module][name], str):
            return resolve_name(f"{home}:{name}")
        path, convert = home  # The path names the class too, if that was renamed.
        return _converting(resolve_name(path if ":" in path else f"{path}:{name}"), convert)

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
