"""The array libraries. None is imported unless the suite or the user's code has asked for it."""

from __future__ import annotations

import importlib
import random
import sys
from typing import Any

from ..faults import Mismatch, trace
from .base import Call, Framework
from .jax import Jax
from .numpy import NumPy
from .torch import Torch

__all__ = ["Call", "Framework"]

_ALL: dict[str, Framework] = {framework.name: framework for framework in (Torch(), Jax(), NumPy())}


_is_guest = False


def is_guest() -> bool:
    """Whether this is a user's own process, whose generators and settings must stay as they are."""
    return _is_guest


def become_guest() -> None:
    global _is_guest
    _is_guest = True


def before_calls(framework: Framework) -> None:
    if not _is_guest:
        framework.before_calls()


def start(name: str, gpu: bool, stream: int) -> Framework:
    try:
        importlib.import_module(name)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == name:
            raise Mismatch(
                f"{sys.executable} has no module {name}. Install it there, or set another "
                "`framework` or `environment`."
            ) from None
        raise Mismatch(f"{sys.executable} cannot import {name}.\n{trace(error)}") from None
    framework = _ALL[name]
    framework.gpu, framework.stream = gpu, stream
    framework.start()
    return framework


def imported() -> list[Framework]:
    return [framework for name, framework in _ALL.items() if name in sys.modules]


def seed_all(seed: int) -> None:
    """Seeds Python's global generator, and those of the frameworks."""
    if _is_guest:
        return
    random.seed(seed)
    for framework in imported():
        framework.seed(seed)


def is_torch_module(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].nn.Module)


def owner_of(value: object) -> Framework | None:
    return next((framework for framework in imported() if framework.owns(value)), None)


def arrays_among(values: list[tuple[str, Any]]) -> list[tuple[str, Framework, Any]]:
    """Each with its path and its framework."""
    return [(path, own, value) for path, value in values if (own := owner_of(value))]
