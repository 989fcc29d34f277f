"""An allocator hands out the block that last held a right answer, so that an output which is never
written would pass. This fills such blocks with NaN first."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from . import frameworks
from .frameworks import Framework

# An allocation: whose, how many bytes, and whether on the host.
Block = tuple[Framework, int, bool]
NAN_BYTE = 0xFF
# As a float of any type, this is finite and not far from 1, and so looks like an answer.
SCRIBBLE_BYTE = 0x3D


def blocks_of(values: Iterable[Any]) -> list[Block]:
    return [
        (framework, value.nbytes, framework.on_host(value))
        for value in values
        if (framework := frameworks.owner_of(value)) and framework.writable_address(value)
    ]


def spoil(blocks: Iterable[Block], byte: int = NAN_BYTE) -> None:
    held = [
        framework.spoilt(size, on_host, byte)
        for framework, size, on_host in blocks
        for _ in range(3 if size < 1 << 28 else 1)
    ]
    held.clear()
