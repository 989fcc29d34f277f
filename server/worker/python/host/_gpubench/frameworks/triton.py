"""Running Triton without a GPU, and getting at the machine code of its kernels."""

from __future__ import annotations

import base64
import contextlib
import functools
import importlib
import os
import re
import sys
import types
from collections.abc import Iterator
from typing import Any


@functools.cache
def do_without_gpu() -> None:
    """Triton has been imported."""
    # It cannot time an autotuner's configurations. Of equal ones, that takes the first.
    sys.modules["triton.runtime.autotuner"].Autotuner._bench = lambda *_, **__: [0.0, 0.0, 0.0]
    if arch := os.environ.get("GPUBENCH_COMPILE_FOR"):
        _only_compile(int(arch.removeprefix("sm_").rstrip("af")))
    else:
        _mend_interpreter()


@functools.cache
def mend_lines() -> None:
    """Triton 3.9 counts the lines of inline assembly, such as a load, as lines of the source."""
    backend = importlib.import_module("triton.backends.nvidia.compiler").CUDABackend
    make_ptx = backend.make_ptx

    def without_lines(block: re.Match[str]) -> str:
        return re.sub(r"\n\s*\.loc\s.*", "", block[0])

    backend.make_ptx = lambda *arguments, **keywords: re.sub(
        r"(?s)// begin inline asm.*?// end inline asm",
        without_lines,
        make_ptx(*arguments, **keywords),
    )


@contextlib.contextmanager
def launched_kernels(is_wanted: bool) -> Iterator[list[dict[str, Any]]]:
    """Gathers a DeviceCode for each kernel that is launched meanwhile."""
    found: list[dict[str, Any]] = []
    if not is_wanted or "triton.runtime.jit" not in sys.modules:
        yield found
        return
    function = sys.modules["triton.runtime.jit"].JITFunction
    run = function.run

    def run_and_note(*arguments: Any, **keywords: Any) -> Any:
        kernel = run(*arguments, **keywords)
        code = {
            "cubin": base64.b64encode(kernel.asm["cubin"]).decode(),
            "ptx": base64.b64encode(kernel.asm["ptx"].encode()).decode(),
            "kernels": [kernel.name],
        }
        if code not in found:
            found.append(code)
        return kernel

    function.run = run_and_note
    try:
        yield found
    finally:
        function.run = run


def _only_compile(capability: int) -> None:
    """Makes each launch compile its kernel, and leave it at that."""
    target = sys.modules["triton.backends.compiler"].GPUTarget("cuda", capability, 32)
    sys.modules["triton.runtime"].driver.set_active(
        types.SimpleNamespace(
            get_current_device=lambda: 0,
            get_current_stream=lambda _: 0,
            get_current_target=lambda: target,
        )
    )
    function = sys.modules["triton.runtime.jit"].JITFunction
    run = function.run
    function.run = lambda *arguments, **keywords: run(*arguments, **keywords | {"warmup": True})


def _mend_interpreter() -> None:
    """Makes it take what a GPU would."""
    interpreter: Any = importlib.import_module("triton.runtime.interpreter")
    convert, language = interpreter._implicit_cvt, interpreter.tl

    def convert_floats_too(argument: Any) -> Any:
        """A compiled kernel gets a float as a tensor, and may call its methods."""
        if type(argument) is not float:
            return convert(argument)
        values = interpreter.np.array([argument], "float32")
        return language.tensor(interpreter.TensorHandle(values, language.float32), language.float32)

    interpreter._implicit_cvt = convert_floats_too
