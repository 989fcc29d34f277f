"""Answers the requests of the worker's library. python.proto describes them."""

from __future__ import annotations

import ctypes
import gc
import importlib
import json
import os
import sys
from collections.abc import Callable
from typing import Any

from . import describe, faults, frameworks, gradients, native_libraries, working_copy
from .program import Program

_Handle = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)
_Step = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)


def load_library(prefix: str) -> ctypes.CDLL:
    return ctypes.CDLL(os.path.join(prefix, "lib/gpubench/gpubench-python.so"))


class Host:
    framework: frameworks.Framework

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.programs: dict[int, Program] = {}
        self.started: dict[str, Any] = {}
        self.fault: dict[str, Any] = {}
        self.reply = ctypes.create_string_buffer(0)
        # The last arguments of the library's functions.
        self.callbacks = (_Handle(self.handle), self.step(Program.call), self.step(Program.rewind))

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
            self.started = body
            return self.start(body)
        if kind == "load":
            self.programs[number] = Program(self.framework, body["program"], body["buffers"])
            return {"makes_graphs": self.framework.makes_graphs}
        if kind == "unload":
            self.unload(number)
        elif kind == "clear":
            self.clear()
        elif kind == "explain":
            return self.fault
        else:
            program = self.programs[number]
            if kind == "take" and not program.has_run:
                self.refuse_shared_code()
            return getattr(program, kind)(body) or {}
        return {}

    def start(self, body: dict[str, Any]) -> dict[str, Any]:
        if body["role"] == "ROLE_FORK_PARENT":
            importlib.import_module(body["framework"])
            return {}
        faults.set_root(os.getcwd())
        os.environ["TORCH_EXTENSIONS_DIR"] = body["extensions"]
        is_describer = body["role"] == "ROLE_DESCRIBER"
        if not is_describer:
            self.framework = frameworks.start(body["framework"], body["gpu"], int(body["stream"]))
        # A collection would otherwise walk all of the framework's objects.
        gc.freeze()
        # Only now, so that no file of the suite takes the place of a module that it needs. A suite
        # that is a Python file gets this daemon's own package gpubench.
        package = os.path.join(self.prefix, "share/gpubench/package")
        sys.path[:0] = map(os.path.abspath, [*body["include"], package])
        if is_describer:
            return {"description": describe.as_toml(body["suite"], body["suites_environment"])}
        return {}

    def unload(self, number: int) -> None:
        # So that no right answer stays in the arguments that it frees.
        self.programs.pop(number).unload()
        gc.collect()

    def clear(self) -> None:
        Program.setups_footprint.clear()
        gradients.forget_names()
        self.framework.clear()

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
