"""Finds the outputs that a thread or another stream still writes after a call has returned."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from . import faults, frameworks


class Watch:
    def __init__(self, values: Iterable[tuple[str, Any]]) -> None:
        """Copies the arrays among them, on the worker's stream."""
        self.seen = dict(values)
        self.copies = {}
        with faults.if_there_is_room():
            for path, value in self.seen.items():
                framework = frameworks.owner_of(value)
                if framework and framework.writable_address(value):
                    self.copies[path] = (framework, framework.copy(value))

    def changed(self, values: Iterable[tuple[str, Any]]) -> str:
        """The path of the first of them that is not as it was. Empty if all are."""
        for path, value in values:
            if path not in self.seen or type(value) is not type(self.seen[path]):
                return path
            framework, copy = self.copies.get(path, (None, None))
            with faults.if_there_is_room():
                if framework and not framework.same(value, copy):
                    return path
        return ""
