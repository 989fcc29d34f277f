"""What a case's function is called with, as one seed makes it."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Mapping
from typing import Any

from . import frameworks, gradients, modules, spoil, trees
from .code import Code
from .inputs import Inputs


class Arguments:
    def __init__(
        self, spec: dict[str, Any], code: Code, inputs: Inputs, seed: int, stale: set[spoil.Block]
    ) -> None:
        """`stale` are the blocks that may hold a right answer when the setup allocates."""
        options, passed = spec["python"], spec["calls"][0]["arguments"]
        self.inputs = inputs
        self.by_place = list(map(inputs.passed, passed))
        self.by_keyword = {
            a["name"]: inputs.axes[a["name"]] for a in options["axes"] if a["passed"]
        }
        # The names that `pass` has, or that the setup has a parameter for.
        self.taken = set(self.by_keyword)
        self.labels = [argument["text"] for argument in passed]
        self.hint = "Name its arguments in `pass`."
        if spec["setup"]["name"]:
            self._run_setup(code, spec["setup"]["name"], seed, stale)
        if options["backward"]:
            self.by_place = list(gradients.as_leaf_tensors(tuple(self.by_place)))
            self.by_keyword = gradients.as_leaf_tensors(self.by_keyword)

    def _run_setup(self, code: Code, name: str, seed: int, stale: set[spoil.Block]) -> None:
        setup = code.find(name)
        offered = self.inputs.offers() | {"seed": lambda: seed}
        wanted = modules.open_names(setup, len(self.labels))
        if modules.takes_any_keyword(setup):
            taken = set(modules.open_names(setup, 0)) - set(wanted)
            wanted += [key for key in [*self.inputs.axes, "seed"] if key not in taken]
        keywords = self.by_keyword | {key: offered[key]() for key in wanted if key in offered}
        self.taken.update(keywords)
        hint = f"It may take {', '.join(offered)}."
        modules.require_fit(name, setup, self.labels, keywords, hint)
        # Many a setup takes no seed, and both sides must get the same inputs all the same.
        frameworks.seed_all(seed)
        spoil.spoil(stale)
        made = self.inputs.framework.awaited(functools.partial(setup, *self.by_place, **keywords))()
        self.by_keyword = dict(made) if isinstance(made, Mapping) else {}
        decorators = sys.modules.get("gpubench._suite")
        if decorators and type(made) is decorators.Arguments:
            self.by_place, self.by_keyword = list(made.by_place), dict(made.by_keyword)
        elif isinstance(made, Mapping) or made is None:
            self.by_place = []
        else:
            self.by_place = list(made) if isinstance(made, (tuple, list)) else [made]
        self.labels = [f"setup[{place}]" for place in range(len(self.by_place))]
        self.hint = "It gets the setup's tuple by place, or its dict by keyword."

    def values(self) -> list[tuple[str, Any]]:
        """The leaves, with their paths."""
        return [
            *trees.leaves(tuple(self.by_place), "arguments"),
            *trees.leaves(self.by_keyword, "arguments"),
        ]

    def excerpt(self) -> list[Any]:
        """Enough of the setup's own values to tell those of two seeds apart."""
        parts = []
        lent = set(map(id, self.inputs.lent.values()))
        for value in (value for _, value in self.values() if id(value) not in lent):
            framework = frameworks.owner_of(value)
            # Sparse and other unusual arrays are left out.
            with contextlib.suppress(Exception):
                parts.append(repr(framework.excerpt(value) if framework else _plain(value)))
        return parts

    def addresses(self) -> set[int]:
        """Of the arrays that can be written to."""
        owned = [(frameworks.owner_of(value), value) for _, value in self.values()]
        return {own.writable_address(value) for own, value in owned if own} - {0}

    def is_like(self, other: Arguments) -> bool:
        """Whether the two differ only in the elements of their arrays."""
        mine, theirs = self.values(), other.values()
        return [path for path, _ in mine] == [path for path, _ in theirs] and all(
            _are_alike(one, two) for (_, one), (_, two) in zip(mine, theirs)
        )

    def take_values(self, other: Arguments, is_noticed: bool) -> bool:
        """Copies the elements of arguments that are like these. False if some cannot be copied."""
        pairs = [
            (framework, one, two)
            for (_, one), (_, two) in zip(self.values(), other.values())
            if (framework := frameworks.owner_of(one)) and one is not two
        ]
        own, addresses = self.addresses(), other.addresses()
        for framework, one, two in pairs:
            # Arrays that have changed places would overwrite each other.
            has_moved = framework.writable_address(two) in own - {framework.writable_address(one)}
            if has_moved or not framework.can_stand_for(one, two):
                return False
            # A table of the other arrays' addresses would be wrong for these.
            if "int64" in str(two.dtype) and not addresses.isdisjoint(framework.excerpt(two)):
                return False
        for framework, one, two in pairs:
            framework.assign(one, two)
            if is_noticed:
                framework.mark_changed(one)
        return True


def _plain(value: Any) -> Any:
    """None for an object that may have state of its own."""
    is_plain = trees.is_number(value) or isinstance(value, (str, bytes, list))
    return value if is_plain or type(value).__name__.lower() in ("dtype", "device") else None


def _are_alike(one: Any, two: Any) -> bool:
    if one is two:
        return True
    if type(one) is not type(two):
        return False
    if frameworks.owner_of(one):
        return bool((one.dtype, one.shape) == (two.dtype, two.shape))
    return _plain(one) is not None and bool(one == two)
