"""The benchmarks of Python's loop from edit to verdict. They need tests/frameworks.sh."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from rig import BUILD, Rig, daemon, median_seconds, report

PYTHON = BUILD / "python/bin/python3"
SUITE = """
import gpubench as gb
import torch

@gb.kernel
def softmax(device):
    return (torch.randn(64, 256, device=device),)

@softmax.reference
def eager(x):
    return torch.softmax(x, -1)

@softmax.variant
def mine(x):
    for _ in range(1):
        e = (x - x.amax(-1, keepdim=True)).exp()
        y = e / e.sum(-1, keepdim=True)
    return y
"""
COMPARE = """
import statistics, time
import gpubench as gb
import numpy as np

x, taken = np.ones(1000), []
for _ in range(10):
    start = time.perf_counter()
    # No interval gets this tight, so the whole budget is spent.
    gb.compare({"a": lambda x: x * 2, "b": lambda x: x + x}, (x,), max_time=0.2, precision=1e-5)
    taken.append(time.perf_counter() - start)
print(statistics.median(taken[1:]) - 0.2)
"""


def _again(rig: Rig) -> None:
    run = ("run", "--suite=bench.py", "--max-time=100ms", "--precision=0.001%")
    seconds = median_seconds(lambda: rig.ask(*run), 9)
    report("two PyTorch cases again, beyond their 0.2 s of sampling", seconds - 0.2, "s")


def _edit(rig: Rig, what: str, *flags: str) -> None:
    taken = []
    for _ in range(15):
        edited = SUITE.replace("range(1)", "range(3)") + f"# {time.time_ns()}\n"
        (rig.folder / "bench.py").write_text(edited)
        start = time.perf_counter()
        run = ("run", "--suite=bench.py", "--against=git:HEAD", "--format=json", *flags)
        diff = json.loads(rig.ask(*run))
        taken.append(time.perf_counter() - start)
        if {c["name"]: c["verdict"] for c in diff["cases"]}["softmax/mine"] != "VERDICT_REGRESSED":
            shown = rig.ask("show", str(diff["summary"]["current"]["id"]), "--format=json")
            sys.exit(f"Three times the work has not regressed:\n{json.dumps(diff)}\n{shown}")
    report(f"a PyTorch edit to its verdict, {what}", statistics.median(taken), "s")
    report("the slowest of those 15", max(taken), "s")


def python(folder: Path) -> None:
    if not PYTHON.exists():
        sys.exit("`python` needs the frameworks that tests/frameworks.sh installs.")
    with daemon(folder, PATH=f"{PYTHON.parent}:{os.environ['PATH']}") as rig:
        (rig.folder / "bench.py").write_text(SUITE)
        _again(rig)
        git = ["git", "-c", "user.name=speed", "-c", "user.email=speed@example.invalid"]
        for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Suite"]):
            subprocess.run(git + words, cwd=rig.folder, check=True)
        _edit(rig, "with the unchanged reference timed too")
        _edit(rig, "alone", "--variant=mine")
        own = {"PYTHONPATH": str(BUILD / "lib/python"), "GPUBENCH_HOME": str(folder / "home")}
        environment = rig.environment | own | {"GPUBENCH_SERVER": "local"}
        try:
            said = subprocess.check_output([PYTHON, "-c", COMPARE], env=environment, cwd=folder)
        finally:
            subprocess.run([BUILD / "bin/gpubench", "stop"], env=environment, capture_output=True)
        report("gb.compare, beyond its max_time", float(said), "s")
