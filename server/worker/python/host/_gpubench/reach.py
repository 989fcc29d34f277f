"""The arrays that a function can reach without being given them."""

from __future__ import annotations

import contextlib
import functools
import inspect
import itertools
from collections import deque
from collections.abc import Iterator, Mapping
from types import FunctionType
from typing import Any

from . import frameworks

# Beyond these, the search would be through libraries' own objects.
_DEPTH = 5
_ITEMS = 100
_OBJECTS = 5000


def _named_by(function: FunctionType) -> Iterator[Any]:
    codes = [function.__code__]
    for code in codes:
        codes += filter(inspect.iscode, code.co_consts)
        yield from map(function.__globals__.get, code.co_names)
    for cell in function.__closure__ or ():
        # A cell is empty until its name is assigned.
        with contextlib.suppress(ValueError):
            yield cell.cell_contents
    yield from (function.__defaults__, function.__kwdefaults__)


def _parts(value: Any) -> list[Any]:
    if isinstance(value, FunctionType):
        return list(_named_by(value))
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if inspect.ismethod(value) or inspect.isbuiltin(value):
        return [value.__self__]
    if isinstance(value, (dict, tuple, list)):
        return list(itertools.islice(value.values() if isinstance(value, dict) else value, _ITEMS))
    if inspect.ismodule(value) or inspect.isclass(value):
        return []
    if frameworks.is_torch_module(value):
        return [*value.parameters(), *value.buffers()]
    attributes = inspect.getattr_static(value, "__dict__", None) and getattr(
        value, "__dict__", None
    )
    return list(attributes.values())[:_ITEMS] if isinstance(attributes, Mapping) else []


def arrays(*starts: Any) -> list[Any]:
    """Each once, the nearest first. A start may be an array or a container too."""
    found: list[Any] = []
    seen: dict[int, Any] = {}
    waiting = deque((start, _DEPTH) for start in starts)
    while waiting and len(seen) < _OBJECTS:
        value, depth = waiting.popleft()
        if id(value) in seen:
            continue
        seen[id(value)] = value
        if frameworks.owner_of(value):
            found.append(value)
        elif depth > 0:
            waiting += ((part, depth - 1) for part in _parts(value))
    return found
