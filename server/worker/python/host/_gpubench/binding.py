"""A case's function with its arguments, as one seed makes them."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Container, Mapping
from typing import Any

from . import frameworks, gradients, layers, modules, spoil, trees
from .code import Code
from .faults import Mismatch
from .inputs import Inputs


class Binding:
    def __init__(
        self, spec: dict[str, Any], code: Code, inputs: Inputs, seed: int, stale: set[spoil.Block]
    ) -> None:
        """`stale` are the blocks that may hold a right answer when the setup allocates."""
        self.inputs = inputs
        options = spec["python"]
        name, passed = spec["calls"][0]["name"], spec["calls"][0]["arguments"]
        self.function: Callable[..., Any] = code.find(name)
        self.arguments = list(map(inputs.passed, passed))
        self.keywords = {a["name"]: inputs.axes[a["name"]] for a in options["axes"] if a["passed"]}
        # Of an nn.Module, by name.
        self.parameters: dict[str, Any] = {}
        # The names that some function of the case has a parameter for.
        self._taken = set(self.keywords)
        labels = [argument["text"] for argument in passed]
        hint = "Name its arguments in `pass`."
        if spec["setup"]["name"]:
            self._run_setup(code, spec["setup"]["name"], labels, seed, stale)
            labels = [f"setup[{place}]" for place in range(len(self.arguments))]
            hint = "It gets the setup's tuple by place, or its dict by keyword."
        if options["backward"]:
            self.arguments = list(gradients.as_leaf_tensors(tuple(self.arguments)))
            self.keywords = gradients.as_leaf_tensors(self.keywords)
        if options["check"]:
            self._taken.update(modules.open_names(code.find(options["check"]), 1))
        called = self.function
        if layers.is_layer(self.function):
            # Not the setup's seed, or weights and inputs would be the same numbers.
            self.function, taken = layers.instance(code, name, inputs.offers(), seed + 1)
            self._taken |= taken
            self.parameters = layers.share_parameters(
                code, self.function, options["reference"], inputs.offers(), seed + 1
            )
            called = self.function.forward
        self._add_axes(
            name,
            called,
            [a["name"] for a in options["axes"] if a["must_be_taken"]],
            withheld=code.shape if code.problem else (),
        )
        modules.require_fit(name, called, labels, self.keywords, hint)

    def _run_setup(
        self, code: Code, name: str, labels: list[str], seed: int, stale: set[spoil.Block]
    ) -> None:
        setup = code.find(name)
        offered = self.inputs.offers() | {"seed": lambda: seed}
        wanted = modules.open_names(setup, len(labels))
        if modules.takes_any_keyword(setup):
            taken = set(modules.open_names(setup, 0)) - set(wanted)
            wanted += [key for key in [*self.inputs.axes, "seed"] if key not in taken]
        keywords = self.keywords | {key: offered[key]() for key in wanted if key in offered}
        self._taken.update(keywords)
        modules.require_fit(name, setup, labels, keywords, f"It may take {', '.join(offered)}.")
        # Many a setup takes no seed, and both sides must get the same inputs all the same.
        frameworks.seed_all(seed)
        spoil.spoil(stale)
        call = functools.partial(setup, *self.arguments, **keywords)
        made = self.inputs.framework.awaited(call)()
        self.keywords = dict(made) if isinstance(made, Mapping) else {}
        if (decorators := sys.modules.get("gpubench._suite")) and type(
            made
        ) is decorators.Arguments:
            self.arguments, self.keywords = list(made.by_place), dict(made.by_keyword)
        elif isinstance(made, Mapping) or made is None:
            self.arguments = []
        else:
            self.arguments = list(made) if isinstance(made, (tuple, list)) else [made]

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
