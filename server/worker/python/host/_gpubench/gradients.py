"""The gradients that a call leaves on PyTorch's tensors, and the backward pass as a call."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from . import layers, results, trees
from .faults import Mismatch


def _is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


class Gradients:
    """Knows each tensor's `.grad` from before the first call."""

    def __init__(self, values: Iterable[tuple[str, Any]]) -> None:
        """Takes the tensors among these paths and values, and the parameters of the modules."""
        named = []
        for path, value in values:
            if _is_tensor(value):
                named.append((path, value))
            elif layers.is_layer(value) and not isinstance(value, type):
                named += [(f"{path}.{name}", tensor) for name, tensor in value.named_parameters()]
        self.tensors = [(f"{path}.grad", t, t.grad) for path, t in named if t.is_leaf]

    def given(self) -> list[tuple[str, Any]]:
        """Those that the setup has made. A call may read them, or add to them."""
        return [(path, first) for path, _, first in self.tensors if first is not None]

    def left(self) -> list[tuple[str, Any]]:
        return [(path, t.grad) for path, t, first in self.tensors if t.grad is not first]

    def keep_only_changed(self) -> None:
        self.tensors = [one for one in self.tensors if one[1].grad is not one[2]]

    def reset(self) -> None:
        for _, tensor, first in self.tensors:
            tensor.grad = first


def as_leaf_tensors(arguments: Any) -> Any:
    """Cuts them off from the setup's own operations, whose backward pass is not to be timed."""

    def is_derived(value: Any) -> bool:
        return _is_tensor(value) and not value.is_leaf

    if not any(is_derived(value) for _, value in trees.leaves(arguments, "")):
        return arguments
    return trees.rebuild(
        arguments, "", lambda _, v: v.detach().requires_grad_() if is_derived(v) else v
    )


class BackwardPass:
    """Each call needs a `prepare` of its own, since a backward pass may overwrite what the forward
    pass has saved, and the gradient that it is given."""

    def __init__(self, forward: Callable[[], Any], picks: Mapping[str, str], seed: int) -> None:
        self.torch = sys.modules["torch"]
        self.forward, self.picks, self.seed = forward, picks, seed
        self.seeded: list[Any] = []
        self.outputs: list[Any] = []
        self.given: list[Any] = []

    def prepare(self) -> None:
        self.outputs, self.given = [], []
        with self.torch.enable_grad():
            result = self.forward()
        picked = trees.leaves(results.match(result, [], self.picks) or result, "")
        self.outputs = [
            value
            for _, value in sorted(picked, key=lambda leaf: leaf[0])
            if _is_tensor(value) and value.requires_grad
        ]
        if not self.outputs:
            raise Mismatch(
                "Nothing that it returns has a backward pass. Give an input `requires_grad`, or "
                "set backward = false for this variant."
            )
        if not self.seeded:
            # On the host, so that the values are the same on every device.
            generator = self.torch.Generator().manual_seed(self.seed)
            self.seeded = [
                self.torch.randn(output.shape, generator=generator, device="cpu").to(output)
                for output in self.outputs
            ]
        self.given = [gradient.clone() for gradient in self.seeded]

    def __call__(self) -> None:
        self.torch.autograd.backward(self.outputs, self.given)
