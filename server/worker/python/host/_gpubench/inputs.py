"""What the suite has for a case's functions: buffers, scalars and axes."""

from __future__ import annotations

import functools
import json
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .frameworks import Framework
from .views import View, type_word

# Values by name, each made only if it is asked for.
Offers = dict[str, Callable[[], Any]]


def _scalar(argument: dict[str, Any]) -> bool | int | float:
    word, value = type_word(argument["scalar"]["type"]), argument["scalar"]["value"]
    return bool(value) if word == "bool" else int(value) if word[0] in "iu" else float(value)


class Inputs:
    def __init__(
        self, framework: Framework, spec: dict[str, Any], buffers: list[dict[str, Any]]
    ) -> None:
        options, entry = spec["python"], spec["calls"][0]["name"]
        on_gpu = framework.gpu and not spec["host_memory"]
        self.framework = framework
        self.device = "cuda" if on_gpu else "cpu"
        self.axes = {axis["name"]: json.loads(axis["value"]) for axis in options["axes"]}
        if decorators := sys.modules.get("gpubench._suite"):
            self.axes = decorators.axis_objects(entry.partition(":")[2], self.axes)
        self.scalars = {argument["text"]: _scalar(argument) for argument in options["scalars"]}
        self.buffers: dict[str, View] = {}
        self._layouts: dict[str, dict[str, Any]] = {}
        for wire, layout in zip(buffers, options["shapes"]):
            view = View.parse(wire)
            if layout["strides"]:
                view = replace(view, shape=(int(wire["spec"]["count"]),))
            self.buffers[view.name], self._layouts[view.name] = view, layout
        # The arrays that the function or its setup has been given, by their buffers' names.
        self.lent: dict[str, Any] = {}

    def lend(self, name: str) -> Any:
        if name not in self.lent:
            layout = self._layouts[name]
            array = self.framework.lend(self.buffers[name])
            if layout["strides"]:
                shape, strides = (tuple(map(int, layout[key])) for key in ("extents", "strides"))
                array = self.framework.strided(array, shape, strides)
            if layout["requires_grad"] and self.framework.name == "torch":
                array.requires_grad_()
            self.lent[name] = array
        return self.lent[name]

    def passed(self, argument: dict[str, Any]) -> Any:
        """The value of an item of `pass`."""
        if "buffer" in argument:
            return self.lend(argument["text"])
        if "scalar" in argument:
            return _scalar(argument)
        return self.framework.stream if "stream" in argument else None

    def offers(self) -> Offers:
        """What a setup, a constructor or a check gets if it has a parameter of that name."""
        values = {"axes": dict(self.axes), "device": self.device, **self.scalars, **self.axes}
        offered: Offers = {name: functools.partial(values.get, name) for name in values}
        return offered | {name: functools.partial(self.lend, name) for name in self.buffers}
