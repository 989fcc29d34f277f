"""Getting a user's own objects ready to be compared, and leaving them as they were."""

from __future__ import annotations

import contextlib
import functools
import inspect
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from . import frameworks, reach

Call = Callable[[], Any]
# So many arrays at most are tried as the reference's outputs, with a call for each.
_MOST_TRIED = 16
# The ids of the arrays that all variants reach without being given them. Their changes count.
shared: set[int] = set()
# What is still to be done before a variant is first called, by its id.
_pending: dict[int, Callable[[], None]] = {}


def place_of(arrays: Sequence[Any]) -> tuple[str, str] | None:
    """Their framework and device. A GPU comes first, and NumPy last."""
    places = [(own.name, own.device_of(a)) for a in arrays if (own := frameworks.owner_of(a))]
    return min(places, default=None, key=lambda place: (place[1] == "cpu", place[0] == "numpy"))


def default_place() -> tuple[str, str]:
    """With no array in sight, the work is most likely where PyTorch has its own."""
    torch = sys.modules.get("torch")
    if torch and torch.cuda.is_initialized():
        return "torch", f"cuda:{torch.cuda.current_device()}"
    return "torch" if torch else "numpy", "cpu"


class _Saved:
    """An array that can be written to, with its values as they were."""

    def __init__(self, array: Any) -> None:
        framework = frameworks.owner_of(array)
        assert framework
        self.array, self.framework = array, framework
        self.values = framework.copy(array)

    def is_unchanged(self) -> bool:
        return self.framework.same(self.array, self.values)

    def restore(self) -> None:
        self.framework.assign(self.array, self.values)

    def poison(self) -> None:
        self.framework.assign(self.array, self.values * math.nan)

    def holds(self, arrays: Sequence[Any]) -> bool:
        start = self.framework.writable_address(self.array)
        addresses = (self.framework.writable_address(a) for a in arrays if self.framework.owns(a))
        return any(0 <= address - start < self.array.nbytes for address in addresses)


def _save(arrays: Sequence[Any]) -> list[_Saved]:
    return [
        _Saved(a) for a in arrays if (own := frameworks.owner_of(a)) and own.writable_address(a)
    ]


@contextlib.contextmanager
def _restoring(saved: Sequence[_Saved]) -> Iterator[None]:
    try:
        yield
    finally:
        for one in saved:
            one.restore()


@contextlib.contextmanager
def _keeping_gradients(arrays: Sequence[Any]) -> Iterator[None]:
    tensors = [a for a in arrays if getattr(a, "requires_grad", False) and a.is_leaf]
    gradients = [tensor.grad for tensor in tensors]
    try:
        with _restoring(_save([gradient for gradient in gradients if gradient is not None])):
            yield
    finally:
        for tensor, gradient in zip(tensors, gradients):
            tensor.grad = gradient


def _try(call: Call) -> list[Any]:
    """The arrays that it returns. A failure is left to the run, which reports it."""
    with contextlib.suppress(Exception):
        return reach.arrays(call())
    return []


def _floats(saved: Sequence[_Saved]) -> list[_Saved]:
    return [
        one
        for one in saved
        if "float" in str(one.array.dtype) and "float8" not in str(one.array.dtype)
    ]


def _outputs_of(call: Call, saved: Sequence[_Saved]) -> list[_Saved]:
    """Those that the call gives the same values, whatever they held before."""
    with _restoring(saved):
        returned = _try(call)
        tried = [one for one in _floats(saved) if not returned or one.holds(returned)][:_MOST_TRIED]
        results = _save([one.array for one in tried])
    outputs = []
    for one, result in zip(tried, results):
        with _restoring(saved):
            one.poison()
            _try(call)
            outputs += [one] if result.is_unchanged() else []
    return outputs


def _stale_answers_of(call: Call, own: Sequence[_Saved], others: Sequence[_Saved]) -> list[_Saved]:
    """Those of a variant's own arrays that it returns with the values that they had."""
    with _restoring([*own, *others]):
        returned = _try(call)
        return [one for one in _floats(own) if one.holds(returned) and one.is_unchanged()]


def prepare_variant(variant: Any) -> None:
    """Tries a variant that `prepared` was given, unless that has been done. It comes only at the
    variant's own turn, since the reference is to have run before any variant has."""
    _pending.pop(id(variant), lambda: None)()


@contextlib.contextmanager
def prepared(
    variants: Sequence[Any], args: Sequence[Any], kwargs: dict[str, Any]
) -> Iterator[None]:
    """Meanwhile, NaN fills the arrays that may still hold an answer from before, so that doing
    nothing would pass. The first variant is the reference."""
    everything = reach.arrays(args, kwargs, *variants)
    references = reach.arrays(args, kwargs, variants[0])
    known = set(map(id, references))

    def poison(outputs: list[_Saved]) -> None:
        stack.enter_context(_restoring(outputs))
        for output in outputs:
            output.poison()

    def try_variant(variant: Any) -> None:
        own = _save([array for array in reach.arrays(variant) if id(array) not in known])
        call = functools.partial(variant, *args, **kwargs)
        with _keeping_gradients(everything):
            stale = _stale_answers_of(call, own, _save(references)) if own else []
        poison(stale)

    with contextlib.ExitStack() as stack:
        stack.callback(shared.clear)
        stack.callback(_pending.clear)
        outputs = []
        # A class has no arrays yet, and calling it would only make an instance.
        if not inspect.isclass(variants[0]):
            call = functools.partial(variants[0], *args, **kwargs)
            with _keeping_gradients(everything):
                outputs = _outputs_of(call, _save(references))
            _pending.update({id(one): functools.partial(try_variant, one) for one in variants[1:]})
        stack.enter_context(_keeping_gradients(everything))
        # A module gets the reference's parameters.
        layers = _save(reach.arrays(*filter(frameworks.is_torch_module, variants)))
        stack.enter_context(_restoring(layers))
        shared.update(set.intersection(*(set(map(id, reach.arrays(one))) for one in variants)))
        poison(outputs)
        yield
