"""Prints what `gpubench doctor` says of this interpreter and its frameworks, as JSON.

Its argument is the newest CUDA that the driver supports, such as 12040, or 0 without a GPU.
"""

from __future__ import annotations

import importlib.util
import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

FRAMEWORKS = ["numpy", "torch", "triton", "helion", "jax"]
PIP = f"{shlex.quote(sys.executable)} -m pip install"
IMPORT_SECONDS = 90
# Prints a framework's version and, for PyTorch, the CUDA that it was built for.
IMPORT = """
import importlib, importlib.metadata, sys
module = importlib.import_module(sys.argv[1])
version = getattr(module, "__version__", None) or importlib.metadata.version(sys.argv[1])
print()
print(version, getattr(getattr(module, "version", None), "cuda", None) or "0")
"""


def finding(subject: str, level: str, found: str, fix: str = "") -> dict[str, str]:
    return {"subject": subject, "level": f"LEVEL_{level}", "found": found, "fix": fix}


def examine_framework(name: str, driver_cuda: int) -> dict[str, str]:
    """Imports it in a process of its own, since a broken one may crash."""
    argv = [sys.executable, "-c", IMPORT, name]
    try:
        done = subprocess.run(argv, capture_output=True, errors="replace", timeout=IMPORT_SECONDS)
    except subprocess.TimeoutExpired:
        return finding("frameworks", "NOTE", f"{name} took over {IMPORT_SECONDS} s to import.")
    if done.returncode != 0:
        cause = (done.stderr.strip() or f"exit code {done.returncode}").splitlines()[-1][:300]
        # Each release of Helion follows PyTorch's private interfaces.
        packages = "helion torch" if name == "helion" else name
        found = f"{name} cannot be imported: {cause}"
        return finding("frameworks", "PROBLEM", found, f"{PIP} --upgrade {packages}")

    version, cuda = done.stdout.splitlines()[-1].split()
    major = driver_cuda // 1000
    if major and name == "torch" and not 0 < int(cuda.partition(".")[0]) <= major:
        built = "the processor alone" if cuda == "0" else f"CUDA {cuda}"
        index = f"https://download.pytorch.org/whl/cu{126 if major == 12 else 130}"
        found = f"torch {version} is built for {built}, and the driver for CUDA {major}."
        fix = f"{PIP} --force-reinstall torch --index-url {index}"
        return finding("frameworks", "PROBLEM", found, fix)
    plugins = [f"jax_cuda{each}_plugin" for each in range(12, major + 1)]
    if major and name == "jax" and not any(map(importlib.util.find_spec, plugins)):
        found = f"jax {version} has no plugin for this driver's CUDA {major}."
        return finding("frameworks", "PROBLEM", found, f"{PIP} 'jax[cuda{major}]'")
    return finding("frameworks", "OK", f"{name} {version}")


def examine_triton_needs() -> Iterator[dict[str, str]]:
    """On a GPU, Triton compiles each kernel's launcher as a C extension."""
    if not os.path.exists(os.path.join(sysconfig.get_path("include"), "Python.h")):
        fix = "sudo apt-get install python3-dev  # or: sudo dnf install python3-devel"
        yield finding("frameworks", "PROBLEM", "Triton needs Python.h, which is missing.", fix)
    if not (os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang")):
        fix = "sudo apt-get install gcc  # or, without root: conda install -c conda-forge gcc"
        yield finding("frameworks", "PROBLEM", "Triton needs a C compiler, which is missing.", fix)


def examine(driver_cuda: int) -> Iterator[dict[str, str]]:
    name = f"Python {platform.python_version()} at {sys.executable}"
    if sys.version_info < (3, 9):  # noqa: UP036
        yield finding("python", "PROBLEM", f"{name} is older than 3.9.", "uv venv --python 3.12")
        return
    yield finding("python", "OK", f"{name}.")
    installed = list(filter(importlib.util.find_spec, FRAMEWORKS))
    with ThreadPoolExecutor() as pool:
        yield from pool.map(lambda each: examine_framework(each, driver_cuda), installed)
    if driver_cuda and "triton" in installed:
        yield from examine_triton_needs()
    if not installed:
        found = "It has none of NumPy, PyTorch and JAX, which Python kernels need."
        yield finding("frameworks", "NOTE", found, f"{PIP} numpy torch")


if __name__ == "__main__":
    print(json.dumps({"findings": list(examine(int(sys.argv[1])))}))
