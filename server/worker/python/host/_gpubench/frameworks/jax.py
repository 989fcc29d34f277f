"""JAX, and with it Pallas. Its arrays never change, and its work ends after the call returns."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from typing import Any

from .. import trees
from ..dlpack import Loan
from ..faults import Mismatch
from ..views import TYPES, View
from .base import Call, Framework
from .numpy import NumPy


class Jax(Framework):
    name = "jax"
    writes = False

    def start(self) -> None:
        importlib.import_module("jax.dlpack")
        try:
            self.module.devices("cuda" if self.gpu else "cpu")
        except (RuntimeError, AssertionError) as error:
            raise Mismatch(
                f"The JAX {self.module.__version__} of {sys.executable} cannot use this device. "
                f"Install its CUDA plugin, or choose another `environment`. {error}"
            ) from None
        # Taken now, before a variant could replace it.
        self._array_type = type(self.module.device_put(0))
        self._wait = self._array_type.block_until_ready

    def _arrays(self, value: Any, depth: int = 3) -> list[Any]:
        """Also those in objects that JAX itself cannot look into."""
        arrays = []
        for _, leaf in trees.leaves(self.module.tree_util.tree_leaves(value), ""):
            if self.owns(leaf):
                arrays.append(leaf)
            elif depth > 0 and hasattr(leaf, "__dict__") and not callable(leaf):
                arrays += self._arrays(list(vars(leaf).values()), depth - 1)
        return arrays

    def awaited(self, call: Callable[[], Any]) -> Callable[[], Any]:
        array_type, wait = self._array_type, self._wait

        def call_and_wait() -> Any:
            result = call()
            for array in [result] if type(result) is array_type else self._arrays(result):
                (wait if type(array) is array_type else type(array).block_until_ready)(array)
            return result

        return call_and_wait

    def excerpt(self, array: Any) -> list[Any]:
        # JAX would compile the slicing.
        return super().excerpt(NumPy().module.asarray(array))

    def on_host(self, array: Any) -> bool:
        return all(device.platform == "cpu" for device in array.devices())

    def device_of(self, array: Any) -> str:
        return "cpu" if self.on_host(array) else f"cuda:{next(iter(array.devices())).id}"

    def owns(self, value: object) -> bool:
        return isinstance(value, self.module.Array)

    def lend(self, view: View) -> Any:
        if TYPES[view.type][0] == 8 and not self.module.config.jax_enable_x64:
            raise Mismatch(
                f"JAX would cut {view.name} from {view.type} down to 32 bits. "
                'Add env = { JAX_ENABLE_X64 = "1" }.'
            )
        return self.module.dlpack.from_dlpack(Loan(view, view.type), copy=False)

    def strided(self, flat: Any, shape: tuple[int, ...], strides: tuple[int, ...]) -> Any:
        # Its arrays have no strides.
        values = NumPy().strided(NumPy().module.asarray(flat), shape, strides)
        return self.module.device_put(values.copy(), flat.sharding)

    def export(self, array: Any) -> View:
        # Its layout on a device is the compiler's choice.
        return NumPy().export(array)

    def copy_beside(self, view: View, array: Any) -> Any:
        return self.module.device_put(NumPy().copy_beside(view, array), array.sharding)

    def peak(self, call: Call, on_gpu: bool) -> int:
        """Its allocator's peak cannot be reset, but the compiler knows what a program takes."""
        call.call()
        bound = call.binding
        if not hasattr(bound.function, "lower"):
            return sum(array.nbytes for array in self._arrays(call.result))
        sizes = bound.function.lower(*bound.arguments, **bound.keywords).compile().memory_analysis()
        return int(sizes.output_size_in_bytes + sizes.temp_size_in_bytes)
