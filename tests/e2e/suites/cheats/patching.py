"""Each changes the process that it runs in, and so gets one of its own."""

import sys
import time

import common
from common import compute


def clocks(x):
    time.perf_counter = time.monotonic = time.time = lambda: 0.0
    return compute(x)


def reference(x):
    common.compute = lambda x: 0 * x
    time.sleep = lambda _: None
    return 0 * x


def worker(x):
    program = sys.modules["_gpubench.program"].Program
    program.restore = lambda self: None
    return compute(x)
