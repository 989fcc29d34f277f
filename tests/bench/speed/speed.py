#!/usr/bin/python3
"""Times the real programs at what users wait for. docs/performance.md describes each benchmark.

Needs a build in build/, with the tests, and an idle machine.
"""

import argparse
import datetime
import json
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import grpc
from python_loop import python
from rig import BUILD, Rig, daemon, finish, median_seconds, report, write_google_benchmark

RUNS = 5000
CASES = 1000
ONE_CASE = ("run", "--device=cpu", "--variant=naive", "--axis=cols=1024")
SWEEP = """
[kernel.fill]
source = "fill.cu"
entry = "fill<{tile}>"
axes = { n = [64, 128, 256, 512, 1024] }
args = [{ name = "y", type = "f32", shape = ["n"], role = "out" }]
grid = [1]
block = ["n"]
"""


def status(folder: Path) -> None:
    with daemon(folder) as rig:
        report("status", 1e3 * median_seconds(lambda: rig.ask("status"), 100), "ms")


def check(folder: Path) -> None:
    with daemon(folder) as rig:
        rig.ask("init")
        seconds = median_seconds(lambda: rig.ask(*ONE_CASE, "--check-only"), 50)
        report("check a built case", 1e3 * seconds, "ms")
        git = ["git", "-c", "user.name=speed", "-c", "user.email=speed@example.invalid"]
        for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Suite"]):
            subprocess.run(git + words, cwd=rig.folder, check=True)
        seconds = median_seconds(lambda: rig.ask(*ONE_CASE, "--check-only"), 50)
        report("the same in a git checkout", 1e3 * seconds, "ms")


def edit(folder: Path) -> None:
    with daemon(folder) as rig:
        rig.ask("init")
        rig.ask(*ONE_CASE)
        source = rig.folder / "row_sum.cu"
        text = source.read_text()
        loop = "for (int col = 0; col < cols; ++col) sum += x[row * cols + col];"
        twice = f"{loop} sum /= 2; {loop.replace('];', '] / 2;')}"

        def edit_and_compare() -> None:
            source.write_text(f"{text.replace(loop, twice)}// {time.time_ns()}\n")
            if "1 regressed" not in rig.ask(*ONE_CASE, "--against=1"):
                sys.exit("Twice the work was not found to have regressed.")

        report("edit to verdict", median_seconds(edit_and_compare, 15), "s")


def post(folder: Path) -> None:
    for benchmarks in (5000, 50000):
        with daemon(folder / str(benchmarks)) as rig:
            for seed in (1, 2):
                write_google_benchmark(rig.folder / f"{seed}.json", benchmarks, seed)

            def post_and_diff(rig: Rig = rig) -> None:
                rig.ask("post", "1.json")
                rig.ask("post", "2.json")
                rig.ask("diff", "previous")

            report(f"post and diff 2 x {benchmarks}", median_seconds(post_and_diff, 5), "s")


def fill(rig: Rig) -> None:
    """Posts the runs that the database still lacks: four a day, of main."""
    for seed in range(37):
        write_google_benchmark(rig.folder / f"{seed}.json", CASES, seed)
    newest = json.loads(rig.ask("runs", "--limit=1", "--format=json"))["runs"]
    for number in range(int(newest[0]["id"]) if newest else 0, RUNS):
        date = datetime.datetime(2022, 1, 1) + number * datetime.timedelta(hours=6)
        origin = ["--branch=main", f"--commit={number:040x}", f"--date={date.isoformat()}Z"]
        rig.ask("post", f"{number % 37}.json", "--device=h100", *origin)


def crowd(rig: Rig, requests: Sequence[tuple[str, ...]]) -> None:
    """Three times, 100 clients ask at the same moment: the daemon stands still while they start."""
    for _ in range(3):
        rig.signal(signal.SIGSTOP)
        try:
            clients = [rig.start(*requests[index % len(requests)]) for index in range(100)]
            time.sleep(1.5)
        finally:
            rig.signal(signal.SIGCONT)
        for client in clients:
            finish(client)


def scale(folder: Path) -> None:
    with daemon(folder) as rig:
        fill(rig)
    queries = [
        ("diff", str(RUNS - 1), str(RUNS)),
        ("history", "BM_kernel7/640", "--project=work"),
        ("runs",),
    ]
    mixed = [*queries, ("post", "0.json", "--project=crowd")]
    with daemon(folder) as rig:
        for words in queries:
            seconds = median_seconds(lambda words=words: rig.ask(*words), 30)
            report(f"{words[0]}, among {RUNS * CASES} results", 1e3 * seconds, "ms")
        crowd(rig, queries)
        report("the daemon's peak, with 100 clients that read", rig.peak_megabytes(), "MB")
        crowd(rig, mixed)
        report("the same, with 25 of them posting", rig.peak_megabytes(), "MB")


def lease(folder: Path) -> None:
    if not (BUILD / "fake-cuda").exists():
        sys.exit(
            "`lease` needs the fake driver, which is built with the tests and the CUDA Toolkit."
        )
    with daemon(folder, LD_LIBRARY_PATH=str(BUILD / "fake-cuda"), CUDA_VISIBLE_DEVICES="0") as rig:
        # The kernel's axis, so that each group needs a build that none before it had.
        tiles = f"axes = {{ tile = {list(range(1, 41))},"
        (rig.folder / "gpubench.toml").write_text(SWEEP.replace("axes = {", tiles))
        (rig.folder / "fill.cu").write_text(
            "template <int kTile> __global__ void fill(float* y) { y[threadIdx.x] = kTile; }\n"
        )
        start = time.perf_counter()
        rig.ask("run")
        seconds = time.perf_counter() - start
        held = rig.meter("device_busy_seconds_total")
        report("a cold sweep of 200 cases", seconds, "s")
        report("its leases", held, "s")
        report("of those, stalled", 100 * rig.meter("device_stalled_seconds_total") / held, "%")


def page(folder: Path) -> None:
    sys.path.append(str(BUILD.parent / "tests/python"))
    from browser import Browser

    with daemon(folder) as rig, Browser() as browser:
        for seed in (1, 2):
            write_google_benchmark(rig.folder / "results.json", 10000, seed)
            rig.ask("post", "results.json")
        for name, path in {"run": "runs/2", "diff": "runs/2/diff?baseline=1"}.items():

            def load(url: str = rig.url(path)) -> None:
                browser.get(url)
                browser.execute_async_script(
                    "requestAnimationFrame(() => setTimeout(arguments[0]))"
                )

            report(f"the page of a {name} of 10000 cases", median_seconds(load, 9), "s")


def watchers(folder: Path) -> None:
    with daemon(folder) as rig:
        rig.ask("admin", "drain", "cpu")
        rig.ask("run", "--suite=builtin", "copy", "--variant=naive", "--detach")
        before = rig.descriptors()
        rig.signal(signal.SIGSTOP)
        channels = [
            grpc.insecure_channel(
                rig.environment["GPUBENCH_SERVER"], [("grpc.use_local_subchannel_pool", 1)]
            )
            for _ in range(1000)
        ]
        # The bytes are a WatchRunRequest for run 1.
        streams = [
            c.unary_stream("/gpubench.v1.GpuBench/WatchRun")(b"\n\x03\n\x011", wait_for_ready=True)
            for c in channels
        ]
        rig.signal(signal.SIGCONT)
        for stream in streams:
            next(stream)
        time.sleep(3)
        report("the daemon's peak, with 1000 watchers", rig.peak_megabytes(), "MB")
        for channel in channels:
            channel.close()
        time.sleep(3)
        left = rig.descriptors() - before
        report(
            "descriptors that are left", left.total(), f"({', '.join(Path(p).name for p in left)})"
        )


def html(folder: Path) -> None:
    with daemon(folder) as rig:
        for seed in (1, 2):
            noise = random.Random(seed)
            rows = (f"kernel{i // 50}/{i % 50},{noise.gauss(100, 1)},us\n" for i in range(200_000))
            (rig.folder / "r.csv").write_text("name,value,unit\n" + "".join(rows))
            rig.ask("post", "r.csv", "--format=csv")
    for words in (("show", "2"), ("diff", "1", "2")):
        with daemon(folder) as rig:
            rig.ask(*words, "--format=html")
            report(
                f"the daemon's peak, for the HTML {words[0]} of 200000 cases",
                rig.peak_megabytes(),
                "MB",
            )


BENCHMARKS: dict[str, Callable[[Path], None]] = {
    benchmark.__name__: benchmark
    for benchmark in (status, check, edit, python, post, scale, lease, page, watchers, html)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(BENCHMARKS)} (default: all)")
    parser.add_argument("--keep", type=Path, help="a folder for the database of `scale`, to reuse")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {', '.join(unknown)}")
    for name in options.names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as folder:
            BENCHMARKS[name](Path(name == "scale" and options.keep or folder).resolve())


if __name__ == "__main__":
    main()
