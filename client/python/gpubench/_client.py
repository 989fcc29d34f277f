"""Running the command line, which does all the work with git, uploads, logins and retries."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _programs


class Error(Exception):
    """The input is wrong, or the daemon has failed. A case that fails is a status instead."""


@dataclass(frozen=True)
class Answer:
    # The JSON that the manual describes for that command.
    message: dict[str, Any]
    table: str
    # Whether the exit code was 0.
    passed: bool


def _text(value: object) -> str:
    if isinstance(value, (list, tuple, range)):
        return ",".join(map(_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def flag_words(flags: Mapping[str, object]) -> list[str]:
    """`max_time=0.5, axis={"n": [1, 2]}, gate=True` as the command line writes it."""
    words = []
    for name, value in flags.items():
        flag = "--" + name.replace("_", "-")
        if name in ("max_time", "budget") and isinstance(value, (int, float)):
            value = f"{value}s"
        if name in ("threshold", "precision") and isinstance(value, (int, float)):
            value = f"{100 * value:.12g}%"
        if isinstance(value, Mapping):
            words += [f"{flag}={key}={_text(item)}" for key, item in value.items()]
        elif value is True:
            words.append(flag)
        elif value is not None and value is not False:
            words.append(f"{flag}={_text(value)}")
    return words


class Command:
    """One that is running. Leaving its `with` early cancels what it has begun."""

    def __init__(self, name: str, words: Iterable[str], arguments: Iterable[object] = ()) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self._json, self._table = (Path(self._folder.name, file) for file in ("json", "table"))
        argv = [
            os.path.join(_programs.prefix(), "bin/gpubench"),
            name,
            f"--output=json={self._json}",
            *words,
        ]
        if positional := list(map(str, arguments)):
            argv += ["--", *positional]
        with self._table.open("wb") as table:
            # In a session of its own, it gets Ctrl-C only from interrupt(). A second would end it
            # before it has cancelled its run.
            self._process = subprocess.Popen(
                argv,
                stdin=subprocess.DEVNULL,
                stdout=table,
                stderr=subprocess.PIPE,
                env={**os.environ, "GPUBENCH_INTERPRETER": sys.executable},
                start_new_session=True,
            )
        self._said = b""
        self._is_interrupted = False

    def __enter__(self) -> Command:
        return self

    def __exit__(self, *_: object) -> None:
        self.interrupt()
        with self._folder:
            self._process.communicate()

    def fileno(self) -> int:
        """Readable when listen() would not wait."""
        assert self._process.stderr
        return self._process.stderr.fileno()

    def listen(self) -> bytes:
        """What it has printed to stderr since. Empty at its end."""
        more = os.read(self.fileno(), 1 << 16)
        self._said += more
        return more

    def interrupt(self) -> None:
        if not self._is_interrupted:
            self._is_interrupted = True
            self._process.send_signal(signal.SIGINT)

    def answer(self) -> Answer:
        """Waits for its end, and passes its progress on."""
        while more := self.listen():
            lines = more.decode(errors="replace").splitlines(keepends=True)
            sys.stderr.writelines(line for line in lines if line.startswith(("[", "Note: ")))
        code = self._process.wait()
        table = self._table.read_text(encoding="utf-8")
        if code not in (0, 1):
            said = self._said.decode(errors="replace")
            raise Error((said.partition("gpubench: ")[2] or table + said).strip())
        message = json.loads(self._json.read_bytes()) if self._json.exists() else {}
        return Answer(message, table, code == 0)


def call(name: str, words: Iterable[str], arguments: Iterable[object] = ()) -> Answer:
    with Command(name, words, arguments) as command:
        return command.answer()
