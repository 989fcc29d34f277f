#!/usr/bin/env python3
"""Counts false and missed verdicts of gpubench and of Google Benchmark on the cpu device.

Needs a build in build/, libbenchmark-dev and SciPy. docs/verdicts.md describes the method.
"""

import argparse
import collections
import contextlib
import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
# As the cpu device builds.
CPU_FLAGS = ("-O2", "-falign-functions=64", "-falign-loops=32")
FLAGGED = ("regressed", "improved")
# Computes and sweeps the caches in bursts, and ends when its parent does.
BUSY = """
import os, random, time
parent, block = os.getppid(), bytearray(64 << 20)
while os.getppid() == parent:
    until = time.monotonic() + random.uniform(0.05, 1)
    work = random.choice([lambda: bytes(block), lambda: sum(range(100_000))])
    while time.monotonic() < until:
        work()
"""


class Outcome(NamedTuple):
    """The verdict on one case, and the wall time that it took."""

    verdict: str
    seconds: float


# One run's outcomes, by the name of the rule that judged them.
Judged = dict[str, list[Outcome]]


def source(percent: int) -> str:
    """The suite's code with that much work, in a text that no cache has seen."""
    text = (HERE / "suite/work.cc").read_text()
    return text.replace("kPercent = 100", f"kPercent = {percent}") + f"// {time.time_ns()}\n"


class Gpubench:
    """Measures an edit against git:HEAD, with the default settings."""

    def __init__(self, folder: Path, client: Path) -> None:
        self.suite = Path(shutil.copytree(HERE / "suite", folder / "suite"))
        self.client = client
        self.environment = os.environ | {
            "GPUBENCH_HOME": str(folder / "home"),
            "GPUBENCH_SERVER": "local",
        }
        git = ["git", "-c", "user.name=calibrate", "-c", "user.email=calibrate@example.invalid"]
        for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Baseline"]):
            subprocess.run(git + words, cwd=self.suite, check=True)

    def compare(self, percent: int) -> Judged:
        (self.suite / "work.cc").write_text(source(percent))
        report = self.suite.parent / "diff.json"
        command = [str(self.client), "run", "--against", "git:HEAD", "--device", "cpu"]
        started: dict[str, float] = {}
        with subprocess.Popen(
            [*command, "--output", f"json={report}"],
            cwd=self.suite,
            env=self.environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        ) as client:
            for line in client.stderr or []:
                if " measuring work/" in line:
                    started.setdefault(line.split("/")[-1].strip(), time.monotonic())
        if client.returncode != 0:
            sys.exit(f"{' '.join(command)} exited with {client.returncode}.")
        ends = itertools.pairwise([*started.values(), time.monotonic()])
        seconds = {shape: end - start for shape, (start, end) in zip(started, ends, strict=True)}
        outcomes = [
            Outcome(
                case["verdict"].removeprefix("VERDICT_").lower(),
                seconds[case["name"].split("/")[-1]],
            )
            for case in json.loads(report.read_text())["cases"]
        ]
        return {"gpubench": outcomes}

    def close(self) -> None:
        stop = [str(self.client), "stop"]
        subprocess.run(stop, env=self.environment, capture_output=True, check=True)


class GoogleBenchmark:
    """Runs each side ten times over, and applies compare.py's U test and a 1% threshold."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.programs = {percent: self.build(str(percent), percent) for percent in (100, 102)}
        self.baseline = self.build("baseline", 100)

    def build(self, name: str, percent: int) -> Path:
        program = self.folder / name
        program.with_suffix(".cc").write_text(source(percent))
        sources = [HERE / "peer.cc", program.with_suffix(".cc")]
        subprocess.run(["g++", *CPU_FLAGS, *sources, "-lbenchmark", "-o", program], check=True)
        return program

    def times(self, program: Path) -> dict[str, dict[str, list[float]]]:
        """Each clock's repetitions of each case."""
        flags = ["repetitions=10", "min_time=0.025", "format=json"]
        command = [str(program), *(f"--benchmark_{flag}" for flag in flags)]
        output = subprocess.run(command, capture_output=True, check=True).stdout
        rows = [row for row in json.loads(output)["benchmarks"] if row["run_type"] == "iteration"]
        times = {clock: collections.defaultdict(list) for clock in ("real_time", "cpu_time")}
        for clock, row in itertools.product(times, rows):
            times[clock][row["name"]].append(row[clock])
        return times

    def compare(self, percent: int) -> Judged:
        from scipy.stats import mannwhitneyu

        start = time.monotonic()
        before, after = self.times(self.baseline), self.times(self.programs[percent])
        cases = list(before["real_time"])
        seconds = (time.monotonic() - start) / len(cases)

        def judge(clock: str, alpha: float, case: str) -> Outcome:
            old, new = before[clock][case], after[clock][case]
            change = statistics.median(new) / statistics.median(old) - 1
            verdict = "regressed" if change > 0 else "improved"
            flagged = mannwhitneyu(old, new).pvalue < alpha and abs(change) > 0.01
            return Outcome(verdict if flagged else "unchanged", seconds)

        rules = {
            "Google Benchmark": ("real_time", 0.05),
            "Google Benchmark, stricter": ("cpu_time", 0.05 / len(cases)),
        }
        return {name: [judge(*rule, case) for case in cases] for name, rule in rules.items()}

    def close(self) -> None:
        """Nothing of it stays running."""


@contextlib.contextmanager
def beside(machine: str) -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", BUSY if machine == "busy" else ""]) as process:
        try:
            yield
        finally:
            process.kill()


def row(rule: str, same_runs: list[Judged], planted_runs: list[Judged]) -> list[str]:
    same = [run[rule] for run in same_runs]
    planted = [outcome for run in planted_runs for outcome in run[rule]]
    cases = list(itertools.chain.from_iterable(same))
    found = [outcome for outcome in planted if outcome.verdict == "regressed"]
    return [
        f"{sum(any(case.verdict in FLAGGED for case in run) for run in same)} of {len(same)}",
        f"{sum(case.verdict == 'inconclusive' for case in cases)} of {len(cases)}",
        f"{len(found)} of {len(planted)}",
        str(sum(outcome.seconds <= 1 for outcome in found)),
        f"{statistics.median(outcome.seconds for outcome in cases + planted):.2f} s",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="of unchanged code, 20 cases each")
    parser.add_argument("--peer-runs", type=int, default=10, help="the same for Google Benchmark")
    parser.add_argument("--planted-runs", type=int, default=5, help="with 2%% more work")
    parser.add_argument("--machine", choices=["idle", "busy"], action="append")
    parser.add_argument("--client", type=Path, default=HERE / "../../build/bin/gpubench")
    options = parser.parse_args()

    print(
        "| Machine | Tool | Unchanged runs with a false verdict | Unchanged cases inconclusive ",
        end="",
    )
    print("| +2% found | within 1 s | Median time a case |\n" + "| --- " * 7 + "|", flush=True)
    for machine in options.machine or ["idle", "busy"]:
        for name, runs in (("gpubench", options.runs), ("Google Benchmark", options.peer_runs)):
            if runs == 0:
                continue
            with tempfile.TemporaryDirectory() as folder:
                tool = (
                    Gpubench(Path(folder), options.client.resolve())
                    if name == "gpubench"
                    else GoogleBenchmark(Path(folder))
                )
                with contextlib.closing(tool), beside(machine):
                    same = [tool.compare(100) for _ in range(runs)]
                    planted = [tool.compare(102) for _ in range(options.planted_runs)]
            for rule in same[0]:
                cells = [machine, rule, *row(rule, same, planted)]
                print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
