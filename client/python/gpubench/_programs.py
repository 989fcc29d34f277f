"""Where the compiled programs are, and the wheel's commands, which become those."""

import importlib
import os
import signal
import sys
from types import ModuleType
from typing import Any


def prefix() -> str:
    """The folder that has bin, lib and share."""
    above = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    in_wheel = os.path.join(above, "gpubench_tools")
    # Otherwise this package is in lib/python, of a build or of an installation.
    return in_wheel if os.path.isdir(in_wheel) else os.path.dirname(os.path.dirname(above))


def worker_module(name: str) -> Any:
    """A module of the worker's own code, which is installed beside the daemon."""
    if "_gpubench" not in sys.modules:
        package = ModuleType("_gpubench")
        package.__path__ = [os.path.join(prefix(), "share/gpubench/python/_gpubench")]
        sys.modules["_gpubench"] = package
    return importlib.import_module(f"_gpubench.{name}")


def own_cxx_runtime() -> str:
    """The libstdc++ that the programs bring, if they do not use the system's."""
    for folder in (os.path.join(prefix(), "lib/gpubench"), os.path.join(prefix(), "toolchain/lib")):
        for name in os.listdir(folder) if os.path.isdir(folder) else []:
            if name.startswith("libstdc++.so.6") and not name.endswith(".py"):
                return os.path.join(folder, name)
    return ""


def load_cxx_runtime() -> None:
    """Before a framework loads one that is too old for the worker's library."""
    if own := own_cxx_runtime():
        worker_module("cxx_runtime").load_newest_if_first(own)


def _become(name: str) -> None:
    # Python ignores these, and the program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(os.path.join(prefix(), "bin", name), [name, *sys.argv[1:]])


def client() -> None:
    _become("gpubench")


def daemon() -> None:
    _become("gpubenchd")
