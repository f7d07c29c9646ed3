"""Asking a policy what it would do, and checking its answers.

A policy is a function from an observation to the chance of KEEP, or an object with
Stable-Baselines3's `predict`. Over many situations its answers form a *keep array*, indexed by
situation, then rolls left (2, 1), then cargo (2 to 12). A policy with a method
`keep_chances(rows)` is asked through that, in one batch of flat observations.
"""

from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

import numpy as np
from gymnasium.spaces import MultiDiscrete

from scc_env.arrays import Floats, Ints
from scc_env.bots import Bot
from scc_env.game.rules import CARGOES, FULL_CREW, Turn
from scc_env.observation import TURN_FIELDS, AnyObservation, Situation, encode, flat, named

ROLLS_LEFT = (2, 1)
CHOICES = tuple(Turn(FULL_CREW, rolls, cargo) for rolls in ROLLS_LEFT for cargo in CARGOES)
KEEP_SHAPE = (-1, len(ROLLS_LEFT), len(CARGOES))
_CHOICE_INDEX: dict[tuple[int, ...], int] = {turn: index for index, turn in enumerate(CHOICES)}
_REMEMBERED_ANSWERS = 200_000


class PolicyError(ValueError):
    """A policy raised, or gave something that is not a chance."""


@runtime_checkable
class Predictor(Protocol):
    def predict(self, observation: Any, *, deterministic: bool) -> Any: ...


PolicyFunction = Callable[[Any], float]
Policy = PolicyFunction | Predictor


def name_of(policy: object) -> str:
    return str(getattr(policy, "name", None) or getattr(policy, "__name__", type(policy).__name__))


def choice_rows(situations: Ints) -> Ints:
    """Every observation with a choice in these situations, in the order of a keep array."""
    turns = np.tile(np.array(CHOICES), (len(situations), 1))
    return np.hstack([turns, np.repeat(situations, len(CHOICES), axis=0)])


class Tabulated:
    """A policy that is written out in full for some situations, and raises in any other."""

    def __init__(self, name: str, situations: Ints, keep: Floats) -> None:
        self.name = name
        self.situations = situations
        self.keep = keep
        self._rows = {tuple(row): index for index, row in enumerate(situations.tolist())}
        self._chances = keep.reshape(len(situations), -1)

    def __repr__(self) -> str:
        return f"<policy {self.name!r} over {len(self.situations)} situations>"

    def __call__(self, observation: AnyObservation) -> float:
        fields = flat(observation)
        row = self.row(fields[TURN_FIELDS:])
        choice = _CHOICE_INDEX.get(fields[:TURN_FIELDS])
        if choice is not None:
            return float(self._chances[row, choice])
        captured, rolls_left, cargo = fields[:TURN_FIELDS]
        if 0 <= captured < FULL_CREW and rolls_left in ROLLS_LEFT and cargo == 0:
            return 0.0
        raise PolicyError(f"policy {self.name!r} has no move for {observation}")

    def row(self, situation: Situation) -> int:
        if situation not in self._rows:
            fields = named(CHOICES[0] + situation)._asdict()
            place = ", ".join(f"{k}={v}" for k, v in list(fields.items())[TURN_FIELDS:])
            raise PolicyError(f"policy {self.name!r} is for another table: it has no {place}")
        return self._rows[situation]


def keep_array(policy: Policy, situations: Ints, space: MultiDiscrete) -> Floats:
    """Ask `policy` about every choice in these situations."""
    if isinstance(policy, Tabulated):
        return policy.keep[[policy.row(tuple(row)) for row in situations.tolist()]]
    return _ask(policy, choice_rows(situations), space).reshape(KEEP_SHAPE)


def tabulate(policy: Policy, situations: Ints, space: MultiDiscrete) -> Tabulated:
    return Tabulated(name_of(policy), situations, keep_array(policy, situations, space))


class Checked:
    """Any policy as a function whose answers are checked and remembered."""

    def __init__(self, policy: Policy, space: MultiDiscrete) -> None:
        self.name = name_of(policy)
        self.policy = policy
        self.space = space
        self._answers: dict[AnyObservation, float] = {}

    def __call__(self, observation: AnyObservation) -> float:
        if observation not in self._answers:
            if len(self._answers) >= _REMEMBERED_ANSWERS:
                self._answers.clear()
            rows = np.array([flat(observation)])
            self._answers[observation] = float(_ask(self.policy, rows, self.space)[0])
        return self._answers[observation]


def as_function(policy: Policy, space: MultiDiscrete) -> PolicyFunction:
    """`policy` in the form that games with real dice call, one observation at a time."""
    return policy if isinstance(policy, Bot | Checked) else Checked(policy, space)


def require_space(policy: object, space: MultiDiscrete) -> None:
    """Refuse a model that was trained on other observations."""
    own = getattr(policy, "observation_space", space)
    if own is not space and own != space:
        raise PolicyError(
            f"policy {name_of(policy)!r} was trained on another env: it takes {own}, "
            f"and this one gives {space}"
        )


def _ask(policy: Policy, rows: Ints, space: MultiDiscrete) -> Floats:
    if not callable(policy) and not isinstance(policy, Predictor):
        raise PolicyError(
            "a policy is a function of one observation or an object with predict(), "
            f"not {policy!r} (scc_agents.load turns a name or a path into one)"
        )
    require_space(policy, space)
    answers: Any = []
    where = ""
    try:
        if hasattr(policy, "keep_chances"):
            answers = policy.keep_chances(rows)
        elif hasattr(policy, "predict"):
            answers = policy.predict(encode(rows, space.nvec), deterministic=True)[0]
        else:
            try:
                for row in rows.tolist():
                    answers.append(policy(named(row)))
            finally:
                where = f" on {named(row)}"
    except (Exception, SystemExit) as error:
        raise PolicyError(
            f"policy {name_of(policy)!r} raised {type(error).__name__}: {error}{where}"
        ) from error
    return _chances(policy, answers, rows)


def _chances(policy: Policy, answers: Any, rows: Ints) -> Floats:
    if not hasattr(answers, "__len__") or getattr(answers, "ndim", 1) == 0:
        answers = [answers]
    if len(answers) != len(rows):
        raise PolicyError(
            f"policy {name_of(policy)!r} gave {len(answers)} answers to {len(rows)} observations"
        )
    if _are_chances(answers, (len(rows),)):
        return np.asarray(answers, dtype=np.float64)
    wrong = next(index for index, answer in enumerate(answers) if not _are_chances(answer, ()))
    raise PolicyError(
        f"policy {name_of(policy)!r} returned {answers[wrong]!r} for {named(rows[wrong].tolist())}:"
        " it must return the chance of KEEP, a number from 0 to 1 or a bool"
    )


def _are_chances(answers: Any, shape: tuple[int, ...]) -> bool:
    try:
        array = np.asarray(answers)
    except (ValueError, TypeError, RuntimeError):
        return False
    numeric = array.dtype.kind in "biuf" and array.shape == shape
    return numeric and bool(((array >= 0) & (array <= 1)).all())
