"""What the worker needs of an array library."""

from __future__ import annotations

import functools
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Protocol

from ..views import View


class Bound(Protocol):
    function: Callable[..., Any]
    arguments: list[Any]
    keywords: dict[str, Any]


class Call(Protocol):
    result: Any

    @property
    def binding(self) -> Bound: ...

    def call(self) -> None: ...


class Framework(ABC):
    name: str
    # Whether its arrays can be written to. If not, the methods from `copy` on are never called.
    writes = True
    # Whether it must make CUDA graphs itself. If not, `new_graph` is never called.
    makes_graphs = False
    gpu = False
    stream = 0

    @functools.cached_property
    def module(self) -> Any:
        return sys.modules[self.name]

    def start(self) -> None:  # noqa: B027
        """Called once, and only on the variant's own framework."""

    def clear(self) -> None:  # noqa: B027
        """Leaves nothing of one shape that could bear on the next."""

    def before_calls(self) -> None:  # noqa: B027
        """Called before and after each setup."""

    def seed(self, seed: int) -> None:  # noqa: B027
        """Seeds its global generator."""

    def awaited(self, call: Callable[[], Any]) -> Callable[[], Any]:
        """Adds the waiting that the worker's timer cannot do by itself."""
        return call

    def new_graph(self) -> Any:
        """Something with the methods `capture_begin`, `capture_end` and `replay`."""
        raise NotImplementedError

    def finish(self) -> None:  # noqa: B027
        """Waits for the work on all of the GPU's streams."""

    def patchable_types(self) -> list[type]:
        """Those of its arrays' types whose methods can be replaced."""
        return []

    def foreign_mode(self) -> str:
        """The name of an active hook into all its operators that is not its own; else empty."""
        return ""

    def is_plain(self, array: Any) -> bool:
        """Whether `export` reads it without calling a user's code."""
        return True

    def settled(self, array: Any) -> Any:
        """A plain array with the values of one that is not."""
        raise NotImplementedError

    def excerpt(self, array: Any) -> list[Any]:
        """Some of its elements, from the first on and evenly spaced."""
        flat = array.reshape(-1)
        return list(flat[:: 1 + len(flat) // 61].tolist())

    def can_stand_for(self, array: Any, other: Any) -> bool:
        """Whether `assign` would make it just like `other`, which has its type and shape."""
        return bool(self.writable_address(array))

    def mark_changed(self, array: Any) -> None:  # noqa: B027
        """Lets code that keeps track of writes to it know of one."""

    def on_host(self, array: Any) -> bool:
        return True

    def device_of(self, array: Any) -> str:
        """Either "cpu", or "cuda:N" as this process counts GPUs."""
        return "cpu"

    def writable_address(self, array: Any) -> int:
        """0 for an array that cannot be written to."""
        return 0

    @abstractmethod
    def owns(self, value: object) -> bool: ...

    @abstractmethod
    def lend(self, view: View) -> Any:
        """An array of the view's own memory."""

    @abstractmethod
    def strided(self, flat: Any, shape: tuple[int, ...], strides: tuple[int, ...]) -> Any:
        """The elements of `flat` that lie so many apart, without a copy if it can."""

    @abstractmethod
    def export(self, array: Any) -> View:
        """Its finished values, in C order. Raises TypeError if they cannot be compared."""

    @abstractmethod
    def copy_beside(self, view: View, array: Any) -> Any:
        """A copy of a view of the host's, where `array` is."""

    @abstractmethod
    def peak(self, call: Call, on_gpu: bool) -> int:
        """Makes the call, and gives the most bytes that it had allocated at once."""

    def copy(self, array: Any) -> Any:
        raise NotImplementedError

    def is_in_order(self, array: Any) -> bool:
        raise NotImplementedError

    def same(self, array: Any, copy: Any) -> bool:
        raise NotImplementedError

    def assign(self, array: Any, copy: Any) -> None:
        raise NotImplementedError

    def spoilt(self, size: int, on_host: bool, byte: int) -> Any:
        """A new array of so many such bytes."""
        raise NotImplementedError
