"""What a suite that is a Python file declares."""

from __future__ import annotations

import sys
from pathlib import Path

from . import faults, modules
from .faults import Mismatch


def as_toml(path: str, environment: str) -> str:
    try:
        modules.load(Path(path).stem)
    except (Mismatch, ModuleNotFoundError) as error:
        hint = "It is first imported with no GPU and before any `build`."
        raise Mismatch(f"{faults.describe(error)['message']}\n{hint}") from None
    decorators = sys.modules.get("gpubench._suite")
    return str(decorators.describe(path, environment)) if decorators else ""
