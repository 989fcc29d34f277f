"""One case: its calls, and its last result.

Each public method but `call`, `rewind` and `restore` answers the HostRequest of its name.
"""

from __future__ import annotations

import functools
import platform
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

from . import check, frameworks, live, reach, results, spoil, trees
from .binding import Binding
from .code import Code
from .faults import Mismatch, Wrong, printable
from .frameworks import Framework
from .gradients import BackwardPass, Gradients
from .inputs import Inputs
from .spoil import Block
from .views import View

# Every framework takes a seed of so many bits.
_SEED_BITS = 31


def _arrays(values: list[tuple[str, Any]]) -> list[tuple[str, Framework, Any]]:
    return [(path, own, value) for path, value in values if (own := frameworks.owner_of(value))]


class Program:
    # Of the arguments that calls have changed at this shape, which a setup may make with `empty`.
    setups_footprint: ClassVar[set[Block]] = set()
    # The one whose call may have left its arguments changed. Others may have the same arrays.
    last: ClassVar[Program | None] = None
    binding: Binding

    def __init__(
        self, framework: Framework, spec: dict[str, Any], buffers: list[dict[str, Any]]
    ) -> None:
        self.framework = framework
        self.spec = spec
        self.options = spec["python"]
        self.on_gpu = framework.gpu and not spec["host_memory"]
        self.code = Code(spec)
        self.inputs = Inputs(framework, spec, buffers)
        self.buffers = self.inputs.buffers
        self.picks = {pick["name"]: pick["path"] for pick in self.options["outputs"]}
        self._forget()

    def _forget(self) -> None:
        vars(self).pop("binding", None)
        self.inputs.lent.clear()
        self.bound: Callable[[], Any] = lambda: None
        self.backward: BackwardPass | None = None
        self.result: Any = None
        self.cuda_graph: Any = None
        # Arrays of the setup's, each with a copy of its first values. Once a call has been made,
        # these two have only what it changes.
        self.originals: list[tuple[str, Framework, Any, Any]] = []
        self.gradients = Gradients()
        self.has_run = False
        self.outputs: list[View] = []
        self.footprint: list[Block] = []

    def call(self) -> None:
        # Or the function would need room for two results.
        self.result = None
        # In warm mode, nothing else comes between two calls.
        if self.gradients.tensors:
            self.gradients.reset()
        self.result = self.bound()

    def restore(self) -> None:
        self.result = None
        self.outputs = []
        self.gradients.reset()
        for _, framework, array, original in self.originals:
            framework.assign(array, original)

    def unload(self) -> None:
        if Program.last is self:
            Program.last = None
        self.restore()

    def _take_turn(self) -> None:
        last, Program.last = Program.last, self
        if last and last is not self:
            last.restore()
        self.restore()

    def rewind(self) -> None:
        self._take_turn()
        if self.backward:
            self.backward.prepare()
            if not self.has_run:
                self.gradients.add_weights(self.backward.leaves())

    def bind(self, seed: str) -> None:
        self._take_turn()
        self._forget()
        own_seed = int(seed) % (1 << _SEED_BITS)
        frameworks.before_calls(self.framework)
        self.binding = binding = Binding(
            self.spec, self.code, self.inputs, own_seed, self.setups_footprint
        )
        frameworks.before_calls(self.framework)
        self.gradients = Gradients(keeps_given=not self.options["backward"])
        self.gradients.add(binding.differentiable())
        given = {id(value) for _, value in binding.values()}
        reached = [array for array in reach.arrays(binding.function) if id(array) not in given]
        self.gradients.add_weights(reached)
        # A live function's own arrays are restored too, and compared if all variants have them.
        captured = [
            (f"shared[{sorted(live.shared).index(id(a))}]" if id(a) in live.shared else "", a)
            for a in (reached if frameworks.is_guest() else [])
        ]
        for path, framework, array in _arrays(binding.values() + self.gradients.given() + captured):
            address = framework.writable_address(array)
            if address and not any(view.holds(address) for view in self.buffers.values()):
                self.originals.append((path, framework, array, framework.copy(array)))
        self.bound = self.framework.awaited(
            functools.partial(binding.function, *binding.arguments, **binding.keywords)
        )
        if self.options["backward"]:
            self.bound = self.backward = BackwardPass(self.bound, self.picks, own_seed + 2)

    def spoil(self, _: bool) -> None:
        spoil.spoil(self.footprint)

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
        size += sum(
            self.buffers[n].nbytes for n in self.inputs.lent if self.buffers[n].role != "in"
        )
        packages = dict.fromkeys([self.framework.name, "triton", "helion"])
        versions = [f"python {platform.python_version()}"] + [
            f"{name} {sys.modules[name].__version__}"[:40]
            for name in packages
            if hasattr(sys.modules.get(name), "__version__")
        ]
        first_call = {"memory_bytes": size, "versions": ", ".join(versions)}
        if self.options["check"]:
            first_call["check_digest"] = self.code.digest_of_check(self.options["check"])
        if not self.buffers:
            first_call["setup_arrays"] = ", ".join(
                f"{str(array.dtype).rpartition('.')[2]}{list(array.shape)}"
                for _, _, array in _arrays(self.binding.values())
            )
        return {"first_call": first_call}

    def _returned(self) -> dict[str, Any]:
        """By the names of outputs, or by those at which the leaves' paths start."""
        if self.backward:
            return {}
        if self.options["leaves"]:
            return results.match(self.result, [], self.picks) or {"result": self.result}
        owed = [
            name
            for name, view in self.buffers.items()
            if view.role in ("out", "inout")
            and not (name in self.inputs.lent and self.framework.writes)
        ]
        return results.match(self.result, owed, self.picks)

    def take(self, _: bool) -> dict[str, Any]:
        if not self.has_run:
            self.originals = [one for one in self.originals if not one[1].same(one[2], one[3])]
            self.setups_footprint.update(spoil.blocks_of(one[2] for one in self.originals))
            if frameworks.is_guest():
                # The sum of many earlier gradients would hide a wrong one.
                self.gradients.drop_those_added_to()
                self.originals = [one for one in self.originals if not one[0].endswith(".grad")]
            self.gradients.keep_only_changed()
        returned = self._returned()
        values = [leaf for name, value in returned.items() for leaf in trees.leaves(value, name)]
        if not self.has_run:
            self._require_timeable([value for _, value in values])
        self.has_run = True
        first_call: dict[str, Any] = {}
        left = self.gradients.left()
        if self.options["leaves"]:
            compared = values + self._side_effects(left)
            self.outputs = results.as_leaves(compared, lenient=bool(self.options["check"]))
        else:
            self.outputs = [results.as_output(v, self.buffers[n]) for n, v in returned.items()]
            first_call["returns_view"] = any(map(self._is_view, returned.values()))
            unchecked = [path for path, g in left if all(g is not value for _, value in values)]
            first_call["unchecked_gradient"] = unchecked[0] if unchecked else ""
        self.footprint = spoil.blocks_of(value for _, value in values + left)
        return {
            "outputs": [view.wire() for view in self.outputs],
            "restores": bool(self.originals),
            "first_call": first_call,
        }

    def _side_effects(self, left: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
        """What is compared besides the result. `left` are the call's new gradients."""
        changed = [(p, array) for p, _, array, _ in self.originals if p]
        if self.backward:
            # It may use its inputs as scratch.
            return left + [(path, array) for path, array in changed if path.endswith(".grad")]
        return [] if self.picks else changed + left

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
        arrays += [(own, value) for _, own, value in _arrays(self.binding.values())]
        on_host = arrays and all(own.on_host(value) for own, value in arrays)
        if not self.framework.gpu and not all(own.on_host(value) for own, value in arrays):
            raise Mismatch("It works on a GPU, which the cpu device's timer would not wait for.")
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

        given = {"arguments": tuple(self.binding.arguments), **self.binding.keywords}
        offered = self.inputs.offers() | {n: functools.partial(given.get, n) for n in given}
        # The function may have given its own arrays away.
        lent, self.inputs.lent = self.inputs.lent, {}
        complaint = check.judge(
            self.options["check"],
            self.code.find(self.options["check"]),
            plain(actual),
            expected if request["has_reference"] else None,
            offered,
        )
        self.inputs.lent = lent
        return {"judged": complaint is not None, "message": printable(complaint or "")}
