"""The gradients that a call leaves on PyTorch's tensors, and the backward pass as a call."""

from __future__ import annotations

import itertools
import sys
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from . import frameworks, reach, results, trees
from .faults import Mismatch


def _is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


# The name of each weight that a variant of this group has, by its id. The reference comes first,
# so a weight that variants share has its name for all.
_names: dict[int, tuple[weakref.ref[Any], str]] = {}


def forget_names() -> None:
    _names.clear()


def name_weights_of(reference: Any) -> None:
    """Gives them the names that they have in the reference's own process."""
    gradients = Gradients()
    gradients.add([("parameters", reference)])
    gradients.add_weights(reach.arrays(reference))


class Gradients:
    """The tensors that a call may leave a `.grad` on, each with the one that it starts from."""

    def __init__(self, keeps_given: bool = True) -> None:
        """Without `keeps_given`, every call starts from no gradient."""
        self.keeps_given = keeps_given
        self.tensors: list[tuple[str, Any, Any]] = []
        self._known: set[int] = set()
        self._paths: set[str] = set()
        # How often each given gradient had been written to, by its id.
        self._versions: dict[int, int] = {}

    def add(self, values: Iterable[tuple[str, Any]]) -> None:
        """Takes the tensors among these paths and values, and the parameters of the modules."""
        for path, value in values:
            if frameworks.is_torch_module(value):
                self.add((f"{path}.{name}", one) for name, one in value.named_parameters())
            elif _is_tensor(value) and value.is_leaf and id(value) not in self._known:
                self._known.add(id(value))
                self._paths.add(path)
                _names[id(value)] = (weakref.ref(value), path)
                if not self.keeps_given:
                    value.grad = None
                if value.grad is not None and not value.grad.is_inference():
                    self._versions[id(value.grad)] = value.grad._version
                self.tensors.append((f"{path}.grad", value, value.grad))

    def add_weights(self, values: Iterable[Any]) -> None:
        """Likewise for values that the function has by itself. A new one is named by its shape."""
        for value in values:
            if not _is_tensor(value) or not value.requires_grad or id(value) in self._known:
                continue
            known, name = _names.get(id(value), (None, ""))
            if not known or known() is not value or name in self._paths:
                names = (f"weight{list(value.shape)}#{number}" for number in itertools.count(1))
                name = next(name for name in names if name not in self._paths)
            self.add([(name, value)])

    def given(self) -> list[tuple[str, Any]]:
        """Those that the setup has made. A call may read them, or add to them."""
        return [(path, first) for path, _, first in self.tensors if first is not None]

    def drop_those_added_to(self) -> None:
        """Later calls start without the given gradients that a call has written to."""
        self.tensors = [
            (path, tensor, first if self._is_untouched(first) else None)
            for path, tensor, first in self.tensors
        ]

    def _is_untouched(self, given: Any) -> bool:
        return id(given) not in self._versions or given._version == self._versions[id(given)]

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

    def reseed(self, seed: int) -> None:
        self.seed, self.seeded = seed, []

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

    def leaves(self) -> list[Any]:
        """The tensors that the prepared pass gives a gradient."""
        nodes = [output.grad_fn for output in self.outputs if output.grad_fn]
        seen = set(nodes)
        for node in nodes:
            following = {one: None for one, _ in node.next_functions if one and one not in seen}
            seen.update(following)
            nodes += following
        return [node.variable for node in nodes if hasattr(node, "variable")]

    def __call__(self) -> None:
        self.torch.autograd.backward(self.outputs, self.given)
