"""PyTorch, and with it Triton and Helion."""

from __future__ import annotations

import itertools
import sys
from typing import Any

from ..dlpack import Loan
from ..faults import Mismatch
from ..views import TYPES, View, type_named
from . import triton
from .base import Call, Framework

_HOOKS = ("__torch_function__", "__torch_dispatch__", "__getattribute__")


class Torch(Framework):
    name = "torch"
    makes_graphs = True

    def start(self) -> None:
        cuda = self.module.cuda
        if self.gpu and not cuda.is_available():
            raise Mismatch(
                f"The PyTorch {self.module.__version__} of {sys.executable} cannot use this GPU. "
                "Install a build for CUDA that suits the driver, or choose another `environment`."
            )
        if self.gpu:
            cuda.set_stream(cuda.ExternalStream(self.stream))

    def clear(self) -> None:
        if "torch._dynamo" in sys.modules:
            self.module.compiler.reset()
        if self.gpu:
            self.module.cuda.empty_cache()

    def before_calls(self) -> None:
        if not self.gpu and "triton.runtime.autotuner" in sys.modules:
            triton.do_without_gpu()
        if "torch._dynamo" not in sys.modules:
            return
        # Or after a second tuning or shape, all would get slower code that serves any, and after a
        # few more none at all. A case's time would then depend on which others were selected.
        config = self.module._dynamo.config
        config.automatic_dynamic_shapes = False
        config.cache_size_limit = config.accumulated_cache_size_limit = 1024

    def seed(self, seed: int) -> None:
        self.module.manual_seed(seed)

    def new_graph(self) -> Any:
        # A capture allocates from a pool of its own, and cannot free the cache to make room.
        self.module.cuda.empty_cache()
        return self.module.cuda.CUDAGraph()

    def finish(self) -> None:
        if self.gpu:
            self.module.cuda.synchronize()

    def patchable_types(self) -> list[type]:
        return [self.module.Tensor]

    def foreign_mode(self) -> str:
        if "torch.utils._python_dispatch" not in sys.modules:
            return ""
        modes = [
            *self.module.overrides._get_current_function_mode_stack(),
            *self.module.utils._python_dispatch._get_current_dispatch_mode_stack(),
        ]
        foreign = (type(mode) for mode in modes if not type(mode).__module__.startswith("torch."))
        return next((kind.__name__ for kind in foreign), "")

    def is_plain(self, array: Any) -> bool:
        # A subclass's attribute, or the tensor's own, could take the place of a method.
        own = set(type(array).__mro__) - set(self.module.nn.Parameter.__mro__)
        names = [name for holder in [array, *own] for name in vars(holder)]
        return not any(
            name in _HOOKS or (name[0] != "_" and hasattr(self.module.Tensor, name))
            for name in names
        )

    def settled(self, array: Any) -> Any:
        return self.module.Tensor.as_subclass(self._plain(array), self.module.Tensor)

    def can_stand_for(self, array: Any, other: Any) -> bool:
        if not self.writable_address(array) or not other.is_leaf or other.grad is not None:
            return False
        is_alike = array.stride() == other.stride() and array.device == other.device
        return bool(is_alike and not vars(other))

    def mark_changed(self, array: Any) -> None:
        if "torch.autograd.graph" in sys.modules and not array.is_inference():
            self.module.autograd.graph.increment_version(array)

    def on_host(self, array: Any) -> bool:
        return not array.is_cuda

    def device_of(self, array: Any) -> str:
        return str(array.device) if array.is_cuda else "cpu"

    def writable_address(self, array: Any) -> int:
        is_plain = type(array) in (self.module.Tensor, self.module.nn.Parameter)
        is_dense = is_plain and array.layout == self.module.strided and not array.is_nested
        return int(array.data_ptr()) if is_dense and not array.is_quantized else 0

    def owns(self, value: object) -> bool:
        return isinstance(value, self.module.Tensor)

    def lend(self, view: View) -> Any:
        # As integers, since older versions know no DLPack code for the narrow types.
        size, dtype, _ = TYPES[view.type]
        return self.module.from_dlpack(Loan(view, f"i{8 * size}")).view(getattr(self.module, dtype))

    def strided(self, flat: Any, shape: tuple[int, ...], strides: tuple[int, ...]) -> Any:
        return flat.as_strided(shape, strides)

    def _plain(self, array: Any) -> Any:
        array = array.detach().to_dense().resolve_conj().resolve_neg().contiguous()
        return self.module.view_as_real(array) if array.is_complex() else array

    def export(self, array: Any) -> View:
        if array.is_nested or array.is_meta:
            raise TypeError("it is a tensor without plain elements")
        array = self._plain(array)
        if array.is_cuda:
            self.module.cuda.synchronize()
        word = type_named(array.dtype)
        return View(word, tuple(array.shape), array.data_ptr(), not array.is_cuda, owner=array)

    def copy_beside(self, view: View, array: Any) -> Any:
        copy = self.lend(view).to(array.device, copy=True)
        return self.module.view_as_complex(copy) if array.is_complex() else copy

    def peak(self, call: Call, on_gpu: bool) -> int:
        if on_gpu:
            cuda = self.module.cuda
            cuda.reset_peak_memory_stats()
            # What is allocated for a request depends on the blocks that happen to be cached.
            before = cuda.memory_stats().get("requested_bytes.all.current", 0)
            call.call()
            return int(cuda.memory_stats().get("requested_bytes.all.peak", 0) - before)
        # The host's allocator keeps no statistics, but tells a profiler.
        with self.module.autograd.profiler.profile(profile_memory=True, use_kineto=True) as profile:
            call.call()
        events = sorted(profile.kineto_results.events(), key=lambda event: event.start_ns())
        return int(max(itertools.accumulate((event.nbytes() for event in events), initial=0)))

    def copy(self, array: Any) -> Any:
        return array.detach().clone()

    def is_in_order(self, array: Any) -> bool:
        return array.layout != self.module.strided or bool(array.is_contiguous())

    def same(self, array: Any, copy: Any) -> bool:
        flat = [self._plain(one).reshape(-1) for one in (array, copy)]
        # A single element counts as contiguous with any stride.
        bits = [one.as_strided(one.shape, (1,)).view(self.module.uint8) for one in flat]
        return bool(self.module.equal(*bits))

    def assign(self, array: Any, copy: Any) -> None:
        # PyTorch refuses to write to an element twice, as it would in an expanded tensor.
        once = tuple(slice(None if stride else 1) for stride in array.stride())
        # Autograd does not see this, and so does not take a saved tensor for changed.
        with self.module.inference_mode(array.is_inference()):
            array.data[once].copy_(copy.detach()[once])

    def spoilt(self, size: int, on_host: bool, byte: int) -> Any:
        device = "cpu" if on_host else "cuda"
        return self.module.full((size,), byte, dtype=self.module.uint8, device=device)
