"""One case: its function, its arguments, and its last result.

Each public method but `call` and `rewind` answers the HostRequest of its name.
"""

from __future__ import annotations

import functools
import json
import platform
import random
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar

from . import check, fingerprint, frameworks, modules, results, trees
from .faults import Mismatch, Wrong, printable
from .frameworks import Framework
from .views import View, type_word

# An allocation: whose, how many bytes, and whether on the host.
Block = tuple[Framework, int, bool]
# Every framework takes a seed of so many bits.
_SEED_BITS = 31


def _scalar(argument: dict[str, Any]) -> bool | int | float:
    word, value = type_word(argument["scalar"]["type"]), argument["scalar"]["value"]
    return bool(value) if word == "bool" else int(value) if word[0] in "iu" else float(value)


def _footprint(values: Iterable[Any]) -> list[Block]:
    return [
        (framework, value.nbytes, framework.on_host(value))
        for value in values
        if (framework := frameworks.owner_of(value)) and framework.writable_address(value)
    ]


def _spoil(blocks: Iterable[Block]) -> None:
    """An allocator hands out the block that last held a right answer, so that an output which is
    never written would pass."""
    held = [
        framework.spoilt(size, on_host)
        for framework, size, on_host in blocks
        for _ in range(3 if size < 1 << 28 else 1)
    ]
    held.clear()


class Program:
    # Of the arguments that calls have changed at this shape, which a setup may make with `empty`.
    setups_footprint: ClassVar[set[Block]] = set()

    def __init__(
        self, framework: Framework, spec: dict[str, Any], buffers: list[dict[str, Any]]
    ) -> None:
        self.framework = framework
        self.spec = spec
        self.options = spec["python"]
        self.buffers = {view.name: view for view in map(View.parse, buffers)}
        self.axes = {axis["name"]: json.loads(axis["value"]) for axis in self.options["axes"]}
        self.picks = {pick["name"]: pick["path"] for pick in self.options["outputs"]}
        self.on_gpu = framework.gpu and not spec["host_memory"]
        self.name: str = spec["calls"][0]["name"]
        self.function = modules.find(self.name)
        for other in filter(None, [spec["setup"]["name"], self.options["check"]]):
            modules.find(other)
        self._forget()

    def _forget(self) -> None:
        self.bound: Callable[[], Any] = lambda: None
        self.result: Any = None
        self.cuda_graph: Any = None
        self.arguments: list[Any] = []
        self.keywords: dict[str, Any] = {}
        # The buffers that the function or its setup has been given.
        self.lent: set[str] = set()
        # Arrays of the setup's, each with a copy of its first values. Once a call has been made,
        # only those that it changes.
        self.originals: list[tuple[str, Framework, Any, Any]] = []
        self.has_run = False
        self.outputs: list[View] = []
        self.footprint: list[Block] = []

    def call(self) -> None:
        # Or the function would need room for two results.
        self.result = None
        self.result = self.bound()

    def rewind(self) -> None:
        self.result = None
        self.outputs = []
        for _, framework, array, original in self.originals:
            framework.assign(array, original)

    def _lend(self, name: str) -> Any:
        self.lent.add(name)
        return self.framework.lend(self.buffers[name])

    def _value(self, argument: dict[str, Any]) -> Any:
        if "buffer" in argument:
            return self._lend(argument["text"])
        if "scalar" in argument:
            return _scalar(argument)
        return self.framework.stream if "stream" in argument else None

    def _offered(self) -> dict[str, Callable[[], Any]]:
        """What a setup or a check gets if it has a parameter of that name."""
        values = {"axes": dict(self.axes), "device": "cuda" if self.on_gpu else "cpu"}
        values |= {argument["text"]: _scalar(argument) for argument in self.options["scalars"]}
        values |= self.axes
        offered: dict[str, Callable[[], Any]] = {
            name: functools.partial(values.get, name) for name in values
        }
        return offered | {name: functools.partial(self._lend, name) for name in self.buffers}

    def bind(self, seed: str) -> None:
        self.rewind()
        self._forget()
        passed = self.spec["calls"][0]["arguments"]
        labels = [argument["text"] for argument in passed]
        self.arguments = list(map(self._value, passed))
        forced = [axis["name"] for axis in self.options["axes"] if axis["passed"]]
        self.keywords = {name: self.axes[name] for name in forced}
        hint = "Name its arguments in `pass`."
        if self.spec["setup"]["name"]:
            self._run_setup(labels, int(seed) % (1 << _SEED_BITS))
            labels = [f"setup[{place}]" for place in range(len(self.arguments))]
            hint = "It gets the setup's tuple by place, or its dict by keyword."
        for name in modules.open_names(self.function, len(self.arguments)):
            if name in self.axes:
                self.keywords.setdefault(name, self.axes[name])
        modules.require_fit(self.name, self.function, labels, self.keywords, hint)
        self.framework.before_calls()
        self.bound = self.framework.awaited(
            functools.partial(self.function, *self.arguments, **self.keywords)
        )

    def _run_setup(self, labels: list[str], seed: int) -> None:
        name = self.spec["setup"]["name"]
        setup = modules.find(name)
        offered = self._offered() | {"seed": lambda: seed}
        wanted = modules.open_names(setup, len(labels))
        if modules.takes_any_keyword(setup):
            taken = set(modules.open_names(setup, 0)) - set(wanted)
            wanted += [key for key in [*self.axes, "seed"] if key not in taken]
        keywords = self.keywords | {key: offered[key]() for key in wanted if key in offered}
        modules.require_fit(name, setup, labels, keywords, f"It may take {', '.join(offered)}.")
        # Many a setup takes no seed, and both sides must get the same inputs all the same.
        random.seed(seed)
        for framework in frameworks.imported():
            framework.seed(seed)
        _spoil(self.setups_footprint)
        made = self.framework.awaited(functools.partial(setup, *self.arguments, **keywords))()
        self.keywords = dict(made) if isinstance(made, Mapping) else {}
        if isinstance(made, Mapping) or made is None:
            self.arguments = []
        else:
            self.arguments = list(made) if isinstance(made, (tuple, list)) else [made]
        for path, framework, array in self._argument_arrays():
            address = framework.writable_address(array)
            if address and not any(view.holds(address) for view in self.buffers.values()):
                self.originals.append((path, framework, array, framework.copy(array)))

    def _argument_arrays(self) -> list[tuple[str, Framework, Any]]:
        values = [
            *trees.leaves(tuple(self.arguments), "arguments"),
            *trees.leaves(self.keywords, "arguments"),
        ]
        return [(path, own, value) for path, value in values if (own := frameworks.owner_of(value))]

    def spoil(self, _: bool) -> None:
        _spoil(self.footprint)

    def graph(self, step: str) -> None:
        if step == "GRAPH_STEP_BEGIN":
            self.cuda_graph = None
            self.cuda_graph = self.framework.new_graph()
            self.cuda_graph.capture_begin()
        elif step == "GRAPH_STEP_END":
            self.cuda_graph.capture_end()
        else:
            self.cuda_graph.replay()

    def weigh(self, _: bool) -> dict[str, Any]:
        size = self.framework.peak(self, self.on_gpu)
        size += sum(self.buffers[n].nbytes for n in self.lent if self.buffers[n].role != "in")
        packages = dict.fromkeys([self.framework.name, "triton", "helion"])
        versions = [f"python {platform.python_version()}"] + [
            f"{name} {sys.modules[name].__version__}"[:40]
            for name in packages
            if hasattr(sys.modules.get(name), "__version__")
        ]
        first_call = {"memory_bytes": size, "versions": ", ".join(versions)}
        if self.options["check"]:
            first_call["check_digest"] = fingerprint.digest(modules.find(self.options["check"]))
        if not self.buffers:
            first_call["setup_arrays"] = ", ".join(
                f"{str(array.dtype).rpartition('.')[2]}{list(array.shape)}"
                for _, _, array in self._argument_arrays()
            )
        return {"first_call": first_call}

    def _returned(self) -> dict[str, Any]:
        """By the names of outputs, or by those at which the leaves' paths start."""
        if self.options["leaves"]:
            return results.match(self.result, [], self.picks) or {"result": self.result}
        owed = [
            name
            for name, view in self.buffers.items()
            if view.role in ("out", "inout") and not (name in self.lent and self.framework.writes)
        ]
        return results.match(self.result, owed, self.picks)

    def take(self, _: bool) -> dict[str, Any]:
        if not self.has_run:
            self.originals = [one for one in self.originals if not one[1].same(one[2], one[3])]
            self.setups_footprint.update(_footprint(one[2] for one in self.originals))
        returned = self._returned()
        values = [leaf for name, value in returned.items() for leaf in trees.leaves(value, name)]
        if not self.has_run:
            self._require_timeable([value for _, value in values])
        self.has_run = True
        if self.options["leaves"]:
            changed = [(path, array) for path, _, array, _ in self.originals if not self.picks]
            self.outputs = results.as_leaves(values + changed, lenient=bool(self.options["check"]))
        else:
            self.outputs = [results.as_output(v, self.buffers[n]) for n, v in returned.items()]
        self.footprint = _footprint(value for _, value in values)
        return {
            "outputs": [view.wire() for view in self.outputs],
            "restores": bool(self.originals),
            "first_call": {
                "returns_view": not self.options["leaves"]
                and any(map(self._is_view, returned.values()))
            },
        }

    def _is_view(self, value: Any) -> bool:
        framework = frameworks.owner_of(value)
        if framework is None or not framework.writes:
            return False
        inputs = [view for view in self.buffers.values() if view.role == "in"]
        address = framework.writable_address(value)
        return not framework.is_in_order(value) or any(view.holds(address) for view in inputs)

    def _require_timeable(self, returned: list[Any]) -> None:
        """Refuses what the timer would take for no work at all."""
        arrays = [(own, value) for value in returned if (own := frameworks.owner_of(value))]
        if self.framework.name != "jax" and any(own.name == "jax" for own, _ in arrays):
            raise Mismatch(
                'It returns JAX arrays, which must be waited for. Set framework = "jax".'
            )
        arrays += [(own, value) for _, own, value in self._argument_arrays()]
        on_host = arrays and all(own.on_host(value) for own, value in arrays)
        if on_host and self.on_gpu and self.spec["timer"] != "TIMER_WALL":
            raise Mismatch(
                "None of its tensors is on the GPU, whose timer would see no work. Make them on "
                'the `device` that a setup may take, or set timer = "wall".'
            )

    def judge(self, request: dict[str, Any]) -> dict[str, Any]:
        kept = {view.name: view for view in map(View.parse, request["expected"])}
        if self.options["leaves"]:
            actual = self._returned()
        else:
            outputs = [view for view in self.buffers.values() if view.role in ("out", "inout")]
            actual = {view.name: self.framework.lend(view) for view in outputs}
            kept = {n: replace(view, shape=self.buffers[n].shape) for n, view in kept.items()}
        compared = {view.name for view in self.outputs} if self.options["leaves"] else set(kept)

        def counterpart(path: str, value: Any) -> Any:
            if path in compared and path not in kept:
                raise Wrong(f"It has {path}, and the reference has not.")
            return check.like(value, kept[path]) if path in kept else None

        def plain(values: dict[str, Any]) -> Any:
            return next(iter(values.values())) if len(values) == 1 else values

        def expected() -> Any:
            return plain({n: trees.rebuild(value, n, counterpart) for n, value in actual.items()})

        given = {"arguments": tuple(self.arguments), **self.keywords}
        offered = self._offered() | {name: functools.partial(given.get, name) for name in given}
        lent = set(self.lent)
        complaint = check.judge(
            self.options["check"],
            plain(actual),
            expected if request["has_reference"] else None,
            offered,
        )
        self.lent = lent
        return {"judged": complaint is not None, "message": printable(complaint or "")}
