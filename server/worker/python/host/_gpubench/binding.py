"""A case's function with its arguments."""

from __future__ import annotations

import copy
from collections.abc import Callable, Container
from typing import Any

from . import layers, modules, trees
from .arguments import Arguments
from .code import Code
from .faults import Mismatch


class Binding:
    def __init__(self, spec: dict[str, Any], code: Code, made: Arguments, seed: int) -> None:
        """`seed` is for the parameters of an nn.Module."""
        self.made = made
        self.inputs = inputs = made.inputs
        options, name = spec["python"], spec["calls"][0]["name"]
        self.function: Callable[..., Any] = code.find(name)
        self.arguments, self.keywords = made.by_place, dict(made.by_keyword)
        # Of an nn.Module, by name.
        self.parameters: dict[str, Any] = {}
        # Whether the function was constructed from an input, and so suits no other values.
        self.holds_input = False
        # The names that some function of the case has a parameter for.
        self._taken = set(made.taken)
        if options["check"]:
            self._taken.update(modules.open_names(code.find(options["check"]), 1))
        called = self.function
        if layers.is_layer(self.function):
            self.function, taken = layers.instance(code, name, inputs.offers(), seed)
            self.holds_input = not taken.isdisjoint(inputs.buffers)
            self._taken |= taken
            self.parameters = layers.share_parameters(
                code, self.function, options["reference"], inputs.offers(), seed
            )
            called = self.function.forward
        self._add_axes(
            name,
            called,
            [a["name"] for a in options["axes"] if a["must_be_taken"]],
            withheld=code.shape if code.problem else (),
        )
        modules.require_fit(name, called, made.labels, self.keywords, made.hint)

    def with_arguments(self, made: Arguments) -> Binding:
        """The same function, for arguments that are like its own."""
        other = copy.copy(self)
        other.made, other.arguments = made, made.by_place
        other.keywords = self.keywords | made.by_keyword
        return other

    def _add_axes(
        self, name: str, called: Callable[..., Any], tunings: list[str], withheld: Container[str]
    ) -> None:
        """Each of `tunings` must reach some function, or all its values would time one case."""
        open_names = modules.open_names(called, len(self.arguments))
        given = [key for key in open_names if key in self.inputs.axes and key not in withheld]
        left = (
            [] if "axes" in self._taken else [t for t in tunings if t not in {*self._taken, *given}]
        )
        if left and not modules.takes_any_keyword(called):
            raise Mismatch(
                f"Nothing uses the tuning {left[0]}: {name}{modules.signature(called) or ''} has "
                "no open parameter of that name, and no key of the suite names it. Check its "
                "spelling, or add it to `pass`."
            )
        for key in given + left:
            self.keywords.setdefault(key, self.inputs.axes[key])

    def values(self) -> list[tuple[str, Any]]:
        """The leaves of its arguments, with their paths."""
        return [
            *trees.leaves(tuple(self.arguments), "arguments"),
            *trees.leaves(self.keywords, "arguments"),
        ]

    def differentiable(self) -> list[tuple[str, Any]]:
        """What can get a gradient, under names that are the same for all variants."""
        buffers = {id(array): name for name, array in self.inputs.lent.items()}
        return [(buffers.get(id(value), path), value) for path, value in self.values()] + [
            (f"parameters.{name}", parameter) for name, parameter in self.parameters.items()
        ]
