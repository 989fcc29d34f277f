"""Loads the worker's library, and answers its requests. python.proto describes them."""

from __future__ import annotations

import ctypes
import gc
import json
import os
import sys
from collections.abc import Callable
from typing import Any

from . import cxx_runtime, faults, frameworks, native_libraries, working_copy
from .program import Program

_Handle = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)
_Step = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)


class Host:
    framework: frameworks.Framework

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.programs: dict[int, Program] = {}
        self.started: dict[str, Any] = {}
        self.fault: dict[str, Any] = {}
        self.reply = ctypes.create_string_buffer(0)

    def handle(self, text: bytes) -> int:
        request = json.loads(text)
        try:
            reply = self.answer(request.pop("program"), *request.popitem())
        except BaseException as error:
            reply = faults.describe(error)
        self.reply = ctypes.create_string_buffer(json.dumps(reply).encode())
        return ctypes.addressof(self.reply)

    def answer(self, number: int, kind: str, body: Any) -> dict[str, Any]:
        if kind == "start":
            self.start(body)
        elif kind == "load":
            self.programs[number] = Program(self.framework, body["program"], body["buffers"])
            return {"makes_graphs": self.framework.makes_graphs}
        elif kind == "unload":
            # So that no right answer stays in the arguments that it frees.
            self.programs.pop(number).restore()
            gc.collect()
        elif kind == "clear":
            Program.setups_footprint.clear()
            self.framework.clear()
        elif kind == "explain":
            return self.fault
        else:
            program = self.programs[number]
            if kind == "take" and not program.has_run:
                self.refuse_shared_code()
            return getattr(program, kind)(body) or {}
        return {}

    def start(self, body: dict[str, Any]) -> None:
        self.framework = frameworks.start(body["framework"], body["gpu"], int(body["stream"]))
        self.started = body
        # A collection would otherwise walk all of the framework's objects.
        gc.freeze()
        # Only now, so that no file of the suite takes the place of a module that it needs.
        sys.path[:0] = map(os.path.abspath, body["include"])

    def refuse_shared_code(self) -> None:
        """Both sides of a pair must run their own code, or a change in it could not show."""
        checkout, stale = self.started["checkout"], self.started["stale"]
        # Only on this side, since a case that fails on both passes a gate.
        if self.started["side"] == "current":
            working_copy.refuse(checkout)
        if stale["changed_source"]:
            native_libraries.refuse(stale, checkout, [self.prefix, self.started["cache"]])

    def step(self, method: Callable[[Program], None]) -> Any:
        programs = self.programs

        def take(number: int) -> int:
            try:
                method(programs[number])
            except BaseException as error:
                self.fault = faults.describe(error)
                return 1
            return 0

        return _Step(take)


def serve(prefix: str, own_runtime: str, request_file: str, requests: str, replies: str) -> None:
    """Never returns."""
    cxx_runtime.load_newest(own_runtime)
    library = ctypes.CDLL(os.path.join(prefix, "lib/gpubench/gpubench-python.so"))
    host = Host(prefix)
    library.GpubenchServe(
        os.fsencode(prefix),
        os.fsencode(request_file),
        int(requests),
        int(replies),
        _Handle(host.handle),
        host.step(Program.call),
        host.step(Program.rewind),
    )
