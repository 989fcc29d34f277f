"""Gives the process one libstdc++ that serves both the worker's library and the frameworks.

The first one that is loaded serves all who ask for it later, and a newer one can stand in for any
older. Two at once would share some of their state, and crash.
"""

from __future__ import annotations

import ctypes
import os
import sys

_NAME = "libstdc++.so.6"
_SYSTEM_FOLDERS = ["/usr/lib64", f"/usr/lib/{os.uname().machine}-linux-gnu", "/usr/lib"]
# Holds LD_PRELOAD as it was, while the interpreter starts again.
_SAVED = "GPUBENCH_LD_PRELOAD"


def _version(path: str) -> list[int]:
    return [int(part) for part in path.rpartition(".so")[2].split(".")[1:]]


def _is_loaded(name: str) -> bool:
    try:
        ctypes.CDLL(name, os.RTLD_NOLOAD)
    except OSError:
        return False
    return True


def _newest(workers: str) -> str:
    """Among the one that the worker runs with, the environment's and the system's."""
    folders = [os.path.join(sys.prefix, "lib"), os.path.join(sys.base_prefix, "lib")]
    paths = [workers, *(os.path.join(folder, _NAME) for folder in folders + _SYSTEM_FOLDERS)]
    return max(map(os.path.realpath, filter(os.path.exists, paths)), key=_version)


def load_newest_if_first(workers: str) -> None:
    """For a user's own process, which cannot be started again."""
    if not _is_loaded(_NAME):
        ctypes.CDLL(_newest(workers))


def load_newest(workers: str) -> None:
    if _SAVED in os.environ:
        os.environ["LD_PRELOAD"] = os.environ.pop(_SAVED)
        return
    newest = _newest(workers)
    if _is_loaded(_NAME) and not _is_loaded(newest):
        # The interpreter or a .pth file has loaded an older one, so it must start again. The
        # loader would split a path at a space, and so is given a descriptor.
        file = os.open(newest, os.O_RDONLY)
        os.set_inheritable(file, True)
        os.environ[_SAVED] = os.environ.get("LD_PRELOAD", "")
        os.environ["LD_PRELOAD"] = f"{os.environ[_SAVED]} /proc/self/fd/{file}"
        with open("/proc/self/cmdline", "rb") as words:
            os.execv(sys.executable, words.read().split(b"\0")[:-1])
    ctypes.CDLL(newest)
