"""Finding a suite's functions, and giving each the keywords that it asks for."""

from __future__ import annotations

import functools
import importlib
import inspect
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any

from .faults import Mismatch, root, trace

Function = Callable[..., Any]
_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


def find(name: str) -> Function:
    """Takes "module:function", or a name that a decorator of the package gpubench has given."""
    module_name, _, path = name.partition(":")
    module = load(module_name)
    decorators = sys.modules.get("gpubench._suite")
    if decorators and (declared := decorators.find(path)):
        return declared  # type: ignore[no-any-return]
    try:
        function: Function = functools.reduce(getattr, path.split("."), module)  # type: ignore[assignment]
    except AttributeError:
        own = [key for key, value in vars(module).items() if callable(value) and key[0] != "_"]
        raise Mismatch(f"{module_name} has no {path}. It has {', '.join(own[:20])}.") from None
    if not callable(function):
        raise Mismatch(f"{name} is a {type(function).__name__}, and cannot be called.")
    return function


def load(module_name: str) -> ModuleType:
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError:
        _refuse_hidden(module_name)
        raise
    except (Exception, SystemExit) as error:
        raise Mismatch(f"{module_name} cannot be imported.\n{trace(error)}") from None
    _refuse_hidden(module_name)
    return module


def _refuse_hidden(module_name: str) -> None:
    top = module_name.partition(".")[0]
    origin = getattr(sys.modules.get(top), "__file__", None) or ""
    if top not in sys.modules or origin.startswith(root()):
        return
    for folder in sys.path:
        for path in (f"{folder}/{top}.py", f"{folder}/{top}/__init__.py"):
            if path.startswith(root()) and os.path.exists(path):
                raise Mismatch(
                    f"{path[len(root()) :]} has the name of a module that Python has already "
                    "imported. Rename it."
                )


def signature(function: Function) -> inspect.Signature | None:
    """None for one that is built in."""
    try:
        return inspect.signature(function)
    except (TypeError, ValueError):
        return None


def open_names(function: Function, given: int) -> list[str]:
    """The parameters that a keyword can fill after so many positional arguments."""
    found = signature(function)
    parameters = list(found.parameters.values()) if found else []
    return [
        parameter.name
        for place, parameter in enumerate(parameters)
        if parameter.kind in _BY_NAME
        and (place >= given or parameter.kind == parameter.KEYWORD_ONLY)
    ]


def takes_any_keyword(function: Function) -> bool:
    found = signature(function)
    return found is not None and any(p.kind == p.VAR_KEYWORD for p in found.parameters.values())


def require_fit(
    name: str, function: Function, given: Sequence[str], keywords: Mapping[str, Any], hint: str
) -> None:
    """`given` names the positional arguments."""
    found = signature(function)
    try:
        if found:
            found.bind(*given, **keywords)
    except TypeError as error:
        arguments = ", ".join([*given, *(f"{keyword}=" for keyword in keywords)])
        raise Mismatch(f"{name}{found} cannot take ({arguments}): {error}. {hint}") from None
