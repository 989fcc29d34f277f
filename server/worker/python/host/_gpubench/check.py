"""A suite's own `check`, for answers that are not unique."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from . import faults, frameworks, modules, trees
from .views import View


def _like(actual: Any, expected: View) -> Any:
    """The reference's output, as the same sort of thing as `actual`."""
    if framework := frameworks.owner_of(actual):
        return framework.copy_beside(expected, actual)
    numbers = expected.numbers()
    if isinstance(actual, (str, bytes)):
        return bytes(numbers).decode() if isinstance(actual, str) else bytes(numbers)
    return numbers if expected.shape else numbers[0]


def unwrapped(values: dict[str, Any]) -> Any:
    """One output is given as it is, and several as a dict."""
    return next(iter(values.values())) if len(values) == 1 else values


def expected_like(actual: dict[str, Any], kept: Mapping[str, View], compared: set[str]) -> Any:
    """The reference's outputs, in the form of `actual`."""

    def counterpart(path: str, value: Any) -> Any:
        if path in compared and path not in kept:
            raise faults.Wrong(f"It has {path}, and the reference has not.")
        return _like(value, kept[path]) if path in kept else None

    return unwrapped({n: trees.rebuild(value, n, counterpart) for n, value in actual.items()})


def judge(
    name: str,
    function: modules.Function,
    actual: Any,
    expected: Callable[[], Any] | None,
    offered: Mapping[str, Callable[[], Any]],
) -> str | None:
    """What the function finds wrong, if anything. None if it needs `expected`, and that is None."""
    names = modules.open_names(function, 1)
    keywords = {key: offered[key]() for key in names if key in offered}
    values = {"actual": actual}
    by_place, by_name = _roles(function, names, offered)
    if "expected" in [*by_place.values(), *by_name]:
        if expected is None:
            return None
        values["expected"] = expected()
    given = [values[role] for role in by_place.values()]
    keywords |= {role: values[role] for role in by_name}
    hint = f"After `actual` it may take `expected`, {', '.join(offered)}."
    modules.require_fit(name, function, list(by_place.values()), keywords, hint)
    renamed = " and ".join(f"`{role}` as {key}" for key, role in by_place.items() if key != role)
    rejects = f"{name} rejects it"
    note = f"\nIt was given {renamed}." if renamed else ""
    try:
        verdict = function(*given, **keywords)
    except Exception as error:
        return f"{rejects}.{note}\n{faults.trace(error)}"
    if isinstance(verdict, str):
        return verdict and f"{rejects}: {verdict}{note}"
    return "" if _passes(name, verdict) else f"{rejects}.{note}"


def _roles(
    function: modules.Function, open_names: list[str], offered: Mapping[str, object]
) -> tuple[dict[str, str], list[str]]:
    """Which of `actual` and `expected` each parameter gets by its place, and which go by name."""
    signature = modules.signature(function)
    if signature is None:
        return {"actual": "actual", "expected": "expected"}, []
    first = next(iter(signature.parameters), "actual")
    if first == "expected" and "actual" in open_names:
        return {"expected": "expected"}, ["actual"]
    if "expected" in open_names:
        return {first: "actual"}, ["expected"]
    second = signature.parameters[open_names[0]] if open_names else None
    if second and second.name not in offered and second.default is second.empty:
        return {first: "actual", second.name: "expected"}, []
    return {first: "actual"}, []


def _passes(name: str, verdict: Any) -> bool:
    """Truth is not enough: `(False, "why")` is true, and so is a large error."""
    if verdict is None or isinstance(verdict, bool):
        return verdict is not False
    if framework := frameworks.owner_of(verdict):
        view = framework.export(verdict)
        if (view.type, view.count) == ("bool", 1):
            return bool(verdict)
    raise faults.Mismatch(
        f"{name} returns a {type(verdict).__name__}. Return one truth value, a message or None."
    )
