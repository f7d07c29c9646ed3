"""Reading a torch loss's gradient without disturbing its graph or any parameter's `.grad`."""

import sys
from typing import Any

import numpy as np

from scc_agents.checking.inputs import numbers_in
from scc_env.arrays import Floats
from scc_env.checks import InputError


def is_tensor(given: object) -> bool:
    """If torch is not loaded, nothing is."""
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

    def gradient_of(self, loss: Any) -> Floats | None:
        """Flat, like `numbers`. None if the loss was not computed from this."""
        if len(self.attached) < len(self._parts):
            return None
        for inputs in self.attached, [_viewed(part) for part in self.attached]:
            gradients = _grad(loss, inputs)
            if any(each is not None for each in gradients):
                flat = [
                    np.zeros(part.numel()) if each is None else numbers_in("", each, False).ravel()
                    for part, each in zip(inputs, gradients, strict=True)
                ]
                if not np.isfinite(gradient := np.concatenate(flat)).all():
                    raise InputError(f"the gradient with respect to {self.name} is NaN or infinite")
                return gradient
        return None

    def passed_on(self, loss: Any, earlier: "LossInput") -> Floats | None:
        """The part of the loss's gradient that reaches an earlier input through this one."""
        if not self.attached:
            return None
        pairs = zip(self.attached, _grad(loss, self.attached), strict=True)
        with sys.modules["torch"].enable_grad():
            terms = [(part * gradient).sum() for part, gradient in pairs if gradient is not None]
            return earlier.gradient_of(sum(terms)) if terms else None


def _grad(loss: Any, inputs: list[Any]) -> Any:
    try:
        grad = sys.modules["torch"].autograd.grad
        return grad(loss, inputs, retain_graph=True, allow_unused=True)
    except RuntimeError as error:
        raise InputError(
            "the loss cannot be differentiated: call check_loss before loss.backward(). "
            f"Torch says: {str(error).partition('. ')[0]}"
        ) from error


def _viewed(tensor: Any) -> Any:
    """A caller's own `values.flatten()` is not in the loss's graph, but what it views is."""
    base = tensor._base
    is_whole = base is not None and base.numel() == tensor.numel() and base.requires_grad
    return base if is_whole and tensor.is_contiguous() and base.is_contiguous() else tensor


def leaves(tensors: list[Any]) -> set[Any]:
    """The parameters, and other tensors that need a gradient, which these were computed from."""
    found = {each for each in tensors if each.requires_grad and each.grad_fn is None}
    waiting, visited = [each.grad_fn for each in tensors], {None}
    while waiting:
        if (node := waiting.pop()) not in visited:
            visited.add(node)
            waiting.extend(earlier for earlier, _ in node.next_functions)
            if hasattr(node, "variable"):
                found.add(node.variable)
    return found


def is_another_networks(target: LossInput, trained: LossInput) -> bool:
    """Whether it comes from a network of its own, which an optimiser may well leave alone."""
    sources, parameter = leaves(target.attached), sys.modules["torch"].nn.Parameter
    is_networks = all(isinstance(each, parameter) for each in sources)
    return is_networks and not sources & leaves(trained.attached)
