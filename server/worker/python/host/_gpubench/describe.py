"""What a suite that is a Python file declares."""

from __future__ import annotations

import sys
from pathlib import Path

from . import modules
from .faults import Mismatch


def as_toml(path: str, environment: str) -> str:
    try:
        modules.load(Path(path).stem)
    except Mismatch as error:
        hint = "It is first imported without a GPU, so ask for one only within its functions."
        raise Mismatch(f"{error}\n{hint}" if "cuda" in str(error).lower() else error) from None
    decorators = sys.modules.get("gpubench._suite")
    return str(decorators.describe(path, environment)) if decorators else ""
