"""Being the private daemon's worker, for the length of one run."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import socket
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any

from . import _client, _programs
from ._client import Answer, Command, Error

_RESTART = (
    "Restart this interpreter. A suite file runs in processes of its own, which survive a fault or "
    "a hang: see `gpubench init --python`."
)


def _new_guest(device: str) -> Any:
    try:
        return _programs.worker_module("guest").Guest(_programs.prefix(), device)
    except OSError as error:
        if not (own := _programs.own_cxx_runtime()):
            raise
        raise Error(
            f"{error}\nThis process has loaded an older libstdc++ than gpubench needs. Import "
            f"gpubench first, or start Python with LD_PRELOAD={own}."
        ) from None


def _daemons_id(device: str) -> str:
    """The daemon may count GPUs in another way than this process."""
    if device == "cpu":
        return device
    status = _client.call("status", ["--server=local"]).message
    ids = {one["device"]["uuid"][4:]: one["device"]["id"] for one in status["devices"]}
    uuid = _programs.worker_module("guest").uuid_of(device)
    if uuid not in ids:
        raise Error(
            f"Your private daemon does not see {device}. Run `gpubench stop`, so that it starts "
            "again with this process's CUDA_VISIBLE_DEVICES."
        )
    return str(ids[uuid])


@contextlib.contextmanager
def _ctrl_c_cancels(command: Command, guest: Any) -> Iterator[None]:
    """An exception cannot pass through the worker's library. So Ctrl-C cancels the run, ends a
    variant's call as that variant's failure, and is raised once the library has returned."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    pressed = []

    def on_signal(_: int, frame: FrameType | None) -> None:
        pressed.append(True)
        command.interrupt()
        if guest.is_in_call(frame):
            raise KeyboardInterrupt

    previous = signal.signal(signal.SIGINT, on_signal)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
    if pressed:
        raise KeyboardInterrupt


def _serve(listener: socket.socket, guest: Any, command: Command) -> None:
    """Until the command ends. The daemon connects anew wherever it would start another process."""
    with listener:
        while True:
            if listener.fileno() in select.select([listener.fileno(), command.fileno()], [], [])[0]:
                with listener.accept()[0] as connection:
                    if fault := guest.serve(connection.fileno()):
                        raise Error(f"{fault} {_RESTART}")
            elif not command.listen():
                return


def run(suite: str, device: str, words: list[str]) -> Answer:
    """Runs the cases of this TOML, whose functions the decorators know, in this process."""
    guest = _new_guest(device)
    words = [*words, "--server=local", f"--device={_daemons_id(device)}"]
    # Not under TMPDIR, which may be too long for a socket's path.
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as folder,
        socket.socket(socket.AF_UNIX) as listener,
    ):
        Path(folder, "gpubench.toml").write_text(suite, encoding="utf-8")
        address = os.path.join(folder, "socket")
        listener.bind(address)
        listener.listen()
        with Command("run", [*words, f"--suite={folder}", f"--attach={address}"]) as command:
            with _ctrl_c_cancels(command, guest):
                _serve(listener, guest, command)
            return command.answer()
