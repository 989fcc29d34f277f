"""Nested tuples, lists, dicts and dataclasses, and the leaves in them."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from types import SimpleNamespace
from typing import Any

from .faults import Wrong

_ABSENT = object()


def is_number(value: object) -> bool:
    return type(value) in (bool, int, float)


def branches(value: Any) -> list[tuple[str, Any, Any]] | None:
    """Each one's part of a path, its key and its value. None for a leaf: a list of numbers too."""
    if isinstance(value, Mapping):
        return [(f"[{key!r}]", key, item) for key, item in value.items()]
    if isinstance(value, tuple) or (isinstance(value, list) and not all(map(is_number, value))):
        return [(f"[{place}]", place, item) for place, item in enumerate(value)]
    if dataclasses.is_dataclass(value):
        return [(f".{f.name}", f.name, getattr(value, f.name)) for f in dataclasses.fields(value)]
    return None


def leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    own = branches(value)
    if own is None:
        yield path, value
    for step, _, item in own or []:
        yield from leaves(item, path + step)


def rebuild(value: Any, path: str, replace: Callable[[str, Any], Any]) -> Any:
    """The same nesting, with other leaves."""
    own = branches(value)
    if own is None:
        return replace(path, value)
    items = {key: rebuild(item, path + step, replace) for step, key, item in own}
    if isinstance(value, Mapping):
        return items
    if isinstance(value, (tuple, list)):
        return getattr(value, "_make", type(value))(items.values())
    return SimpleNamespace(**items)


def pick(result: Any, name: str, path: str) -> Any:
    """Follows attributes, keys and indices that have dots between them."""
    for step in filter(None, path.split(".")):
        if isinstance(result, Mapping) and step in result:
            result = result[step]
        elif isinstance(result, (tuple, list)) and step.isdigit() and int(step) < len(result):
            result = result[int(step)]
        elif (found := getattr(result, step, _ABSENT)) is not _ABSENT:
            result = found
        else:
            raise Wrong(
                f"outputs.{name}: the {type(result).__name__} that it returns has no {step}."
            )
    return result
