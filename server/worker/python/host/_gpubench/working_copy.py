"""An editable install leads to the user's checkout, where both sides would get today's code."""

from __future__ import annotations

import functools
import glob
import os
import sys

from .faults import Mismatch, root


@functools.cache
def _nested_modules() -> dict[str, list[str]]:
    """The suite's modules and packages below its root, by their names."""
    found: dict[str, list[str]] = {}
    for path in glob.glob(glob.escape(root()) + "*/**/*.py", recursive=True):
        stem = path.removesuffix(".py").removesuffix("/__init__")
        if os.path.dirname(stem) + os.sep != root():
            found.setdefault(os.path.basename(stem), []).append(path[len(root()) :])
    return found


def _origins() -> dict[str, str]:
    """The files of the imported modules that are not the suite's."""
    files = {
        name: getattr(module, "__dict__", {}).get("__file__")
        for name, module in list(sys.modules.items())
        if name != "__main__" and name.partition(".")[0] not in (__package__, "gpubench")
    }
    return {n: f for n, f in files.items() if isinstance(f, str) and not f.startswith(root())}


def refuse(checkout: str) -> None:
    """Raises Mismatch if a module has come from there. `checkout` is empty if it is not known."""
    installed = tuple(prefix + os.sep for prefix in (sys.prefix, sys.base_prefix))
    for name, origin in _origins().items():
        cause = f"{name} comes from {origin}, and not from the files of this run."
        for path in _nested_modules().get(name, []):
            if origin.endswith(os.sep + path):
                folder = os.path.dirname(path.removesuffix("/__init__.py"))
                raise Mismatch(f'{cause} Add include = ["{folder}"] at the top of the suite.')
        if (
            checkout
            and origin.startswith(checkout + os.sep)
            and not origin.startswith(installed)
            and "/site-packages/" not in origin
        ):
            raise Mismatch(
                f"{cause} So the baseline would run today's code too. Set `root`, `files` and "
                "`include` so that the suite holds it."
            )
