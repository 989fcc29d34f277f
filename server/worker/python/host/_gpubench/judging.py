"""Hands the last result of a case to its own `check`."""

from __future__ import annotations

import functools
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from . import check, patches
from .faults import Wrong, printable
from .views import View

if TYPE_CHECKING:
    from .program import Program


def judge(program: Program, request: dict[str, Any]) -> dict[str, Any]:
    kept = {view.name: view for view in map(View.parse, request["expected"])}
    if program.options["leaves"]:
        actual = program.reading.returned if program.reading else {}
    else:
        outputs = [view for view in program.buffers.values() if view.role in ("out", "inout")]
        actual = {view.name: program.framework.lend(view) for view in outputs}
        kept = {n: replace(view, shape=program.buffers[n].shape) for n, view in kept.items()}
    compared = {view.name for view in program.outputs} if program.options["leaves"] else set(kept)
    for path, value in program.reading.leaves if program.reading else []:
        if path in kept and path not in compared and value is not None:
            raise Wrong(
                f"{path} is a {type(value).__name__}, which could compute while it is "
                "checked, and the reference has an array. Return one, or pick it with `outputs`."
            )
    expected = functools.partial(check.expected_like, actual, kept, compared)
    given = {"arguments": tuple(program.binding.arguments), **program.binding.keywords}
    offered = program.inputs.offers() | {n: functools.partial(given.get, n) for n in given}
    # The function may have given its own arrays away.
    lent, program.inputs.lent = program.inputs.lent, {}
    with patches.undone():
        complaint = check.judge(
            program.options["check"],
            program.code.find(program.options["check"]),
            check.unwrapped(actual),
            expected if request["has_reference"] else None,
            offered,
        )
    program.inputs.lent = lent
    return {"judged": complaint is not None, "message": printable(complaint or "")}
