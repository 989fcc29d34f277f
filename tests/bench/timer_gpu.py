#!/usr/bin/env python3
"""Times the same kernels by gpubench, by CUPTI and by Triton's do_bench.

Needs a build in build/, git, PyTorch, Triton and CuPy. docs/cuda-device.md describes the method.
"""

import argparse
import statistics
from collections.abc import Callable
from pathlib import Path

import cupy
import torch
from checkout import CLIENT, HERE, checkout, print_header, print_row, time_of
from torch.profiler import ProfilerActivity, profile
from triton.testing import do_bench

SOURCE = HERE / "../gpu/suites/work/work.cu"
# The first is there to open the GPU, which is no part of a case's cost.
STEPS = (0, 100, 700, 7_000, 70_000, 700_000)
MIB = (2, 16, 128, 1024)
MODULE = cupy.RawModule(code=SOURCE.read_text() + 'extern "C" __global__ void empty() {}')

Launch = Callable[[], None]


def launcher(name: str, blocks: int, threads: int, *arguments: torch.Tensor | int) -> Launch:
    kernel = MODULE.get_function(name)

    def launch() -> None:
        values = tuple(
            cupy.int32(value) if isinstance(value, int) else cupy.uint64(value.data_ptr())
            for value in arguments
        )
        kernel((blocks,), (threads,), values)

    return launch


def launcher_of(kernel: str, size: int) -> Launch:
    """As the suite launches it."""
    if kernel == "hash":
        return launcher(kernel, 128, 128, torch.empty(128 * 128, device="cuda"), size)
    blocks = -(-size * 65536 * 102 // (100 * 256))
    x = torch.rand(blocks * 256 * 4, device="cuda")
    return launcher(kernel, blocks, 256, x, torch.empty_like(x), size * 65536)


def by_cupti(name: str, launch: Launch) -> float:
    """The median of the kernel's activity records, each after L2 is flushed by reading."""
    flush = torch.rand(3 * torch.cuda.get_device_properties(0).L2_cache_size // 4, device="cuda")
    launch()
    with profile(activities=[ProfilerActivity.CUDA]) as profiler:
        for _ in range(40):
            flush.sum()
            launch()
            torch.cuda.synchronize()
    times = [event.device_time_total for event in profiler.events() if event.name == name]
    return float(statistics.median(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--client", type=Path, default=CLIENT)
    with checkout(SOURCE, parser.parse_args().client) as suite:
        axes = [
            f"--axis={name}={','.join(map(str, sizes))}"
            for name, sizes in (("steps", STEPS), ("mib", MIB))
        ]
        run = suite.run("hash,copy", "--device=cuda:0", *axes)

    cases = run.report["results"][1:]
    calibration = cases[0]["conditions"]["calibration"]
    empty = calibration["emptyLaunchSeconds"] * 1e6
    empty_by_cupti = by_cupti("empty", launcher("empty", 1, 1))
    print(f"Tick: {calibration['tickSeconds'] * 1e9:.0f} ns.", end=" ")
    print(f"An empty launch: {empty:.2f} µs, of which CUPTI counts {empty_by_cupti:.2f} µs.")
    print_header(
        "Case", "gpubench", "interval", "wall time", "CUPTI", "Difference", "of CUPTI", "do_bench"
    )
    for case in cases:
        launch = launcher_of(case["kernel"], int(case["shape"].split("=")[1]))
        time = time_of(case)
        cupti = by_cupti(case["kernel"], launch)
        difference = (time["value"] * 1e6 - empty) - (cupti - empty_by_cupti)
        print_row(
            case["name"],
            f"{time['value'] * 1e6:.2f}",
            f"±{time['interval']['high'] / time['value'] - 1:.2%}",
            f"{run.seconds_of(case):.2f} s",
            f"{cupti:.2f}",
            f"{difference:+.2f}",
            f"{difference / cupti:+.2%}",
            f"{do_bench(launch, return_mode='median') * 1e3:.2f}",
        )
    print("Times are in µs. The difference is between the two, each less its own empty launch.")


if __name__ == "__main__":
    main()
