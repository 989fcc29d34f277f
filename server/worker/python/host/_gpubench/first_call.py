"""What the first calls of a case tell of it."""

from __future__ import annotations

import platform
import sys
from typing import TYPE_CHECKING, Any

from . import frameworks
from .faults import Mismatch
from .frameworks import triton

if TYPE_CHECKING:
    from .program import Program


def weigh(program: Program) -> dict[str, Any]:
    """Makes a call, and gives a part of the FirstCall."""
    with triton.launched_kernels(program.options["lists_code"]) as code:
        size = program.framework.peak(program, program.on_gpu)
    size += sum(
        program.buffers[n].nbytes for n in program.inputs.lent if program.buffers[n].role != "in"
    )
    packages = dict.fromkeys([program.framework.name, "triton", "helion"])
    versions = [f"python {platform.python_version()}"] + [
        f"{name} {sys.modules[name].__version__}"[:40]
        for name in packages
        if hasattr(sys.modules.get(name), "__version__")
    ]
    first_call = {"memory_bytes": size, "versions": ", ".join(versions), "device_code": code}
    if program.options["check"]:
        first_call["check_digest"] = program.code.digest_of_check(program.options["check"])
    if not program.buffers:
        first_call["setup_arrays"] = ", ".join(
            f"{str(array.dtype).rpartition('.')[2]}{list(array.shape)}"
            for _, _, array in frameworks.arrays_among(program.binding.values())
        )
    return first_call


def is_view(program: Program, value: Any) -> bool:
    framework = frameworks.owner_of(value)
    if framework is None or not framework.writes:
        return False
    inputs = [view for view in program.buffers.values() if view.role == "in"]
    address = framework.writable_address(value)
    return not framework.is_in_order(value) or any(view.holds(address) for view in inputs)


def require_timeable(program: Program, returned: list[Any]) -> None:
    """Refuses what the timer would take for no work at all."""
    arrays = [(own, value) for value in returned if (own := frameworks.owner_of(value))]
    if program.framework.name != "jax" and any(own.name == "jax" for own, _ in arrays):
        raise Mismatch('It returns JAX arrays, which must be waited for. Set framework = "jax".')
    arrays += [(own, value) for _, own, value in frameworks.arrays_among(program.binding.values())]
    on_host = arrays and all(own.on_host(value) for own, value in arrays)
    if not program.framework.gpu and not all(own.on_host(value) for own, value in arrays):
        raise Mismatch("It works on a GPU, which the cpu device's timer would not wait for.")
    if on_host and program.on_gpu and program.spec["timer"] != "TIMER_WALL":
        raise Mismatch(
            "None of its tensors is on the GPU, whose timer would see no work. Make them on "
            'the `device` that a setup may take, or set timer = "wall".'
        )
