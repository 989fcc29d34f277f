#!/usr/bin/env python3
"""Counts false and missed verdicts of gpubench and of Google Benchmark on the cpu device.

Needs a build in build/, libbenchmark-dev and SciPy. docs/verdicts.md describes the method.
"""

import argparse
import collections
import contextlib
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from checkout import (
    BUSY,
    CLIENT,
    FLAGGED,
    HERE,
    checkout,
    print_header,
    print_row,
    verdict_of,
    with_work,
)

SOURCE = HERE / "suite/work.cc"
# As the cpu device builds.
CPU_FLAGS = ("-O2", "-falign-functions=64", "-falign-loops=32")


class Outcome(NamedTuple):
    """The verdict on one case, and the wall time that it took."""

    verdict: str
    seconds: float


# One run's outcomes, by the name of the rule that judged them.
Judged = dict[str, list[Outcome]]
# Compares the code that does this percentage of the work with the baseline.
Compare = Callable[[int], Judged]


@contextlib.contextmanager
def gpubench(client: Path) -> Iterator[Compare]:
    with checkout(SOURCE, client) as suite:

        def compare(percent: int) -> Judged:
            run = suite.compare(percent, "--device=cpu")
            cases = run.report["cases"]
            return {"gpubench": [Outcome(verdict_of(case), run.seconds_of(case)) for case in cases]}

        yield compare


class GoogleBenchmark:
    """Runs each side ten times over, and applies compare.py's U test and a 1% threshold."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.programs = {percent: self.build(str(percent), percent) for percent in (100, 102)}
        self.baseline = self.build("baseline", 100)

    def build(self, name: str, percent: int) -> Path:
        program = self.folder / name
        program.with_suffix(".cc").write_text(with_work(SOURCE, percent))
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


@contextlib.contextmanager
def google_benchmark() -> Iterator[Compare]:
    with tempfile.TemporaryDirectory() as folder:
        yield GoogleBenchmark(Path(folder)).compare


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
    parser.add_argument("--client", type=Path, default=CLIENT)
    options = parser.parse_args()

    print_header(
        "Machine",
        "Tool",
        "Unchanged runs with a false verdict",
        "Unchanged cases inconclusive",
        "+2% found",
        "within 1 s",
        "Median time a case",
    )
    for machine in options.machine or ["idle", "busy"]:
        tools = (gpubench(options.client), options.runs), (google_benchmark(), options.peer_runs)
        for tool, runs in tools:
            if runs == 0:
                continue
            with tool as compare, beside(machine):
                same = [compare(100) for _ in range(runs)]
                planted = [compare(102) for _ in range(options.planted_runs)]
            for rule in same[0]:
                print_row(machine, rule, *row(rule, same, planted))


if __name__ == "__main__":
    main()
