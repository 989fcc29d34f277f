"""A digest of what a function does, which is the same in every process."""

from __future__ import annotations

import ast
import contextlib
import functools
import hashlib
import inspect
import textwrap
from collections.abc import Mapping
from types import FunctionType
from typing import Any

from .faults import root


def digest(function: Any) -> str:
    """Covers its code, and the suite's code and values that it reaches by name. Arrays and
    libraries count only by their names."""
    return hashlib.sha256(repr(_Walk().describe(function)).encode()).hexdigest()


def _is_suites(value: Any) -> bool:
    return (getattr(inspect.getmodule(value), "__file__", None) or "").startswith(root())


class _Walk:
    def __init__(self) -> None:
        self.functions: set[FunctionType] = set()
        # Those that the functions so far use. They say which members of a module or class count.
        self.names = {"__call__"}

    def describe(self, value: Any, holders: tuple[int, ...] = ()) -> Any:
        """`holders` are the ids of the values that have led to this one."""
        if value is None or isinstance(value, (int, float, complex, bytes, str)):
            # Each process has the suite in a folder of its own.
            return repr(value).replace(root().rstrip("/"), "")
        if id(value) in holders:
            return "itself"
        return [self.describe(part, (*holders, id(value))) for part in self._parts(value)]

    def _parts(self, value: Any) -> list[Any]:
        if isinstance(value, Mapping):
            return list(value.items())
        if isinstance(value, (tuple, list)):
            return list(value)
        if isinstance(value, (set, frozenset)):
            return sorted(map(digest, value))
        if isinstance(value, functools.partial):
            return [value.func, value.args, value.keywords]
        if inspect.ismethod(value):
            return [value.__func__, value.__self__]
        if isinstance(value, FunctionType) and value.__code__.co_filename.startswith(root()):
            return [value.__name__] if value in self.functions else self._function_parts(value)
        if (inspect.ismodule(value) or inspect.isclass(value)) and _is_suites(value):
            return [(name, vars(value)[name]) for name in sorted(self.names & set(vars(value)))]
        if _is_suites(type(value)):
            return [type(value), getattr(value, "__dict__", None)]
        if inspect.ismodule(value):
            return [value.__name__]
        if hasattr(value, "__wrapped__"):
            return [value.__wrapped__]
        is_scalar = getattr(value, "shape", None) == ()
        return [str(value) if is_scalar else getattr(value, "__name__", type(value).__name__)]

    def _function_parts(self, function: FunctionType) -> list[Any]:
        self.functions.add(function)
        text = textwrap.dedent("".join(inspect.getsourcelines(function.__code__)[0]))
        # A lambda's lines may be only a part of a statement.
        with contextlib.suppress(SyntaxError):
            text = ast.unparse(ast.parse(text))
        codes = [function.__code__]
        for code in codes:
            codes += filter(inspect.iscode, code.co_consts)
        names = {name for code in codes for name in code.co_names}
        self.names |= names
        scope = function.__globals__
        used = [(name, scope[name]) for name in sorted(names & set(scope))]
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        return [text, function.__defaults__, function.__kwdefaults__, enclosed, used]
