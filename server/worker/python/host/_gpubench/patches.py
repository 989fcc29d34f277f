"""A variant may replace functions that its own result is read or judged with, such as
`torch.allclose`. This puts the originals back for as long as that takes."""

from __future__ import annotations

import contextlib
import inspect
import operator
import sys
from collections.abc import Iterator
from typing import Any

from . import faults, frameworks

_LIBRARIES = (
    *("builtins", "math", "numpy", "numpy.linalg", "numpy.testing", "jax", "jax.numpy", "torch"),
    *("torch.cuda", "torch.linalg", "torch.nn.functional", "torch.testing"),
)
_ABSENT = object()


class _Namespace:
    """A module or a class, with its functions as they were when this was made."""

    def __init__(self, owner: Any) -> None:
        self.owner = owner
        self.names = set(vars(owner))
        self.functions = {
            name: value
            for name, value in vars(owner).items()
            if callable(value) or inspect.ismodule(value) or inspect.isroutine(value)
        }
        self.seen = list(vars(owner).values())
        self.patched: list[str] = []

    def patches(self) -> dict[str, Any]:
        now = vars(self.owner)
        if len(now) != len(self.seen) or not all(map(operator.is_, now.values(), self.seen)):
            self.seen = list(now.values())
            self.patched = [n for n, was in self.functions.items() if now.get(n, was) is not was]
            if inspect.isclass(self.owner):
                added = now.keys() - self.names
                self.patched += [name for name in added if hasattr(self.owner.__base__, name)]
        return {name: now[name] for name in self.patched}

    def put(self, name: str, value: Any) -> None:
        if value is _ABSENT:
            delattr(self.owner, name)
        else:
            setattr(self.owner, name, value)


# By their ids: the namespaces that are restored, and those of the worker itself.
_restored: dict[int, _Namespace] = {}
_own: dict[int, _Namespace] = {}


def _add(owners: list[Any], namespaces: dict[int, _Namespace]) -> None:
    namespaces.update({id(one): _Namespace(one) for one in owners if id(one) not in namespaces})


def remember() -> None:
    """Call it before a variant is imported. What is already remembered stays as it was."""
    if not _own:
        modules = [m for name, m in sys.modules.items() if name.startswith(f"{__package__}.")]
        classes = [c for m in modules for c in vars(m).values() if inspect.isclass(c)]
        _add(modules + [c for c in classes if c.__module__.startswith(f"{__package__}.")], _own)
    _add([sys.modules[name] for name in _LIBRARIES if name in sys.modules], _restored)
    _add([kind for one in frameworks.imported() for kind in one.patchable_types()], _restored)


def remember_suite(names: set[str]) -> None:
    """Likewise for those of these modules that are the suite's own."""
    modules = [sys.modules[name] for name in names]
    files = [getattr(module, "__dict__", {}).get("__file__") or "" for module in modules]
    _add([m for m, file in zip(modules, files) if file.startswith(faults.root())], _restored)


def forget() -> None:
    _restored.clear()


@contextlib.contextmanager
def undone() -> Iterator[None]:
    for namespace in _own.values():
        for name in namespace.patches():
            raise faults.Wrong(
                f"It replaces {namespace.owner.__name__}.{name}, which is a part of gpubench's "
                "own timing and checking."
            )
    for framework in frameworks.imported():
        if mode := framework.foreign_mode():
            raise faults.Wrong(
                f"It leaves the mode {mode} active, which could compute or change values while "
                "they are compared. Enter the mode only for the length of the call."
            )
    patched = [(one, *patch) for one in _restored.values() for patch in one.patches().items()]
    for namespace, name, _ in patched:
        namespace.put(name, namespace.functions.get(name, _ABSENT))
    try:
        yield
    finally:
        for namespace, name, value in patched:
            namespace.put(name, value)
