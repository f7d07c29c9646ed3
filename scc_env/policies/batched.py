"""Policies that are asked about many observations at once, as the env gives them."""

import reprlib
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from scc_env.arrays import Bools, Floats
from scc_env.checks import InputError, PolicyError, one_of
from scc_env.observations.actions import spell_moves
from scc_env.policies.protocol import without_gradient
from scc_env.policies.wrappers import over_arrays
from scc_env.words import name_of

Output = Literal["actions", "probs", "logits", "values"]


class BatchPolicy(ABC):
    """It may have an `observation_space`, if it takes only one."""

    @abstractmethod
    def answer(self, observations: Any, legal: Bools) -> Floats:
        """Probabilities, (observations, moves), given the action masks, of that shape too."""

    @property
    def kind(self) -> str:
        """What it was taken for, such as "a torch module, greedy"."""
        return f"a {type(self).__name__}"


@dataclass(frozen=True, repr=False)
class Batched(BatchPolicy):
    function: Callable[[Any], Any]
    output: Output | None  # None: actions, or a value for each, as the shape shows
    greedy: bool

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state | {"output": "probs"} if state["output"] == "chances" else state)

    def __repr__(self) -> str:
        return f"batched({self.name}, output={self.output!r}, greedy={self.greedy})"

    @property
    def name(self) -> str:
        return name_of(self.function)

    @property
    def kind(self) -> str:
        what = "a torch module" if is_module(self.function) else "a batched function"
        if self.output is None:
            return (
                f"{type(getattr(self.function, '__self__', None)).__name__}'s predictions, greedy"
            )
        if self.output == "actions":
            return f"{what} that gives actions"
        return f"{what}, greedy" if self.greedy else f"{what}, drawing from its {self.output}"

    def answer(self, observations: Any, legal: Bools) -> Floats:
        answers = call(self.function, observations)
        return read(answers, self.output, self.greedy, legal.shape, self.name)


def batched(function: Callable[[Any], Any], output: str, greedy: bool = False) -> Batched:
    """Make a policy of a function from a batch of observations, as the env gives them, to `output`.

    That is `"actions"`, or for each action `"probs"`, `"logits"` or `"values"`, as any array or
    tensor. Probabilities and logits are evaluated as the mix that they describe, unless `greedy`.
    A torch module is handed tensors, and anything else NumPy arrays.

        evaluate(batched(actor, output="logits"), env)
    """
    if not callable(function):
        raise InputError(f"batched takes a function or a torch module, not {function!r:.80}")
    is_alias = isinstance(output, str) and output.strip().lower() == "chances"
    known: Output = "probs" if is_alias else one_of("output", output, get_args(Output))
    return Batched(function, known, bool(greedy) or known == "values")


def read(
    answers: NDArray[Any], output: Output | None, greedy: bool, shape: tuple[int, ...], name: str
) -> Floats:
    """Check a batch of answers, and turn them into probabilities of this shape."""
    count, moves = shape
    array, single = answers.astype(np.float64), answers.shape in ((count,), (count, 1))
    output = output or ("actions" if single else "values")

    def require(valid: Any, wanted: str) -> None:
        if not valid.all():
            given = answers[valid.argmin()].tolist()
            raise PolicyError(f"policy {name!r} gave the {output} {given}: they must be {wanted}")

    if output == "actions" and (single or (count, answers.ndim) == (1, 0)):
        chosen, answers = array.reshape(count, 1) == np.arange(moves), answers.reshape(count)
        require(chosen.any(axis=1), spell_moves(moves))
        return np.asarray(chosen, dtype=np.float64)
    if single and moves == 2 and output in ("probs", "logits"):  # those of KEEP
        keep = array.reshape(count)
        array = np.column_stack([1 - keep if output == "probs" else np.zeros(count), keep])
    if array.shape != shape or output == "actions":
        wanted = (count,) if output == "actions" else shape
        raise PolicyError(
            f"policy {name!r} gave {output} of shape {answers.shape} for {count} observations, "
            f"and this table, with {moves} actions, needs {wanted}"
        )
    if output == "probs":
        whole = abs(array.sum(axis=1) - 1) < 1e-2  # half-precision floats round this coarsely
        require(whole & (array >= 0).all(axis=1), "from 0 to 1, and add up to 1")
    else:  # a mask may have set some to minus infinity
        require(np.isfinite(array.max(axis=1)), "finite")
    if greedy:
        return np.asarray(np.eye(moves)[array.argmax(axis=1)])
    array = softmax(array, axis=1) if output == "logits" else array
    return np.asarray(array / array.sum(axis=1, keepdims=True))


def is_module(function: object) -> bool:
    """Whether it is a torch module. If torch is not loaded, nothing is."""
    return "torch" in sys.modules and isinstance(function, sys.modules["torch"].nn.Module)


def is_tianshou(policy: object) -> bool:
    return any(kind.__module__.startswith("tianshou.") for kind in type(policy).__mro__)


def call(function: Callable[[Any], Any], observations: Any) -> NDArray[Any]:
    """Call a user's function or torch module on a batch, and get an array of numbers back."""
    owner: Any = getattr(function, "__self__", function)  # a module's method is handed tensors too
    if not is_module(owner):
        return as_array(function(observations), function)
    with _evaluating(owner):
        if is_tianshou(function) and hasattr(function, "compute_action"):
            batch = sys.modules["tianshou.data"].Batch(obs=observations, info={})
            return as_array(function(batch).act, function)
        try:
            answers = function(_tensors(observations, owner, floats=False))
        except Exception:  # an embedding needs whole numbers, and a linear layer refuses them
            answers = function(_tensors(observations, owner, floats=True))
        return as_array(answers, function)


def as_array(answers: Any, source: object) -> NDArray[Any]:
    if isinstance(answers, tuple) and len(answers) == 2 and answers[1] is None:
        answers = answers[0]  # beside the state that it does not have
    with suppress(ValueError, RuntimeError):  # its rows differ in length, or are tensors
        array = np.asarray(None if isinstance(answers, tuple) else without_gradient(answers))
        if array.dtype.kind in "biuf":
            return array
    raise PolicyError(
        f"policy {name_of(source)!r} gave a {type(answers).__name__} that is not one array of "
        f"numbers: {reprlib.repr(answers)}"
    )


@contextmanager
def _evaluating(module: Any) -> Iterator[None]:
    """In training mode, dropout would be random and batch statistics would move."""
    modes = [(part, part.training) for part in module.modules() if hasattr(part, "training")]
    if modes:  # a frozen module has none
        with suppress(NotImplementedError):  # an exported one keeps the mode that it was traced in
            module.eval()
    try:
        with sys.modules["torch"].no_grad():
            yield
    finally:
        for part, mode in modes:
            part.training = mode


def _tensors(observations: Any, module: Any, floats: bool) -> Any:
    """On the module's device, and with floats as wide as its own."""
    torch = sys.modules["torch"]
    like = next((p for p in module.parameters() if p.is_floating_point()), torch.zeros(0))

    def tensor(array: Any) -> Any:
        given = torch.as_tensor(array, device=like.device)
        return given.to(like.dtype) if floats or given.is_floating_point() else given

    return over_arrays(tensor, observations)
