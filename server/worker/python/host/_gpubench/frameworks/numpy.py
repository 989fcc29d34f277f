"""NumPy, whose arrays are always in the host's memory."""

from __future__ import annotations

import importlib
import random
import tracemalloc
from typing import Any

from ..views import TYPES, View, type_named
from .base import Call, Framework


class NumPy(Framework):
    name = "numpy"

    def seed(self, seed: int) -> None:
        self.module.random.seed(seed)
        # A generator that is given no seed, as by `default_rng()`, then follows `random`'s.
        self.module.random.bit_generator.randbits = random.getrandbits

    def writable_address(self, array: Any) -> int:
        is_plain = isinstance(array, self.module.ndarray) and not array.dtype.hasobject
        return int(array.ctypes.data) if is_plain and array.flags.writeable else 0

    def is_plain(self, array: Any) -> bool:
        kind = type(array)
        if issubclass(kind, self.module.generic):
            return kind is array.dtype.type
        return kind is self.module.ndarray

    def settled(self, array: Any) -> Any:
        return self.module.asarray(array)

    def can_stand_for(self, array: Any, other: Any) -> bool:
        is_plain = type(array) is self.module.ndarray and self.writable_address(array) != 0
        return is_plain and array.strides == other.strides

    def owns(self, value: object) -> bool:
        return isinstance(value, (self.module.ndarray, self.module.generic))

    def lend(self, view: View) -> Any:
        dtype = TYPES[view.type][1]
        if view.type.startswith(("bf", "f8")):
            dtype = getattr(importlib.import_module("ml_dtypes"), dtype)
        return self.module.ndarray(view.shape, dtype, view.memory())

    def strided(self, flat: Any, shape: tuple[int, ...], strides: tuple[int, ...]) -> Any:
        in_bytes = [stride * flat.itemsize for stride in strides]
        return self.module.ndarray(shape, flat.dtype, flat.view("uint8"), strides=in_bytes)

    def export(self, array: Any) -> View:
        array = self.module.asarray(array, order="C")
        if array.dtype.kind == "c":
            array = self.module.stack([array.real, array.imag], axis=-1)
        return View(type_named(array.dtype), array.shape, array.ctypes.data, owner=array)

    def copy_beside(self, view: View, array: Any) -> Any:
        copy = self.lend(view).copy()
        return copy[..., 0] + 1j * copy[..., 1] if array.dtype.kind == "c" else copy

    def peak(self, call: Call, on_gpu: bool) -> int:
        # NumPy reports its arrays' memory to this.
        tracemalloc.start()
        try:
            call.call()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    def copy(self, array: Any) -> Any:
        return array.copy()

    def is_in_order(self, array: Any) -> bool:
        return bool(array.flags.c_contiguous)

    def same(self, array: Any, copy: Any) -> bool:
        return bool(array.tobytes() == copy.tobytes())

    def assign(self, array: Any, copy: Any) -> None:
        # A function may have made its argument read-only.
        if array.flags.writeable:
            array[...] = copy

    def spoilt(self, size: int, on_host: bool, byte: int) -> Any:
        return self.module.full(size, byte, "uint8")
