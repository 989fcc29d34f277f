"""The wheel's commands, which hand their process over to the compiled programs."""

import os
import signal
import sys


def _become(name: str) -> None:
    packages = os.path.dirname(os.path.dirname(__file__))
    program = os.path.join(packages, "gpubench_tools", "bin", name)
    # Python ignores these, and the program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(program, [name, *sys.argv[1:]])


def client() -> None:
    _become("gpubench")


def daemon() -> None:
    _become("gpubenchd")
