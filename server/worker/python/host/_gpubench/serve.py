"""The life of an interpreter that a worker has become."""

from __future__ import annotations

import ctypes
import os

from . import cxx_runtime, forks
from .host import Host, load_library


def serve(prefix: str, own_runtime: str, request_file: str, requests: str, replies: str) -> None:
    cxx_runtime.load_newest(own_runtime)
    library = load_library(prefix)
    host = Host(prefix)
    library.GpubenchServe.restype = ctypes.c_bool
    arguments = (os.fsencode(prefix), os.fsencode(request_file), int(requests), int(replies))
    if library.GpubenchServe(*arguments, *host.callbacks):
        library.GpubenchServeFork(forks.fork_on_request(int(requests)), *host.callbacks)
