"""One case: its calls, and its last result.

Each public method but `call`, `rewind` and `restore` answers the HostRequest of its name.
"""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Callable
from typing import Any, ClassVar

from . import (
    faults,
    first_call,
    frameworks,
    gradients,
    judging,
    lazy,
    live,
    patches,
    reach,
    results,
    spoil,
)
from .arguments import Arguments
from .binding import Binding
from .code import Code
from .faults import Wrong, printable
from .frameworks import Framework, triton
from .gradients import BackwardPass, Gradients
from .inputs import Inputs
from .spoil import Block
from .views import View
from .watch import Watch

# Every framework takes a seed of so many bits.
_SEED_BITS = 31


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
        # Of the first binding. An nn.Module keeps the parameters that it gives.
        self.first_seed: int | None = None
        self.first_excerpt: list[Any] = []
        self.has_new_arguments = False
        # The addresses of arrays that the setup keeps and hands out again. None until it is known.
        self.kept_by_setup: set[int] | None = None
        # Whether new values have to come in new arrays.
        self.replaces = not framework.writes
        self.seed = 0
        # The type that makes reading the result a part of the call; empty if there is none.
        self.lazy_type = ""
        self._forget()

    def _forget(self) -> None:
        vars(self).pop("binding", None)
        self.inputs.lent.clear()
        self.bound: Callable[[], Any] = lambda: None
        self.backward: BackwardPass | None = None
        self.result: Any = None
        self.reading: results.Reading | None = None
        self.watched: Watch | None = None
        self.cuda_graph: Any = None
        # What the graph's last call returned, which each replay computes again.
        self.captured: tuple[Any, results.Reading | None] = (None, None)
        # Arrays of the setup's, each with a copy of its first values. Once a call has been made,
        # these two have only what it changes.
        self.originals: list[tuple[str, Framework, Any, Any]] = []
        self.gradients = Gradients()
        self.has_run = False
        self.outputs: list[View] = []
        self.inputs_shown: list[View] = []
        self.footprint: list[Block] = []

    def call(self) -> None:
        # Or the function would need room for two results.
        self.result = self.reading = None
        # In warm mode, nothing else comes between two calls.
        if self.gradients.tensors:
            self.gradients.reset()
        self.result = self.bound()
        if self.lazy_type:
            self.reading = self._read()

    def restore(self) -> None:
        self.result = self.reading = self.watched = None
        self.outputs, self.inputs_shown = [], []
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

    def _make_arguments(self, seed: int) -> Arguments:
        frameworks.before_calls(self.framework)
        return Arguments(self.spec, self.code, self.inputs, seed, self.setups_footprint)

    def bind(self, seed: str) -> dict[str, Any]:
        self._take_turn()
        self._forget()
        self.seed = int(seed) % (1 << _SEED_BITS)
        made = self._make_arguments(self.seed)
        if self.first_seed is None:
            self.first_seed, self.first_excerpt = self.seed, made.excerpt()
        reply = self._compare_with_first(made)
        live.prepare_variant(self.code.find(self.spec["calls"][0]["name"]))
        # Not the setup's seed, or weights and inputs would be the same numbers.
        self._bind_to(Binding(self.spec, self.code, made, self.first_seed + 1))
        return reply

    def _compare_with_first(self, made: Arguments) -> dict[str, Any]:
        if self.seed != self.first_seed and not self.has_new_arguments:
            self.has_new_arguments = made.excerpt() != self.first_excerpt
        return {"has_new_arguments": self.has_new_arguments}

    def _bind_to(self, binding: Binding) -> None:
        self.binding = binding
        if self.options["imports_reference"] and not frameworks.is_guest():
            with contextlib.suppress(Exception):
                gradients.name_weights_of(self.code.find(self.options["reference"]))
        frameworks.before_calls(self.framework)
        if self.options["lists_code"] and "triton" in sys.modules:
            triton.mend_lines()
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
        for path, framework, array in frameworks.arrays_among(
            binding.values() + self.gradients.given() + captured
        ):
            address = framework.writable_address(array)
            if address and not any(view.holds(address) for view in self.buffers.values()):
                self.originals.append((path, framework, array, framework.copy(array)))
        self.bound = self.framework.awaited(
            functools.partial(binding.function, *binding.arguments, **binding.keywords)
        )
        if self.options["backward"]:
            self.bound = self.backward = BackwardPass(self.bound, self.picks, self.seed + 2)

    def renew(self, seed: str) -> dict[str, Any]:
        self._take_turn()
        self.seed = int(seed) % (1 << _SEED_BITS)
        old, made = self.binding, None
        with faults.if_there_is_room():
            if not self.replaces and self.kept_by_setup is None:
                twins = [self._make_arguments(self.seed) for _ in range(2)]
                self.kept_by_setup = twins.pop().addresses() & twins.pop().addresses()
            made = self._make_arguments(self.seed)
        if made is None or old.holds_input or not old.made.is_like(made):
            del old, made
            return self.bind(seed) | {"was_rebound": True}
        reply = self._compare_with_first(made)
        # JAX's arrays never change, and it keeps copies of the buffers on the host.
        if not self.framework.writes:
            return self.bind(seed)
        for name, array in self.inputs.lent.items():
            if self.buffers[name].role != "out":
                self.framework.mark_changed(array)
        moved = made.addresses() ^ old.made.addresses()
        self.replaces |= not moved.isdisjoint(self.kept_by_setup or ())
        if self.replaces or not self._take_values(made):
            self.replaces = True
            lent = dict(self.inputs.lent)
            self._forget()
            self.inputs.lent.update(lent)
            self._bind_to(old.with_arguments(made))
        return reply

    def replace(self, seed: str) -> dict[str, Any]:
        self.replaces = True
        return self.renew(seed)

    def _take_values(self, made: Arguments) -> bool:
        if not self.binding.made.take_values(made, is_noticed=True):
            return False
        for _, framework, array, original in self.originals:
            framework.assign(original, array)
        if self.backward:
            self.backward.reseed(self.seed + 2)
        return True

    def rehearse(self, _: bool) -> None:
        self._take_turn()
        with faults.if_there_is_room():
            made = self._make_arguments(self.seed)
            if not self.replaces and self.binding.made.is_like(made):
                self.binding.made.take_values(made, is_noticed=False)

    def scribble(self, _: bool) -> None:
        self._take_turn()
        spoil.spoil(self.footprint, spoil.SCRIBBLE_BYTE)

    def watch(self, _: bool) -> None:
        self.call()
        # The other timers wait for all streams.
        if self.spec["timer"] != "TIMER_DEVICE":
            self.framework.finish()
        self.watched = Watch(self._written())

    def end_watch(self, _: bool) -> dict[str, Any]:
        assert self.watched
        return {"late_output": printable(self.watched.changed(self._written()))}

    def _written(self) -> list[tuple[str, Any]]:
        """All that the last call has returned or written to."""
        roles = {name: view.role for name, view in self.buffers.items()}
        lent = [(n, a) for n, a in self.inputs.lent.items() if roles[n] in ("out", "inout")]
        returned = (self.reading or self._read()).leaves
        return returned + lent + self._side_effects(self.gradients.left())

    def list_inputs(self, _: bool) -> dict[str, Any]:
        sizes = {view.nbytes for view in self.outputs}
        written = {id(array) for _, _, array, _ in self.originals}
        lent = {id(array) for array in self.inputs.lent.values()}
        self.inputs_shown = []
        for path, _framework, array in frameworks.arrays_among(self.binding.values()):
            with contextlib.suppress(Exception):
                if id(array) not in written | lent and array.nbytes in sizes:
                    self.inputs_shown.append(results.export(printable(path)[:40], array))
        return {"outputs": [view.wire() for view in self.inputs_shown]}

    def spoil(self, _: bool) -> None:
        spoil.spoil(self.footprint)

    def graph(self, step: str) -> None:
        if step == "GRAPH_STEP_BEGIN":
            self.cuda_graph, self.captured = None, (None, None)
            self.cuda_graph = self.framework.new_graph()
            self.cuda_graph.capture_begin()
        elif step == "GRAPH_STEP_END":
            self.cuda_graph.capture_end()
            self.captured = self.result, self.reading
        else:
            self.cuda_graph.replay()
            self.result, self.reading = self.captured

    def _read(self) -> results.Reading:
        return results.Reading(self._returned(), is_lazy=bool(self.lazy_type))

    def _returned(self) -> dict[str, Any]:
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
        with patches.undone():
            self._notice_laziness()
            return self._take()

    def _notice_laziness(self) -> None:
        """A result that is lazy from the first call on is read within each later call."""
        if not self.lazy_type and not self.has_run:
            self.lazy_type = lazy.type_in(self.result, self.picks)
        late = "" if self.lazy_type else lazy.type_in(self.result, self.picks)
        if late := late or lazy.type_in([one for _, one in self.gradients.left()], {}):
            raise Wrong(
                f"It gives a {late}, which can compute when it is read, after the timer has "
                "stopped. Give plain arrays."
            )

    def _take(self) -> dict[str, Any]:
        if not self.has_run:
            self.originals = [one for one in self.originals if not one[1].same(one[2], one[3])]
            self.setups_footprint.update(spoil.blocks_of(one[2] for one in self.originals))
            if frameworks.is_guest():
                # The sum of many earlier gradients would hide a wrong one.
                self.gradients.drop_those_added_to()
                self.originals = [one for one in self.originals if not one[0].endswith(".grad")]
            self.gradients.keep_only_changed()
        self.reading = self.reading or self._read()
        returned, values = self.reading.returned, self.reading.leaves
        if not self.has_run:
            first_call.require_timeable(self, [value for _, value in values])
        self.has_run = True
        found: dict[str, Any] = {"lazy_type": printable(self.lazy_type)}
        left = self.gradients.left()
        if self.options["leaves"]:
            compared = values + self._side_effects(left)
            self.outputs = results.as_leaves(compared, lenient=bool(self.options["check"]))
        else:
            self.outputs = [results.as_output(v, self.buffers[n]) for n, v in returned.items()]
            found["returns_view"] = any(first_call.is_view(self, one) for one in returned.values())
            unchecked = [path for path, g in left if all(g is not value for _, value in values)]
            found["unchecked_gradient"] = unchecked[0] if unchecked else ""
        self.footprint = spoil.blocks_of(value for _, value in values + left)
        return {
            "outputs": [view.wire() for view in self.outputs],
            "restores": bool(self.originals),
            "first_call": found,
        }

    def _side_effects(self, left: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
        """What is compared besides the result. `left` are the call's new gradients."""
        changed = [(p, array) for p, _, array, _ in self.originals if p]
        if self.backward:
            # It may use its inputs as scratch.
            return left + [(path, array) for path, array in changed if path.endswith(".grad")]
        return [] if self.picks else changed + left

    def weigh(self, _: bool) -> dict[str, Any]:
        return {"first_call": first_call.weigh(self)}

    def judge(self, request: dict[str, Any]) -> dict[str, Any]:
        return judging.judge(self, request)
