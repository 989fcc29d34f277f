"""A worker in a user's own interpreter, for the length of one call of the package gpubench."""

from __future__ import annotations

import contextlib
import ctypes
import os
import sys
import uuid
from collections.abc import Iterator
from types import FrameType
from typing import Any

from . import frameworks, gradients, patches
from .host import Host, load_library
from .program import Program


def uuid_of(device: str) -> str:
    """Of the GPU that this process counts as `device`. Empty if it has none such."""
    with contextlib.suppress(OSError):
        driver = ctypes.CDLL("libcuda.so.1")
        handle, found = ctypes.c_int(), ctypes.create_string_buffer(16)
        if not (
            driver.cuInit(0)
            or driver.cuDeviceGet(ctypes.byref(handle), int(device.partition(":")[2]))
            or driver.cuDeviceGetUuid_v2(found, handle)
        ):
            return str(uuid.UUID(bytes=found.raw))
    return ""


class Guest(Host):
    def __init__(self, prefix: str, device: str) -> None:
        """`device` is "cpu", or "cuda:N" as this process counts GPUs."""
        super().__init__(prefix)
        self.device = device
        self.library = load_library(prefix)
        self.library.GpubenchServeAsGuest.restype = ctypes.c_char_p
        frameworks.become_guest()
        # PyTorch's profiler counts allocations, and would log that it starts and stops.
        os.environ.setdefault("KINETO_LOG_LEVEL", "6")

    def serve(self, connection: int) -> str:
        """Returns once the daemon has hung up, with the reason if it can serve no more."""
        with self._on_own_stream():
            arguments = (os.fsencode(self.prefix), connection, self.device.encode())
            fault: bytes | None = self.library.GpubenchServeAsGuest(*arguments, *self.callbacks)
        return (fault or b"").decode(errors="replace")

    @contextlib.contextmanager
    def _on_own_stream(self) -> Iterator[None]:
        """Starting PyTorch gives it the worker's stream. This gives the user theirs back."""
        torch = sys.modules.get("torch")
        if not torch or self.device == "cpu" or not torch.cuda.is_available():
            yield
            return
        with torch.cuda.device(self.device):
            torch.cuda.synchronize()
            users = torch.cuda.current_stream()
            try:
                yield
                # After a fault this raises, and the library has said what happened.
                with contextlib.suppress(RuntimeError):
                    torch.cuda.synchronize()
            finally:
                torch.cuda.set_stream(users)

    @staticmethod
    def is_in_call(frame: FrameType | None) -> bool:
        """Whether an exception in this frame would come from a variant, and be caught as one."""
        while frame and frame.f_code is not Program.call.__code__:
            frame = frame.f_back
        return frame is not None

    def start(self, body: dict[str, Any]) -> dict[str, Any]:
        self.framework = frameworks.start(body["framework"], body["gpu"], int(body["stream"]))
        return {}

    def unload(self, number: int) -> None:
        self.programs.pop(number).unload()

    def clear(self) -> None:
        Program.setups_footprint.clear()
        gradients.forget_names()
        patches.forget()

    def refuse_shared_code(self) -> None:
        """There is no other side."""
