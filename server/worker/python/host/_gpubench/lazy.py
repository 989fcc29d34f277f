"""Results that can compute when they are read, which would be after the timer has stopped."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from . import frameworks, trees

_HOOKS = ("__getattr__", "__getattribute__", "__getitem__", "__iter__", "__contains__", "items")


def _runs_code(value: Any, attributes: Iterable[str]) -> bool:
    """Whether reading those attributes, or its items, would call code that is not Python's own."""
    for name in [*_HOOKS, *attributes]:
        found = inspect.getattr_static(type(value), name, None)
        is_built_in = type(found).__name__.endswith(("_descriptor", "_tuplegetter"))
        if hasattr(found, "__get__") and not is_built_in:
            return True
    return False


def _within(value: Any) -> Iterator[Any]:
    """The objects that run code on the way to the leaves."""
    if framework := frameworks.owner_of(value):
        yield from [] if framework.is_plain(value) else [value]
    elif isinstance(value, (Mapping, tuple, list)) or dataclasses.is_dataclass(value):
        fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
        if _runs_code(value, [field.name for field in fields]):
            yield value
        for _, _, item in trees.branches(value) or []:
            yield from _within(item)


def type_in(result: Any, picks: Mapping[str, str]) -> str:
    """The name of the first such type among what is compared. Empty if there is none."""
    for name, path in (picks or {"result": ""}).items():
        value = result
        for step in filter(None, path.split(".")):
            if _runs_code(value, [step]):
                return type(value).__name__
            value = trees.pick(value, name, step)
        for found in _within(value):
            return type(found).__name__
    return ""


def settled(value: Any) -> Any:
    """A leaf's values as they are now, in a form that runs no code later."""
    framework = frameworks.owner_of(value)
    return value if framework is None or framework.is_plain(value) else framework.settled(value)
