"""The parent of forks, as server/pool/forks.h describes it."""

from __future__ import annotations

import gc
import importlib
import os
import signal
import socket
import struct
import sys
import tempfile


def _stamps(paths: list[str]) -> list[tuple[int, int] | None]:
    stamps: list[tuple[int, int] | None] = []
    for path in paths:
        try:
            found = os.stat(path)
            stamps.append((found.st_ino, found.st_ctime_ns))
        except OSError:
            stamps.append(None)
    return stamps


def _has_started_cuda() -> bool:
    """The driver then holds its devices open. That of WSL has /dev/dxg."""
    files = (os.path.realpath(entry) for entry in os.scandir("/proc/self/fd"))
    return any(file.startswith(("/dev/nvidia", "/dev/dxg")) for file in files)


def fork_on_request(requests: int) -> int:
    """Returns only in a fork, with its status pipe."""
    if _has_started_cuda():
        os._exit(1)
    # Installing or removing a package changes its folder on sys.path, and an edit its own file.
    files = (
        getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())
    )
    watched = [sys.executable, *sys.path, *(file for file in files if isinstance(file, str))]
    as_imported = _stamps(watched)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    daemon = socket.socket(fileno=requests)
    while True:
        folder, descriptors, _, _ = socket.recv_fds(daemon, 1 << 16, 4)
        if not folder:
            os._exit(0)
        if _stamps(watched) == as_imported and os.fork() == 0:
            break
        for descriptor in descriptors:
            os.close(descriptor)
    # The library has closed it, as it does in every child.
    daemon.detach()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.setpgid(0, 0)
    *standard, status = descriptors
    for number, descriptor in enumerate(standard):
        os.dup2(descriptor, number)
        os.close(descriptor)
    os.environ["TMPDIR"], tempfile.tempdir = os.fsdecode(folder), None
    importlib.invalidate_caches()
    os.write(status, struct.pack("i", os.getpid()))
    return status
