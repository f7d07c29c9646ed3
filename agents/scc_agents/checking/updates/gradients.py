"""Reading a torch loss's gradient without disturbing its graph or any parameter's `.grad`."""

import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from scc_agents.checking.inputs import numbers_in
from scc_env.arrays import Floats
from scc_env.checks import InputError

# Graph nodes that keep a tensor's numbers in their order. A join does so along the first axis.
RESHAPES = ("View", "UnsafeView", "ReshapeAlias", "Squeeze", "Unsqueeze", "Clone", "ToCopy")
JOINS = ("Stack", "Cat")


def is_tensor(given: object) -> bool:
    """Whether this is a torch tensor. It does not import torch."""
    return "torch" in sys.modules and sys.modules["torch"].is_tensor(given)


class LossInput:
    """One argument of `check_loss`: a tensor, a list of one for each step, or an array."""

    def __init__(self, name: str, given: Any) -> None:
        is_list = isinstance(given, list | tuple) and len(given) > 0
        self.name, self._parts = name, list(given) if is_list else [given]
        arrays = [numbers_in(name, part) for part in self._parts]
        self.shape = (len(arrays), *arrays[0].shape) if is_list else arrays[0].shape
        self.numbers: Floats = np.concatenate([each.ravel() for each in arrays], dtype=np.float64)
        self.attached = [part for part in self._parts if is_tensor(part) and part.requires_grad]
        self.is_half = any(is_tensor(part) and "16" in str(part.dtype) for part in self._parts)
        self._known: dict[Any, Floats | None] = {}  # by loss, since each takes a backward pass

    def gradient_of(self, loss: Any) -> Floats | None:
        """Flat, like `numbers`. None if the loss was not computed from this."""
        if len(self.attached) < len(self._parts):
            return None
        if loss in self._known:
            return self._known[loss]
        try:
            gradients = self._known[loss] = self._gradients(loss)
        except RuntimeError as error:
            raise InputError(
                "the loss cannot be differentiated: call check_loss before loss.backward(). "
                f"Torch says: {str(error).partition('. ')[0]}"
            ) from error
        if gradients is not None and not np.isfinite(gradients).all():
            raise InputError(f"the gradient with respect to {self.name} is NaN or infinite")
        return gradients

    def _gradients(self, loss: Any) -> Floats | None:
        autograd = sys.modules["torch"].autograd

        def by(inputs: list[Any]) -> list[Floats | None]:
            found = autograd.grad(loss, inputs, retain_graph=True, allow_unused=True)
            return [each if each is None else numbers_in("", each, False).ravel() for each in found]

        direct = by(self.attached)
        if any(each is not None for each in direct):
            pairs = zip(self.attached, direct, strict=True)
            return np.concatenate([np.zeros(p.numel()) if g is None else g for p, g in pairs])
        if len(self.attached) > 1:
            return None
        pieces = _stand_ins(autograd.graph.get_gradient_edge(self.attached[0]), _nodes([loss]))
        if not all(pieces):
            return None
        found = by([edge for piece in pieces for edge in piece])
        if any(each is None for each in found):  # as for two outputs of one compiled function
            return None
        flat: Iterator[Any] = iter(found)
        return np.concatenate([sum(next(flat) for _ in piece) for piece in pieces])

    def shares_memory(self, other: "LossInput") -> bool:
        """Whether these are the same tensors, or detached views of them."""
        parts = [*self._parts, *other._parts]
        places = [each.data_ptr() for each in parts if is_tensor(each)]
        count = len(self._parts)
        return len(places) == len(parts) and places[:count] == places[count:]

    def passed_on(self, loss: Any, earlier: "LossInput") -> Floats | None:
        """The part of the loss's gradient that reaches an earlier input through this one."""
        if (gradient := self.gradient_of(loss)) is None:
            return None
        torch = sys.modules["torch"]
        with torch.enable_grad():
            flat = torch.cat([part.flatten() for part in self.attached])
            return earlier.gradient_of(flat @ flat.new_tensor(gradient))


def _nodes(tensors: list[Any]) -> set[Any]:
    """Return the nodes of the graph that computed these tensors."""
    waiting, found = [each.grad_fn for each in tensors], {None}
    while waiting:
        if (node := waiting.pop()) not in found:
            found.add(node)
            waiting.extend(earlier for earlier, _ in node.next_functions)
    return found - {None}


def _stand_ins(edge: Any, nodes: set[Any]) -> list[list[Any]]:
    """For each piece of a tensor that the loss does not use, those in the loss that equal it.

    A caller may write `probs.log()` or `values.flatten()` again, where the loss has it inline.
    """
    node = edge.node
    twins = [node] if node in nodes else [each for each in nodes if _is_twin(each, node)]
    kind = node.name().partition("Backward")[0]
    is_joined = kind in JOINS and node._saved_dim == 0
    if twins or not (kind in RESHAPES or is_joined):
        return [[type(edge)(each, edge.output_nr) for each in twins]]
    earlier = (type(edge)(*each) for each in node.next_functions)
    return [piece for each in earlier for piece in (_stand_ins(each, nodes) if each.node else [[]])]


def _is_twin(one: Any, other: Any) -> bool:
    """Whether two nodes do the same things to the same inputs."""

    @cache
    def alike(one: Any, other: Any) -> bool:
        if one is other or type(one) is not type(other) or not one.next_functions:
            return one is other
        inputs, others = one.next_functions, other.next_functions
        saved = (name for name in dir(one) if name.startswith("_saved_"))
        return (
            len(inputs) == len(others)
            and all(i == j and alike(a, b) for (a, i), (b, j) in zip(inputs, others, strict=True))
            and all(_equal(getattr(one, name), getattr(other, name)) for name in saved)
        )

    return alike(one, other)


def _equal(one: Any, other: Any) -> bool:
    if isinstance(one, tuple):
        return len(one) == len(other) and all(map(_equal, one, other))
    return bool(is_tensor(other) and one.equal(other) if is_tensor(one) else one == other)


def leaves(tensors: list[Any]) -> set[Any]:
    """The parameters, and other tensors that need a gradient, which these were computed from."""
    found = {each for each in tensors if each.requires_grad and each.grad_fn is None}
    return found | {node.variable for node in _nodes(tensors) if hasattr(node, "variable")}


def is_another_networks(target: LossInput, trained: LossInput) -> bool:
    """Whether it comes from a network of its own, which an optimiser may well leave alone."""
    sources, parameter = leaves(target.attached), sys.modules["torch"].nn.Parameter
    is_networks = all(isinstance(each, parameter) for each in sources)
    return is_networks and not sources & leaves(trained.attached)
