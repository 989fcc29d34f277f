"""What goes wrong, in words for the user."""

from __future__ import annotations

import contextlib
import os
import sys
import traceback
from collections.abc import Iterator
from typing import Any

_root = os.devnull
_OWN = (os.path.dirname(__file__), os.path.dirname(os.__file__) + "/importlib", "<frozen importlib")
# Exceptions that mean the device is too small, by the names that the frameworks give them.
_TOO_LARGE = {"OutOfMemoryError", "OutOfResources", "MemoryError"}
_NO_ROOM = "It needs more than the device has, or than the group's other cases leave free."


def root() -> str:
    """The worker's copy of the suite, with a slash at its end. No file is in a guest's."""
    return _root.rstrip(os.sep) + os.sep


def set_root(folder: str) -> None:
    global _root
    _root = folder


class Fault(Exception):
    """Its text is the whole message."""

    kind = "FAULT_RAISED"


class Mismatch(Fault):
    kind = "FAULT_MISMATCH"


class Wrong(Fault):
    kind = "FAULT_WRONG"


def trace(error: BaseException) -> str:
    """As Python would print it, but with the suite's own paths and none of the worker's frames."""
    report = traceback.TracebackException.from_exception(error)
    chain: traceback.TracebackException | None = report
    while chain is not None:
        chain.stack[:] = [frame for frame in chain.stack if not frame.filename.startswith(_OWN)]
        chain = chain.__cause__ or chain.__context__
    return "".join(report.format()).replace(root(), "").rstrip()


def is_out_of_memory(error: BaseException) -> bool:
    classes = {ancestor.__name__ for ancestor in type(error).__mro__}
    return bool(classes & _TOO_LARGE) or str(error).startswith("RESOURCE_EXHAUSTED")


@contextlib.contextmanager
def if_there_is_room() -> Iterator[None]:
    """For work that only makes a check stronger, and must not make a case fail to fit."""
    try:
        yield
    except Exception as error:
        if not is_out_of_memory(error):
            raise


def describe(error: BaseException) -> dict[str, Any]:
    """As a HostReply."""
    kind, message = Fault.kind, trace(error)
    classes = {ancestor.__name__ for ancestor in type(error).__mro__}
    if isinstance(error, Fault):
        kind, message = error.kind, str(error)
    elif isinstance(error, ModuleNotFoundError):
        kind = Mismatch.kind
        message = (
            f"{sys.executable} has no module {error.name}. Install it there or choose another "
            f"`environment`; or, if it is the suite's own, add its folder to `include`.\n{message}"
        )
    elif is_out_of_memory(error):
        kind, message = "FAULT_NO_ROOM", f"{_NO_ROOM}\n{message}"
    elif classes & {"SyntaxError", "CompilationError"}:
        kind = Mismatch.kind
    return {"fault": kind, "message": printable(message)}


def printable(text: str) -> str:
    return text.encode(errors="replace").decode()
