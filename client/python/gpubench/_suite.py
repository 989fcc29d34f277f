"""The decorators that make a Python file a suite. Their keywords are the keys of a TOML suite."""

from __future__ import annotations

import inspect
import numbers
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, overload

from . import _toml

_Function = TypeVar("_Function", bound=Callable[..., Any])
# Every kernel of this process, in the order of their declarations.
KERNELS: list[Kernel] = []
# The suite format's words for the types whose names it does not just shorten.
_TYPE_WORDS = {"bfloat16": "bf16", "float8_e4m3fn": "f8e4m3", "float8_e5m2": "f8e5m2"}


def _callers() -> list[tuple[str, int]]:
    """The file and line of each frame, from the innermost."""
    places, frame = [], inspect.currentframe()
    while frame := frame and frame.f_back:
        places.append((os.path.abspath(frame.f_code.co_filename), frame.f_lineno))
    return places


def _word_for(value: object) -> str:
    """How an axis value that is a type or a function stands in a case's name."""
    name = getattr(value, "__name__", None) or str(value).removeprefix("torch.")
    if not re.fullmatch(r"[\w.+-]+", name):
        raise TypeError(f"An axis value is part of a case's name, so {value!r} needs a __name__.")
    return _TYPE_WORDS.get(name) or re.sub(r"^(f|i|u)(?:loat|nt|int)(\d+)$", r"\1\2", name)


@dataclass
class Arguments:
    """What a setup returns to give arguments both by place and by keyword."""

    by_place: Sequence[Any]
    by_keyword: Mapping[str, Any]


@dataclass
class _Table:
    """A kernel's or a variant's."""

    keys: dict[str, Any]
    callers: list[tuple[str, int]]

    def as_toml(self, title: str, path: str, own: Mapping[str, object]) -> str:
        line = next((n for file, n in self.callers if file == os.path.abspath(path)), 1)
        keys = {k: v for k, v in {**own, **self.keys}.items() if v is not None}
        rows = [f"[{title}]", *(f"{_toml.dumps(k)} = {_toml.dumps(v)}" for k, v in keys.items())]
        return "".join(f"{row}  # line {line}\n" for row in rows)


class Kernel:
    """One computation with its variants. `kernel` makes one from the function for its inputs, and
    `Kernel(name, args=[...])` one whose inputs are buffers."""

    def __init__(self, name: str, **keys: Any) -> None:
        self.name = name
        # By their paths, such as "variant.mine".
        self._functions: dict[str, Callable[..., Any]] = {}
        # The types and functions among the axes' values, by their axes and words.
        self._objects: dict[tuple[str, str], object] = {}
        self._variants: list[tuple[str, _Table]] = []
        self._references: list[str] = []
        self._table = self._new_table("", keys)
        KERNELS.append(self)

    def _new_table(self, path: str, keys: dict[str, Any]) -> _Table:
        for key in ("axes", "shapes", "small"):
            if key in keys:
                keys[key] = self._spelt("", keys[key])
        for key in ("setup", "check"):
            if callable(keys.get(key)):
                self._functions[path + key] = keys.pop(key)
        # Now, so that the traceback leads to the line that has the mistake.
        _toml.dumps({key: value for key, value in keys.items() if value is not None})
        return _Table(keys, _callers())

    def _spelt(self, axis: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: self._spelt(name, item) for name, item in value.items()}
        if isinstance(value, (list, tuple, range)):
            return [self._spelt(axis, item) for item in value]
        if isinstance(value, (str, numbers.Real)):
            return value
        word = _word_for(value)
        if self._objects.setdefault((axis, word), value) != value:
            raise ValueError(f"Two values of the axis {axis} have the name {word}.")
        return word

    @overload
    def variant(
        self, function: _Function, *, name: str | None = None, **keys: Any
    ) -> _Function: ...
    @overload
    def variant(
        self, *, name: str | None = None, **keys: Any
    ) -> Callable[[_Function], _Function]: ...
    def variant(self, function: Any = None, *, name: str | None = None, **keys: Any) -> Any:
        """Adds a function or an nn.Module, under its own name by default."""
        if function is None:
            return lambda decorated: self.variant(decorated, name=name, **keys)
        name = name or getattr(function, "__name__", type(function).__name__)
        self._functions[f"variant.{name}"] = function
        self.add(name, **keys)
        return function

    @overload
    def reference(
        self, function: _Function, *, name: str | None = None, **keys: Any
    ) -> _Function: ...
    @overload
    def reference(
        self, *, name: str | None = None, **keys: Any
    ) -> Callable[[_Function], _Function]: ...
    def reference(self, function: Any = None, *, name: str | None = None, **keys: Any) -> Any:
        """As `variant`, and the others are checked against this one."""
        if function is None:
            return lambda decorated: self.reference(decorated, name=name, **keys)
        self.variant(function, name=name, **keys)
        self._references.append(self._variants[-1][0])
        return function

    def check(self, function: _Function) -> _Function:
        """Has this judge each variant's result, in place of comparing values."""
        self._functions["check"] = function
        return function

    def add(self, name: str, **keys: Any) -> None:
        """Adds a variant by its keys alone, such as one in CUDA."""
        if any(name == known for known, _ in self._variants):
            raise ValueError(f"{self.name} already has a variant {name}. Give this one a `name`.")
        self._variants.append((name, self._new_table(f"variant.{name}.", keys)))

    def as_toml(self, path: str, defaults: Mapping[str, object]) -> str:
        """`path` is the suite's file, and `defaults` are keys for its Python variants."""
        title = f"kernel.{_toml.dumps(self.name)}"
        text = self._table.as_toml(title, path, {"reference": self._references or None})
        for name, table in self._variants:
            own: dict[str, object] = {}
            if f"variant.{name}" in self._functions:
                own = {k: v for k, v in defaults.items() if k not in self._table.keys}
                own["kind"] = "python"
                # Of a variant's and its kernel's, the first that there is.
                for key, suffix in (("entry", ""), ("setup", ".setup"), ("check", ".check")):
                    found = [p for p in (f"variant.{name}{suffix}", key) if p in self._functions]
                    own[key] = f"{Path(path).stem}:kernel.{self.name}.{found[0]}" if found else None
            text += table.as_toml(f"{title}.variant.{_toml.dumps(name)}", path, own)
        return text


@overload
def kernel(function: Callable[..., Any], *, name: str | None = None, **keys: Any) -> Kernel: ...
@overload
def kernel(*, name: str | None = None, **keys: Any) -> Callable[[Callable[..., Any]], Kernel]: ...
def kernel(function: Any = None, *, name: str | None = None, **keys: Any) -> Any:
    """Makes a kernel of the function that returns its arguments, by default with that name."""
    if function is None:
        return lambda decorated: kernel(decorated, name=name, **keys)
    return Kernel(name or function.__name__, setup=function, **keys)


# A worker calls the rest.


def describe(path: str, environment: str) -> str:
    framework = next((name for name in ("torch", "jax") if name in sys.modules), "numpy")
    defaults = {"source": path, "framework": framework, "environment": environment or None}
    return "".join(one.as_toml(path, defaults) for one in KERNELS)


def _kernel_of(path: str) -> tuple[Kernel, str] | None:
    """Takes "kernel.NAME.REST", and gives that kernel and the rest."""
    for one in reversed(KERNELS):
        rest = path.removeprefix(f"kernel.{one.name}.")
        if rest != path and rest in one._functions:
            return one, rest
    return None


def find(path: str) -> Callable[..., Any] | None:
    found = _kernel_of(path)
    return found[0]._functions[found[1]] if found else None


def axis_objects(entry_path: str, axes: dict[str, Any]) -> dict[str, Any]:
    """The axes, with the objects that the suite has given in place of their words."""
    found = _kernel_of(entry_path)
    objects = found[0]._objects if found else {}
    return {name: objects.get((name, value), value) for name, value in axes.items()}
