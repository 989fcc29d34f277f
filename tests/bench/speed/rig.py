"""A daemon of the benchmark's own, result files for it, and a stopwatch."""

import contextlib
import json
import os
import random
import re
import statistics
import subprocess
import time
import urllib.request
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

BUILD = Path(__file__).resolve().parents[3] / "build"


class Rig:
    def __init__(self, folder: Path, pid: int, environment: dict[str, str]) -> None:
        self.folder = folder
        self.pid = pid
        self.environment = environment

    def start(self, *words: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [BUILD / "bin/gpubench", *words],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def ask(self, *words: str) -> str:
        """Runs the client from start to exit."""
        return finish(self.start(*words))

    def url(self, path: str) -> str:
        return self.ask("open", "--print").strip() + path

    def meter(self, name: str) -> float:
        """The sum over its labels."""
        http = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        text = http.open(self.url("metrics")).read().decode()
        return sum(map(float, re.findall(rf"(?m)^gpubench_{name}\b.* (\S+)$", text)))

    def signal(self, number: int) -> None:
        os.kill(self.pid, number)

    def descriptors(self) -> Counter[str]:
        return Counter(os.readlink(fd) for fd in Path(f"/proc/{self.pid}/fd").iterdir())

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s+(\d+) kB", status)[0]) * 1024 / 1e6


def finish(client: subprocess.Popen[str]) -> str:
    out, errors = client.communicate()
    if client.returncode != 0:
        raise SystemExit(f"{client.args!s} exited with {client.returncode}:\n{errors}")
    return out


@contextlib.contextmanager
def daemon(folder: Path, **variables: str) -> Iterator[Rig]:
    (folder / "work").mkdir(parents=True, exist_ok=True)
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "CUDA_VISIBLE_DEVICES": "",
        "GPUBENCH_LOCK_DIR": str(folder),
        "GPUBENCH_SERVER": f"unix:{folder}/data/gpubench.sock",
        "GPUBENCH_PATIENCE": "30s",
    } | variables
    argv = [BUILD / "bin/gpubenchd", "--data", folder / "data"]
    with (
        (folder / "daemon.log").open("w") as log,
        subprocess.Popen(argv, env=environment, stderr=log) as process,
    ):
        try:
            rig = Rig(folder / "work", process.pid, environment)
            rig.ask("status")
            yield rig
        finally:
            process.terminate()


def report(work: str, value: float, unit: str) -> None:
    print(f"| {work} | {value:.3g} {unit} |", flush=True)


def median_seconds(work: Callable[[], object], times: int) -> float:
    """After one go that is not counted."""
    taken = []
    for _ in range(1 + times):
        start = time.perf_counter()
        work()
        taken.append(time.perf_counter() - start)
    return statistics.median(taken[1:])


def write_google_benchmark(path: Path, benchmarks: int, seed: int) -> None:
    """As its JSON reporter writes five repetitions and their aggregates, with 1% of noise."""
    noise = random.Random(seed)
    rows = []
    for index in range(benchmarks):
        name = f"BM_kernel{index // 50}/{64 * (1 + index % 50)}"
        common = {
            "family_index": index // 50,
            "per_family_instance_index": index % 50,
            "run_name": name,
            "repetitions": 5,
            "threads": 1,
            "iterations": 100000,
            "time_unit": "ns",
        }
        times = [(100 + index) * noise.gauss(1, 0.01) for _ in range(5)]
        for number, value in enumerate(times):
            own = {"run_type": "iteration", "repetition_index": number}
            rows.append({"name": name} | common | own | {"real_time": value, "cpu_time": value})
        mean = sum(times) / 5
        deviation = (sum((value - mean) ** 2 for value in times) / 4) ** 0.5
        summary = {"mean": mean, "median": sorted(times)[2], "stddev": deviation}
        for kind, value in (summary | {"cv": deviation / mean}).items():
            unit = "percentage" if kind == "cv" else "time"
            own = {"run_type": "aggregate", "aggregate_name": kind, "aggregate_unit": unit}
            values = {"real_time": value, "cpu_time": value}
            rows.append({"name": f"{name}_{kind}"} | common | own | values)
    context = {"host_name": "bench", "num_cpus": 2, "library_build_type": "release"}
    path.write_text(json.dumps({"context": context, "benchmarks": rows}, indent=2))
